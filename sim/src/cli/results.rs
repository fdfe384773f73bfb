//! The result of a campaign, as `run --json` prints it and `merge` reads it.

use std::collections::BTreeMap;
use std::hash::Hasher;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::shard::Shard;
use super::worker;
use crate::error::Error;
use crate::scenario::Settings;

/// The format that this release writes. It reads every version up to this one.
pub(super) const VERSION: u32 = 1;

/// Room for an unshrunk failure of each of many rules.
const MOST_BYTES: usize = 256 << 20;

/// Scripts depend on these fields: add to them, and change none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Results {
    pub(super) version: u32,
    pub(super) campaign: Terms,
    pub(super) shard: Shard,
    pub(super) interrupted: bool,
    pub(super) runs: u64,
    pub(super) steps: u64,
    pub(super) seconds: f64,
    /// Whole numbers, so that shards add up exactly.
    pub(super) simulated: Duration,
    pub(super) digest: Hash,
    pub(super) marks: BTreeMap<String, u64>,
    pub(super) leaked_tasks: u64,
    /// In the order of their seeds.
    pub(super) failures: Vec<Finding>,
}

/// What all the shards of one campaign have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Terms {
    pub(super) build: Hash,
    pub(super) scenarios: Vec<String>,
    pub(super) defects: Vec<String>,
    pub(super) settings: Settings,
    /// `None` if each seed picked its own.
    pub(super) strategy: Option<String>,
    /// As `A..B`.
    pub(super) seeds: String,
    pub(super) keep_going: bool,
    pub(super) shrink_runs: u64,
}

/// Stored in hexadecimal, since many readers of JSON round large numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Hash(pub(super) u64);

impl TryFrom<String> for Hash {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Hash).map_err(|_| "expected a hexadecimal hash")
    }
}

impl From<Hash> for String {
    fn from(hash: Hash) -> String {
        format!("{:016x}", hash.0)
    }
}

/// A hash of this program's file.
pub(super) fn this_build() -> Result<Hash, Error> {
    let path = worker::this_program()?;
    let mut file = std::fs::File::open(&path).map_err(Error::io(&path))?;
    let (mut hasher, mut block) = (FxHasher::default(), Vec::new());
    while file.by_ref().take(1 << 16).read_to_end(&mut block).map_err(Error::io(&path))? > 0 {
        hasher.write(&block);
        block.clear();
    }
    Ok(Hash(hasher.finish()))
}

impl Results {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        /// Read first and alone, since a later version may change everything else.
        #[derive(Deserialize)]
        #[serde(expecting = "the result of `run --json`")]
        struct Version {
            version: u32,
        }

        let bad = |line, cause| Error::BadFile { path: path.to_owned(), line, cause };
        let syntax = |error: serde_json::Error| {
            bad(error.line().max(1), format!("this is not a result of `run`: {error}"))
        };
        let text = crate::replay::read_text(path, MOST_BYTES)?;
        let Version { version } = serde_json::from_str(&text).map_err(syntax)?;
        if !(1..=VERSION).contains(&version) {
            let cause =
                format!("this release reads result versions up to {VERSION}, not {version}");
            return Err(bad(1, cause));
        }
        serde_json::from_str(&text).map_err(syntax)
    }

    pub(super) fn unreached_marks(&self) -> impl Iterator<Item = &str> {
        self.marks.iter().filter(|(_, runs)| **runs == 0).map(|(name, _)| name.as_str())
    }
}

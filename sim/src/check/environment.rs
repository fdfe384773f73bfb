//! The `PINFALL_` variables, which change what a test runs without changing the test.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use crate::campaign::Search;

pub(super) struct Overrides {
    pub(super) seed: Option<u64>,
    runs: Option<NonZeroU64>,
    time: Option<Duration>,
    pub(super) replay: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("{name}={value:?} is malformed: {cause}")]
pub(super) struct Malformed {
    name: &'static str,
    value: String,
    cause: String,
}

impl Overrides {
    pub(super) fn from_environment() -> Result<Self, Malformed> {
        Ok(Overrides {
            seed: variable("PINFALL_SEED", |text| {
                let seed = text.parse().ok().filter(|seed| *seed < u64::MAX);
                seed.ok_or("expected a seed, such as 7".into())
            })?,
            runs: variable("PINFALL_RUNS", |text| {
                text.replace('_', "").parse().map_err(|_| "expected a number above 0".into())
            })?,
            time: variable("PINFALL_TIME", parse_duration)?,
            replay: variable("PINFALL_REPLAY", |text| {
                std::path::absolute(text).map_err(|_| "expected the path of a replay file".into())
            })?,
        })
    }

    pub(super) fn apply(&self, search: &mut Search) {
        let runs = match (self.runs, self.time, self.seed) {
            (Some(runs), _, _) => runs.get(),
            (None, Some(_), _) => u64::MAX,
            (None, None, Some(_)) => 1,
            (None, None, None) => return,
        };
        let first = self.seed.unwrap_or(search.seeds.start);
        search.seeds = first..first.saturating_add(runs);
        search.time_limit = self.time;
    }
}

fn variable<T>(
    name: &'static str,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Option<T>, Malformed> {
    let Some(value) = std::env::var_os(name) else { return Ok(None) };
    let value = value.to_string_lossy().into_owned();
    parse(&value).map(Some).map_err(|cause| Malformed { name, value, cause })
}

pub(crate) fn parse_duration(text: &str) -> Result<Duration, String> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86400.0)];
    let seconds = units
        .into_iter()
        .find_map(|(unit, seconds)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * seconds));
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|it| !it.is_zero()).ok_or("expected a time such as 90s, 30m or 8h".to_owned())
}

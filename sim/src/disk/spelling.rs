//! What the way a path is written says. `Path` itself ignores a final `/` or `/.`; POSIX does not.

use std::path::{Component, Path};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Name,
    /// A name and then `/`: it must be a directory's.
    Slash,
    /// `.`, or the root.
    Dot,
    DotDot,
}

impl Ending {
    pub(super) fn of(path: &Path) -> Self {
        let bytes = path.as_os_str().as_encoded_bytes();
        match bytes.rsplit(|byte| *byte == b'/').find(|part| !part.is_empty()) {
            None | Some(b".") => Ending::Dot,
            Some(b"..") => Ending::DotDot,
            Some(_) if bytes.ends_with(b"/") => Ending::Slash,
            Some(_) => Ending::Name,
        }
    }

    /// Whether the path ends in an entry that can be created, renamed or removed.
    pub(super) fn is_entry(self) -> bool {
        matches!(self, Ending::Name | Ending::Slash)
    }
}

/// Whether `path` is `top` or below it. The working directory is the root, so `a`, `./a` and `/a`
/// are the same.
pub(crate) fn is_within(path: &Path, top: &Path) -> bool {
    let is_name = |component: &Component<'_>| matches!(component, Component::Normal(_));
    let mut names = path.components().filter(is_name);
    top.components().filter(is_name).all(|name| names.next() == Some(name))
}

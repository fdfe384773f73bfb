//! Puts results on the real disk, so that none is left half written or replaces another.

use std::path::{Path, PathBuf};

use crate::error::Error;

/// Writes a file, whole or not at all, and any missing directory above it.
pub(crate) fn write_whole(path: &Path, text: &str) -> Result<(), Error> {
    // Renaming would replace a device, a pipe or a link, and not write to it.
    if path.symlink_metadata().is_ok_and(|there| !there.is_file()) {
        return std::fs::write(path, text).map_err(Error::io(path));
    }
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::write(&partial, text))
        .and_then(|()| std::fs::rename(&partial, path))
        .inspect_err(|_| drop(std::fs::remove_file(&partial)))
        .map_err(Error::io(path))
}

/// Where to save the replay `text`: under `name`, with a number added if that holds something else.
pub(crate) fn free_path(directory: &Path, name: &str, text: &str) -> PathBuf {
    let plain = |it: char| it.is_ascii_alphanumeric() || it == '-' || it == '_';
    let name = name.replace(|it| !plain(it), "-");
    let mut path = directory.join(format!("{name}.ron"));
    for number in 2.. {
        if std::fs::read(&path).map_or(true, |there| there == text.as_bytes()) {
            break;
        }
        path = directory.join(format!("{name}-{number}.ron"));
    }
    path
}

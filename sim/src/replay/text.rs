//! Reads a text file as editors and shells save it.

use std::io::Read;
use std::path::Path;

use crate::error::Error;

/// The text of a file of at most `most_bytes`. No more than that is read of a larger one.
pub(crate) fn read_text(path: &Path, most_bytes: usize) -> Result<String, Error> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(most_bytes as u64 + 1).read_to_end(&mut bytes))
        .map_err(Error::io(path))?;
    if bytes.len() > most_bytes {
        let cause = format!("this kind of file may have at most {} MiB", most_bytes >> 20);
        return Err(Error::BadFile { path: path.to_owned(), line: 1, cause });
    }
    decode(path, &bytes)
}

/// UTF-8, or UTF-16 with a byte order mark, with any kind of line end.
pub(super) fn decode(path: &Path, bytes: &[u8]) -> Result<String, Error> {
    let not_text = |line| {
        let cause = "the file is not UTF-8 text".to_owned();
        Error::BadFile { path: path.to_owned(), line, cause }
    };
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = rest.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).map_err(|_| not_text(1))
    };
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        _ => str::from_utf8(bytes).map(str::to_owned).map_err(|error| {
            not_text(1 + bytes[..error.valid_up_to()].iter().filter(|it| **it == b'\n').count())
        })?,
    };
    // RON wants every comment to end with a line feed.
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n") + "\n")
}

//! A piece of a primary's log on its way to a standby.
//!
//! It is a version (4 bytes), the page size (4), the primary's identity (8), the position of the
//! first record (8), a CRC-32C of all that (4), and then whole records.

use crate::error::{Error, Result};
use crate::ids::LogPosition;
use crate::wal::{Decoder, Log, Reader, Record, SystemId};

const VERSION: u32 = 1;
const HEADER_BYTES: usize = 24;

pub(crate) struct Shipment<'a> {
    pub(crate) page_size: u32,
    pub(crate) system: SystemId,
    pub(crate) start: LogPosition,
    records: &'a [u8],
}

/// Only flushed records are shipped, so log that has been shipped never changes.
pub(crate) fn pack(log: &Log, from: LogPosition, about_bytes: usize) -> Result<Option<Vec<u8>>> {
    let (end, control) = (log.flushed(), log.control.get());
    if from >= end {
        return if from == end {
            Ok(None)
        } else {
            Err(Error::LogGap { wanted: from, offered: end })
        };
    }
    let mut bytes = [VERSION, control.page_size].map(u32::to_le_bytes).concat();
    bytes.extend([control.system.0, from.0].map(u64::to_le_bytes).as_flattened());
    bytes.extend(crc32c::crc32c(&bytes).to_le_bytes());

    log.holding_files(|| {
        let oldest = log.segments.oldest()?;
        if from < oldest {
            return Err(Error::LogGap { wanted: from, offered: oldest });
        }
        let mut reader = Reader::new(&log.segments, from);
        loop {
            let start = reader.position();
            bytes.extend(reader.next_before(end)?.encode(start));
            if reader.position() == end || reader.position().0 - from.0 >= about_bytes as u64 {
                return Ok(Some(bytes));
            }
        }
    })
}

fn damaged() -> Error {
    Error::BadRequest("the shipment of log is damaged or incomplete".to_owned())
}

impl<'a> Shipment<'a> {
    pub(crate) fn unpack(bytes: &'a [u8]) -> Result<Self> {
        let mut from = Decoder(bytes);
        let mut header = || Some((from.u32()?, from.u32()?, from.u64()?, from.u64()?, from.u32()?));
        let (version, page_size, system, start, checksum) = header().ok_or_else(damaged)?;
        if checksum != crc32c::crc32c(&bytes[..HEADER_BYTES]) {
            return Err(damaged());
        }
        if version != VERSION {
            return Err(Error::NewerFormat(version));
        }
        Ok(Shipment {
            page_size,
            system: SystemId(system),
            start: LogPosition(start),
            records: from.0,
        })
    }

    /// The records that follow a log which ends at `end`. Those before it were sent before.
    pub(crate) fn records_after(&self, end: LogPosition) -> Result<&'a [u8]> {
        if self.start > end {
            return Err(Error::LogGap { wanted: end, offered: self.start });
        }
        let (mut position, mut rest, mut new) = (self.start, self.records, &[][..]);
        while !rest.is_empty() {
            let (_, length) = Record::decode(position, rest).ok_or_else(damaged)?;
            if position == end {
                new = rest;
            } else if position < end && position.plus(length) > end {
                return Err(Error::ForeignLog);
            }
            (position, rest) = (position.plus(length), &rest[length..]);
        }
        Ok(new)
    }
}

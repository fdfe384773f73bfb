//! redb's view of a simulated file.

use pinfall::fs::{File, FileExt};

/// redb 5 has an error type of its own here. `.ci/redb-latest` replaces this line.
type BackendError = std::io::Error;

#[derive(Debug)]
pub(crate) struct Backend(pub(crate) File);

#[allow(clippy::needless_question_mark, reason = "it converts the error for redb 5")]
impl redb::StorageBackend for Backend {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.0.metadata()?.len())
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        Ok(self.0.read_exact_at(out, offset)?)
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        Ok(self.0.set_len(length)?)
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(self.0.sync_data()?)
    }

    fn write(&self, offset: u64, data: &[u8]) -> Result<(), BackendError> {
        Ok(self.0.write_all_at(data, offset)?)
    }
}

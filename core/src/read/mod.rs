//! Reading pages: one at a time, several with one call, or as a stream that looks ahead.

mod look_ahead;
mod multi_block;
mod queue;
mod stream;

pub(crate) use multi_block::Source;
pub use stream::{ReadStream, StreamOptions};

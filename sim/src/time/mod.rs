//! Stand-ins for [`std::time`]. In a run, time is virtual: it jumps when every task waits.

#[cfg(feature = "sim")]
mod instant;

pub use std::time::Duration;
#[cfg(not(feature = "sim"))]
pub use std::time::Instant;

#[cfg(feature = "sim")]
pub use instant::Instant;

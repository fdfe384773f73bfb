//! Stand-ins for [`std::sync::atomic`]. A run is sequentially consistent whatever the ordering.

#[cfg(feature = "sim")]
mod simulated;

#[cfg(not(feature = "sim"))]
pub use std::sync::atomic::{
    AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicPtr, AtomicU8,
    AtomicU16, AtomicU32, AtomicU64, AtomicUsize,
};
pub use std::sync::atomic::{Ordering, compiler_fence, fence};

#[cfg(feature = "sim")]
pub use simulated::{
    AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicPtr, AtomicU8,
    AtomicU16, AtomicU32, AtomicU64, AtomicUsize,
};

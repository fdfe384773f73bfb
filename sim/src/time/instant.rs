use std::ops::Sub;
use std::sync::LazyLock;
use std::time::Duration;

use crate::runtime;

/// The clock starts here, not at zero, so that a program can reckon with earlier instants.
const START: Duration = Duration::from_secs(1 << 30);

/// Stands in for [`std::time::Instant`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(Duration);

impl Instant {
    /// The run's virtual time, or outside a run the real time.
    #[must_use]
    #[track_caller]
    pub fn now() -> Self {
        static REAL_START: LazyLock<std::time::Instant> = LazyLock::new(std::time::Instant::now);
        Instant(START.saturating_add(runtime::read_clock().unwrap_or_else(|| REAL_START.elapsed())))
    }

    /// The time since this instant.
    #[must_use]
    #[track_caller]
    pub fn elapsed(&self) -> Duration {
        Instant::now() - *self
    }

    /// The time from `earlier` to this instant, or zero.
    #[must_use]
    pub fn duration_since(&self, earlier: Instant) -> Duration {
        self.saturating_duration_since(earlier)
    }

    /// The time from `earlier` to this instant, or zero.
    #[must_use]
    pub fn saturating_duration_since(&self, earlier: Instant) -> Duration {
        self.0.saturating_sub(earlier.0)
    }

    /// The time from `earlier` to this instant, unless it is later.
    #[must_use]
    pub fn checked_duration_since(&self, earlier: Instant) -> Option<Duration> {
        self.0.checked_sub(earlier.0)
    }
}

super::duration_arithmetic!(Instant);

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Instant) -> Duration {
        self.duration_since(earlier)
    }
}

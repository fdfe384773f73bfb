//! Times the engine's `tracing` spans, which shows a step of recovery from outside.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

/// Runs `work`, and also returns the seconds that this thread spent inside each named span.
pub fn time_spans<T, const SPANS: usize>(
    names: [&'static str; SPANS],
    work: impl FnOnce() -> T,
) -> (T, [f64; SPANS]) {
    let timer = Arc::new(Timer { names, watches: names.map(|_| Mutex::default()) });
    let result = tracing::subscriber::with_default(Arc::clone(&timer), work);
    (result, timer.watches.each_ref().map(|watch| watch.lock().unwrap().total.as_secs_f64()))
}

#[derive(Default)]
struct Stopwatch {
    started: Option<Instant>,
    total: Duration,
}

/// A span's id is the place of its name, counted from 1.
struct Timer<const SPANS: usize> {
    names: [&'static str; SPANS],
    watches: [Mutex<Stopwatch>; SPANS],
}

impl<const SPANS: usize> Subscriber for Timer<SPANS> {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_span() && self.names.contains(&metadata.name())
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let place = self.names.iter().position(|name| *name == span.metadata().name());
        Id::from_u64(place.expect("only named spans are enabled") as u64 + 1)
    }

    fn enter(&self, span: &Id) {
        self.watches[span.into_u64() as usize - 1].lock().unwrap().started = Some(Instant::now());
    }

    fn exit(&self, span: &Id) {
        let mut watch = self.watches[span.into_u64() as usize - 1].lock().unwrap();
        let elapsed = watch.started.take().expect("the span was entered").elapsed();
        watch.total += elapsed;
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}
}

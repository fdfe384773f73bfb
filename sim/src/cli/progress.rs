//! Progress on standard error: a live bar on a terminal, and elsewhere a line now and then.

use std::cell::Cell;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::output::{self, grouped, rate, span};
use crate::campaign::{Progress, Tally};
use crate::report::count;
use crate::site;

/// The time between lines, when they go to a log.
const LOG_INTERVAL: Duration = Duration::from_secs(30);

pub(super) struct Bar {
    bar: ProgressBar,
    shrinking: Cell<bool>,
    next_line: Cell<Duration>,
    marks: usize,
}

fn style(has_end: bool) -> ProgressStyle {
    let template = match has_end {
        true => "{prefix} {bar:10} {human_pos}/{human_len} runs, {elapsed}{msg}",
        false => "{prefix} {spinner} {human_pos} runs, {elapsed}{msg}",
    };
    ProgressStyle::with_template(template).expect("the templates are valid")
}

impl Bar {
    /// `runs` is how many there will be, if that is known.
    pub(super) fn new(label: &str, runs: Option<u64>) -> Self {
        let bar = runs.map_or_else(ProgressBar::no_length, ProgressBar::new);
        let bar = bar.with_style(style(runs.is_some())).with_prefix(label.to_owned());
        let marks = site::names(&site::MARKS).len();
        Bar { bar, shrinking: Cell::new(false), next_line: Cell::new(LOG_INTERVAL), marks }
    }

    /// Prints a line that stays, above the bar.
    pub(super) fn note(&self, text: &str) {
        self.bar.suspend(|| output::note(text));
    }

    pub(super) fn show_tally(&self, tally: &Tally) {
        let elapsed = self.bar.elapsed();
        let failures: u64 = tally.failures.iter().map(|found| found.failing_seeds).sum();
        let figures = format!(
            ", {} runs/s, {} simulated, {}, {}/{} marks",
            rate(tally.runs, elapsed.as_secs_f64()),
            span(tally.simulated.as_secs_f64()),
            count(failures as usize, "failure"),
            tally.marks.len(),
            self.marks,
        );
        if self.bar.is_hidden() && elapsed >= self.next_line.get() {
            self.next_line.set(elapsed + LOG_INTERVAL);
            let (runs, time) = (grouped(tally.runs), span(elapsed.as_secs_f64()));
            self.note(&format!("{}: {runs} runs, {time}{figures}", self.bar.prefix()));
        }
        self.bar.set_position(tally.runs);
        self.bar.set_message(figures);
    }

    pub(super) fn show(&self, progress: Progress) {
        match progress {
            Progress::Searching { runs } => self.bar.set_position(runs),
            Progress::Shrinking { runs, budget, operations } => {
                if !self.shrinking.replace(true) {
                    self.bar.set_style(style(true));
                    self.bar.set_length(budget);
                }
                if runs % 16 == 1 {
                    self.bar.set_message(format!(", shrinking: {operations} operations left"));
                }
                self.bar.set_position(runs);
            }
        }
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

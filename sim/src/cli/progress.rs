//! A progress bar on standard error. It draws nothing unless that is a terminal.

use std::cell::Cell;

use indicatif::{ProgressBar, ProgressStyle};

use crate::campaign::Progress;

pub(super) struct Bar {
    bar: ProgressBar,
    shrinking: Cell<bool>,
}

fn style(has_end: bool) -> ProgressStyle {
    let template = match has_end {
        true => "{prefix} {bar:30} {human_pos}/{human_len} runs, {elapsed} {msg}",
        false => "{prefix} {spinner} {human_pos} runs, {elapsed} {msg}",
    };
    ProgressStyle::with_template(template).expect("the templates are valid")
}

impl Bar {
    /// `runs` is how many there will be, if that is known.
    pub(super) fn new(label: &str, runs: Option<u64>) -> Self {
        let bar = runs.map_or_else(ProgressBar::no_length, ProgressBar::new);
        let bar = bar.with_style(style(runs.is_some())).with_prefix(label.to_owned());
        Bar { bar, shrinking: Cell::new(false) }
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
                    self.bar.set_message(format!("(shrinking: {operations} operations left)"));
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

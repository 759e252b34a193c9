//! A spinner on standard error, where that is a terminal.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};

use crate::pipeline::{Pipeline, Step};

/// Clears itself when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn follow(pipeline: &mut Pipeline) -> Self {
        let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("the template is valid");
        let bar = ProgressBar::new_spinner().with_style(style).with_message("Reading the change");
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        let (shown, hunting) = (bar.clone(), AtomicUsize::new(0));
        pipeline.observer = Box::new(move |step| {
            shown.set_message(match step {
                Step::Preflight | Step::Begin => "Reading from GitHub",
                Step::Investigator => {
                    hunting.fetch_add(1, Relaxed);
                    "The Investigator is at work"
                }
                Step::Critic if hunting.fetch_sub(1, Relaxed) > 1 => return,
                Step::Critic => "The Critic is trying to disprove what was found",
                Step::Reporter => "Writing the report",
                Step::Apply | Step::Abandon => "Finishing",
            });
        });
        Self(bar)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

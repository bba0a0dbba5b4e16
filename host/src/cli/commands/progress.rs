//! The progress line on a terminal.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressDrawTarget, ProgressStyle};

use crate::cli::output::PROGRESS_LINE;
use crate::solver::{Observer, Progress};

/// The delay before the progress line appears.
const DISPLAY_DELAY: Duration = Duration::from_secs(1);
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

/// `None` during work that reports nothing, such as reading a file.
static LATEST_PROGRESS: Mutex<Option<Progress>> = Mutex::new(None);

pub fn observer() -> Observer {
    Observer::new(|progress| {
        // A contended update is skipped, since another thread is storing a recent one.
        if let Ok(mut latest) = LATEST_PROGRESS.try_lock() {
            *latest = (!progress.has_ended).then_some(progress);
        }
        ControlFlow::Continue(())
    })
}

/// Redraws on a separate thread, so that a long step of `work` does not freeze the line.
pub fn run_with_progress<T>(work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_sender, receiver) = mpsc::channel::<()>();
        scope.spawn(move || {
            let is_running_after =
                |timeout| receiver.recv_timeout(timeout) == Err(RecvTimeoutError::Timeout);
            PROGRESS_LINE.reset_elapsed();
            if is_running_after(DISPLAY_DELAY) {
                PROGRESS_LINE.set_draw_target(ProgressDrawTarget::stderr());
                while is_running_after(REDRAW_INTERVAL) {
                    draw_progress(LATEST_PROGRESS.lock().ok().and_then(|latest| *latest));
                }
                PROGRESS_LINE.finish_and_clear();
            }
        });
        work()
    })
}

fn draw_progress(progress: Option<Progress>) {
    let template = match progress.map(|progress| progress.total) {
        Some(Some(_)) => "{bar:30} {human_pos} of {human_len} {msg}",
        Some(None) => "{human_pos} {msg}",
        None => "",
    };
    let style = ProgressStyle::with_template(&format!("{{spinner}} {{elapsed}} {template}"));
    PROGRESS_LINE.set_style(style.expect("the template is valid"));
    if let Some(Progress { unit, done, total, .. }) = progress {
        PROGRESS_LINE.update(|state| {
            state.set_pos(done);
            state.set_len(total.unwrap_or(done));
        });
        PROGRESS_LINE.set_message(unit);
    }
    PROGRESS_LINE.tick();
}

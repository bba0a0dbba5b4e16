//! Progress reporting and cancellation.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{Error, ErrorKind};

/// A progress report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// What is counted, such as "steps" or "resamples".
    pub unit: &'static str,
    pub done: u64,
    /// `None` if it is unknown, as for the steps of a fit.
    pub total: Option<u64>,
    /// Set in a task's last report, whatever its result. A display should then be cleared.
    pub has_ended: bool,
}

/// The error of work that its [`Observer`] has cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Self::new(ErrorKind::Cancelled)
    }
}

type Callback = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// A callback for progress, which may cancel the work. By default there is none.
#[derive(Clone, Default)]
pub struct Observer(Option<Arc<Callback>>);

impl Observer {
    /// `callback` is called from any thread, after steps as short as a microsecond. If it breaks,
    /// the work ends with [`Cancelled`].
    pub fn new(callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Begins a task, which ends when it is dropped.
    pub fn task(&self, unit: &'static str, total: Option<u64>) -> Task {
        let start = |callback| TaskState { callback, unit, total, done: AtomicU64::new(0) };
        Task(self.0.clone().map(start).map(Arc::new))
    }
}

impl fmt::Debug for Observer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Observer")
    }
}

/// A running task. Threads can share it.
pub struct Task(Option<Arc<TaskState>>);

impl Task {
    /// Reports that `units` more are done.
    pub fn advance(&self, units: u64) -> Result<(), Cancelled> {
        let flow = self.0.as_ref().map(|state| state.report(units, false));
        if flow.is_some_and(|flow| flow.is_break()) { Err(Cancelled) } else { Ok(()) }
    }

    /// An observer for nested work. It can cancel that work, but reports only this task's progress.
    pub fn inner(&self) -> Observer {
        let forward = |state: Arc<TaskState>| Observer::new(move |_| state.report(0, false));
        self.0.clone().map(forward).unwrap_or_default()
    }
}

struct TaskState {
    callback: Arc<Callback>,
    unit: &'static str,
    total: Option<u64>,
    done: AtomicU64,
}

impl TaskState {
    fn report(&self, units: u64, has_ended: bool) -> ControlFlow<()> {
        let done = self.done.fetch_add(units, Ordering::Relaxed) + units;
        (self.callback)(Progress { unit: self.unit, done, total: self.total, has_ended })
    }
}

impl Drop for TaskState {
    fn drop(&mut self) {
        // A finished task cannot be cancelled.
        let _ = self.report(0, true);
    }
}

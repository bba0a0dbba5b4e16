//! Runs long work without the GIL, while Python receives its progress and handles Ctrl-C.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};

use host::solver::{Observer, Progress};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::Result;
use crate::keywords::Keywords;

/// The latency of Ctrl-C. Each poll takes the GIL, which another thread may hold for 5 ms.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The stack size of a main thread, on which the commands run the same work.
const STACK_BYTES: usize = 8 << 20;

/// Runs pending signal handlers, and calls `callback(unit, done, total)`.
fn poll_python(py: Python, callback: Option<&Py<PyAny>>, latest: Option<Progress>) -> PyResult<()> {
    py.check_signals()?;
    let report =
        latest.map_or(("", 0, None), |progress| (progress.unit, progress.done, progress.total));
    callback.map_or(Ok(()), |callback| callback.call1(py, report).map(drop))
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns this process's thread pool. A forked child, as in `multiprocessing`, has none of its
/// parent's threads, and so needs its own.
fn get_pool() -> host::error::Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let (mut cached, process) = (lock(&POOL), std::process::id());
    if let Some((_, pool)) = cached.filter(|(owner, _)| *owner == process) {
        return Ok(pool);
    }
    let pool = Box::leak(Box::new(ThreadPoolBuilder::new().stack_size(STACK_BYTES).build()?));
    Ok(cached.insert((process, pool)).1)
}

/// Runs work that owns its data on the thread pool. Only the main thread receives signals, so this
/// one polls. After Ctrl-C it returns at once, and the work is cancelled at its next progress
/// update.
pub fn run_without_gil<T: Send + 'static>(
    keywords: &Keywords,
    work: impl FnOnce(Observer) -> host::error::Result<T> + Send + 'static,
) -> Result<T> {
    let (py, callback) = (keywords.py(), keywords.get_object("progress")?.map(Bound::unbind));
    let shared = Arc::new((AtomicBool::new(false), Mutex::new(None)));
    let (is_cancelled, latest) = &*shared;
    let observer_state = shared.clone();
    let observer = Observer::new(move |progress| {
        // A contended update is skipped, since another thread is storing a recent one.
        if let Ok(mut latest) = observer_state.1.try_lock() {
            *latest = (!progress.has_ended).then_some(progress);
        }
        if observer_state.0.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    let (sender, receiver) = mpsc::channel();
    get_pool()?.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(observer))))));
    let result = py.detach(move || {
        loop {
            if let Ok(result) = receiver.recv_timeout(POLL_INTERVAL) {
                return Ok(result);
            }
            let latest = *lock(latest);
            Python::attach(|py| poll_python(py, callback.as_ref(), latest))
                .inspect_err(|_| is_cancelled.store(true, Ordering::Relaxed))?;
        }
    });
    Ok(PyResult::map(result, |result| result.unwrap_or_else(|panic| resume_unwind(panic)))??)
}

/// Runs work that borrows its data, and reports progress often, on this thread.
pub fn run_on_this_thread<T: Send>(
    py: Python,
    callback: Option<Py<PyAny>>,
    work: impl FnOnce(&Observer) -> host::error::Result<T> + Send,
) -> Result<T> {
    let state = Arc::new(Mutex::new((Instant::now(), None)));
    let shared = state.clone();
    let observer = Observer::new(move |progress| {
        let (last_poll, exception) = &mut *lock(&shared);
        if last_poll.elapsed() >= POLL_INTERVAL && !progress.has_ended {
            *exception =
                Python::attach(|py| poll_python(py, callback.as_ref(), Some(progress))).err();
            *last_poll = Instant::now();
        }
        if exception.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let result = py.detach(|| work(&observer));
    let exception = lock(&state).1.take();
    exception.map_or(Ok(()), Err)?;
    Ok(result?)
}

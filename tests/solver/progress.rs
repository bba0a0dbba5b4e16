//! Long work reports its progress, and stops when it is told to.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use host::error::ErrorKind;
use host::model::problem::Problem;
use host::solver::{Events, Method, Observer, Progress, Settings, solve};

use crate::generated::{kets, rows};

/// An observer that stops the work at report number `last`, and the reports that it got.
fn cancel_at_report(last: usize) -> (Observer, Arc<Mutex<Vec<Progress>>>) {
    let reports = Arc::new(Mutex::new(Vec::new()));
    let log = reports.clone();
    let observer = Observer::new(move |progress| {
        let mut log = log.lock().unwrap();
        log.push(progress);
        if log.len() >= last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    (observer, reports)
}

#[test]
fn every_method_can_be_cancelled() {
    let events = Events::Drawn { count: 10_000, seed: 0 };
    let methods = [
        Method::Certified,
        Method::LbSda { batch: 1, events: events.clone() },
        Method::Stream { half_life: 0, events },
    ];
    for problem in [rows(1, 4..6), rows(2, 80..90), kets(3, 3..4, true), kets(4, 12..13, true)] {
        let problem = Problem { background: None, ..problem };
        for method in methods.clone() {
            let (observer, reports) = cancel_at_report(1);
            let settings = Settings { method, observer, gap: 1e-6, ..Settings::default() };
            assert_eq!(solve(&problem, &settings).unwrap_err().kind(), &ErrorKind::Cancelled);
            let ends: Vec<_> =
                reports.lock().unwrap().iter().map(|report| report.has_ended).collect();
            assert_eq!(ends, [false, true]);
        }
    }
}

#[test]
fn nested_work_reports_outer_task() {
    let (observer, reports) = cancel_at_report(usize::MAX);
    let task = observer.task("resamples", Some(2));
    task.advance(1).unwrap();
    solve(&kets(3, 3..4, true), &Settings { observer: task.inner(), ..Settings::default() })
        .unwrap();
    let outer = Progress { unit: "resamples", done: 1, total: Some(2), has_ended: false };
    let reports = reports.lock().unwrap().clone();
    assert!(reports.len() > 2 && reports.iter().all(|&report| report == outer), "{reports:?}");
}

//! Handles Ctrl-C as a request to stop.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Context, Result};

static IS_STOP_REQUESTED: AtomicBool = AtomicBool::new(false);

/// After this call the first Ctrl-C only sets [`is_stop_requested`]. A second one ends the program.
pub fn install_handler() -> Result<()> {
    let on_signal = || {
        if IS_STOP_REQUESTED.swap(true, Relaxed) {
            std::process::exit(130);
        }
    };
    ctrlc::set_handler(on_signal).context("cannot install the Ctrl-C handler")
}

pub fn is_stop_requested() -> bool {
    IS_STOP_REQUESTED.load(Relaxed)
}

//! Runs the `lbsda` binary as a user would.

use std::ffi::OsStr;
use std::process::{Command, Output};

pub fn lbsda<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> Output {
    Command::new(env!("CARGO_BIN_EXE_lbsda")).args(args).output().expect("lbsda starts")
}

/// The output of a run with `--json`, which must succeed.
pub fn run_json<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> serde_json::Value {
    let args = args.into_iter().map(|arg| arg.as_ref().to_owned());
    let output = lbsda(args.chain(["--json".into()]));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("the output is JSON")
}

/// The standard error of a run that must exit with status 2.
pub fn run_expecting_error<S: AsRef<OsStr>>(args: impl IntoIterator<Item = S>) -> String {
    let output = lbsda(args);
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(2), "{message}");
    message
}

//! Option ids in errors and warnings.

use host::error::{Context, ErrorKind, Result, Spelling, format_error, message};

#[test]
fn nested_message_keeps_option_ids() {
    let advice = message!("add {OPT_LIVE_TIME} or {OPT_REAL_TIME}");
    let warning = message!("no time: {advice}.");
    assert_eq!(warning.render(Spelling::CommandLine), "no time: add --live-time or --real-time.");
    assert_eq!(warning.render(Spelling::Python), "no time: add live_time or real_time.");
}

#[test]
fn user_text_is_not_respelled() {
    let name = String::from("--live-time");
    let warning = message!("{name} needs {OPT_LIVE_TIME}");
    assert_eq!(warning.render(Spelling::Python), "--live-time needs live_time");
}

#[test]
fn context_keeps_error_kind() {
    let result: Result<()> = Err(format_error!(LimitExceeded: "too many rows"));
    let error = result.context("counts.csv").unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::LimitExceeded("too many rows".into()));
}

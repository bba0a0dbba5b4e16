//! The wire format is stable. `protocol-1.hex` holds the frames that release 0.1 made of these messages.

use lbsda_core::Status;
use lbsda_protocol::*;

fn requests() -> Vec<Request> {
    let load = |set, streaming| {
        Request::Load(Layout { set, dim: 4, outcomes: 300, background: true, streaming })
    };
    vec![
        Request::Hello,
        Request::Reset,
        load(Set::Simplex, Streaming::Off),
        load(Set::Symmetric(Form::Kets), Streaming::Stream { half_life: 1000 }),
        load(Set::Hermitian(Form::Matrices), Streaming::LbSda { batch: 3 }),
        Request::Table([1.0, -0.5].into()),
        Request::Counts { first: 28, counts: [3.0].into() },
        Request::Events([1, 300].into()),
        Request::Detect(Detector::Pins),
        Request::Detect(Detector::Simulated { seed: 5, events: 1000 }),
        Request::Fit { gap: 0.1, start: Some(Source::Stream) },
        Request::Progress,
        Request::Estimate(Source::Fit),
        Request::Read(56),
    ]
}

fn replies() -> Vec<Reply> {
    let progress = |fitted| {
        let (detected, dropped, stream_instructions, spare_stack) = (1000, 2, 3, 1024);
        Reply::Progress(Progress {
            detected,
            dropped,
            fitting: true,
            fitted,
            stream_instructions,
            spare_stack,
        })
    };
    let fitted = |status| {
        progress(Some(Ok(Fitted { status, gap: 0.1, signal: 9.0, iterations: 6, instructions: 7 })))
    };
    let mut replies = vec![Reply::Done, Reply::Limits(LIMITS), Reply::Numbers([0.25].into())];
    replies.extend([progress(None), progress(Some(Err(Refusal::Busy)))]);
    replies.extend(
        [Status::Certified, Status::Running, Status::RoundingFloor, Status::IterationLimit]
            .map(fitted),
    );
    let invalid = Refusal::Invalid("no".try_into().unwrap());
    replies.extend(
        [Refusal::NotUnderstood, Refusal::NoSession, Refusal::TooLarge, Refusal::NotReady, invalid]
            .map(Reply::Refused),
    );
    replies
}

const LIMITS: Limits =
    Limits { matrix_dim: 4, simplex_dim: 16, bytes: 3072, detector_outcomes: 64, emulated: false };

#[test]
fn messages_match_recorded_frames() {
    let header = |is_reply, sequence| Header { version: VERSION, is_reply, session: 7, sequence };
    let requests = (0..)
        .zip(requests())
        .map(|(sequence_number, request)| encode(header(false, sequence_number), &request));
    let replies = (0..)
        .zip(replies())
        .map(|(sequence_number, reply)| encode(header(true, sequence_number), &reply));
    let hex = |frame: Frame| frame.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let frames: Vec<_> = requests.chain(replies).flatten().map(hex).collect();
    assert_eq!(frames, include_str!("protocol-1.hex").lines().collect::<Vec<_>>());
}

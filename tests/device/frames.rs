//! The framing, and the board's end of a session.

use lbsda_core::Status;
use lbsda_core::rand_core::Rng;
use lbsda_core::stream::default_rng;
use lbsda_protocol::*;

const HEADER: Header =
    Header { version: VERSION, is_reply: false, session: u32::MAX, sequence: u32::MAX };

fn decode_requests(bytes: &[u8]) -> Vec<Received<Request>> {
    let mut decoder = Decoder::default();
    bytes.iter().filter_map(|&byte| decoder.push(byte)).collect()
}

fn longest_requests() -> [Request; 3] {
    // Without a zero byte, which is COBS's worst case.
    let (single, double) = (f32::from_bits(0x3f81_8181), f64::from_bits(0x3ff1_8181_8181_8181));
    [
        Request::Table((0..Numbers::new().capacity()).map(|_| single).collect()),
        Request::Counts {
            first: u32::MAX,
            counts: (0..Counts::new().capacity()).map(|_| double).collect(),
        },
        Request::Events((0..Events::new().capacity()).map(|_| u16::MAX).collect()),
    ]
}

#[test]
fn longest_requests_round_trip() {
    for request in longest_requests() {
        let frame = encode(HEADER, &request).unwrap();
        assert_eq!(decode_requests(&frame), [Received { header: HEADER, message: Some(request) }]);
    }
}

#[test]
fn longest_progress_reply_fits_frame() {
    let fitted = Fitted {
        status: Status::IterationLimit,
        gap: 0.1,
        signal: 1.1,
        iterations: !0,
        instructions: !0,
    };
    for fitted in [Ok(fitted), Err(Refusal::Invalid("x".repeat(64).as_str().try_into().unwrap()))] {
        let progress = Progress {
            detected: !0,
            dropped: !0,
            stream_instructions: !0,
            fitted: Some(fitted),
            ..Progress::default()
        };
        assert!(encode(HEADER, &Reply::Progress(progress)).is_some());
    }
}

/// The example in docs/protocol.md. If this fails the wire format has changed: raise `VERSION`.
#[test]
fn frame_matches_manual() {
    let header = Header { session: 7, sequence: 3, ..HEADER };
    let frame = encode(header, &Request::Fit { gap: 0.1, start: None }).unwrap();
    let text = frame.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ");
    assert!(include_str!("../../docs/protocol.md").contains(&text), "{text}");
}

#[test]
fn decoder_resynchronizes_after_corruption() {
    let next = encode(HEADER, &Request::Progress).unwrap();
    for request in longest_requests() {
        let frame = encode(HEADER, &request).unwrap();
        let flip = |bit: usize| {
            let mut bytes = frame.to_vec();
            bytes[bit / 8] ^= 1 << (bit % 8);
            bytes
        };
        let truncations =
            (0..frame.len()).flat_map(|end| [frame[..end].to_vec(), frame[end..].to_vec()]);
        for corrupted in (0..8 * frame.len()).map(flip).chain(truncations) {
            let mut decoded = decode_requests(&[&corrupted[..], &next].concat());
            assert_eq!(decoded.pop().unwrap().message, Some(Request::Progress));
            assert!(decoded.iter().all(|intact| intact.message.as_ref() == Some(&request)));
        }
    }
}

#[test]
fn random_bytes_decode_to_no_frame() {
    let mut rng = default_rng(1);
    for mask in [0xff, 0x07] {
        let noise: Vec<u8> = (0..1_000_000).map(|_| rng.next_u32() as u8 & mask).collect();
        assert_eq!(decode_requests(&noise), []);
    }
}

#[test]
fn decoder_recovers_from_oversized_frame() {
    let oversized = [&[0xff; 5000][..], &encode(HEADER, &Request::Reset).unwrap()].concat();
    assert_eq!(decode_requests(&oversized).len(), 1);
}

#[test]
fn arbitrary_body_decodes_without_panic() {
    let (mut rng, mut decoded_count) = (default_rng(2), 0);
    for _ in 0..100_000 {
        let mask = [0x01, 0x0f, 0xff][rng.next_u32() as usize % 3];
        let body: [u8; 8] = std::array::from_fn(|_| rng.next_u32() as u8 & mask);
        let frames = [encode(HEADER, &body), encode(HEADER, &body.first_chunk::<2>().unwrap())];
        for frame in frames.map(Option::unwrap) {
            let [received] = decode_requests(&frame).try_into().unwrap();
            decoded_count += usize::from(received.message.is_some());
        }
    }
    assert!((100..100_000).contains(&decoded_count), "{decoded_count}");
}

/// Returns whether the responder passes the request on to be served, and its reply.
fn send_to_responder(
    responder: &mut Responder,
    header: Header,
    request: &Request,
) -> (bool, Option<Reply>) {
    let action = encode(header, request).unwrap().iter().find_map(|&byte| responder.push(byte));
    let (served, bytes) = match action {
        Some(Action::Serve(_)) => (true, responder.reply(&Reply::Done).to_vec()),
        Some(Action::Send(frame)) => (false, frame.to_vec()),
        None => (false, Vec::new()),
    };
    let mut decoder = Decoder::default();
    (served, bytes.iter().find_map(|&byte| decoder.push(byte)?.message))
}

#[test]
fn responder_enforces_session_and_sequence() {
    let build_header = |session, sequence| Header { session, sequence, ..HEADER };
    let (served, repeated) = ((true, Some(Reply::Done)), (false, Some(Reply::Done)));
    let rejection = |refusal| (false, Some(Reply::Refused(refusal)));
    let mut responder = Responder::default();
    for (header, request, expected) in [
        (build_header(1, 5), Request::Reset, rejection(Refusal::NoSession)),
        (build_header(1, 0), Request::Hello, served.clone()),
        (build_header(1, 1), Request::Reset, served.clone()),
        (build_header(1, 1), Request::Reset, repeated),
        (build_header(1, 0), Request::Hello, rejection(Refusal::NoSession)),
        (build_header(1, 3), Request::Reset, rejection(Refusal::NoSession)),
        (
            Header { version: VERSION + 1, ..build_header(1, 2) },
            Request::Reset,
            rejection(Refusal::NotUnderstood),
        ),
        (Header { is_reply: true, ..build_header(1, 2) }, Request::Reset, (false, None)),
        (build_header(1, 2), Request::Reset, served.clone()),
        (build_header(2, 0), Request::Hello, served.clone()),
        (build_header(1, 3), Request::Reset, rejection(Refusal::NoSession)),
    ] {
        assert_eq!(send_to_responder(&mut responder, header, &request), expected, "{header:?}");
    }
}

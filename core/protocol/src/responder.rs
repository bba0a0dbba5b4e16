//! The board's end of a session.

use crate::frame::{Decoder, Frame, Header, Received, VERSION, encode};
use crate::{Refusal, Reply, Request};

/// Delivers each request of a session exactly once and in order, whatever the retransmissions.
#[derive(Default)]
pub struct Responder {
    decoder: Decoder,
    /// The last delivered request, and its reply once there is one.
    last: Option<Header>,
    reply: Frame,
}

/// The board's response to a frame.
#[derive(Debug, PartialEq)]
pub enum Action {
    /// Execute the request, pass the reply to [`Responder::reply`], and send the resulting bytes.
    Serve(Request),
    /// Only send these bytes: the request is a retransmission, or is rejected.
    Send(Frame),
}

impl Responder {
    /// Consumes one byte from the host.
    pub fn push(&mut self, byte: u8) -> Option<Action> {
        let Received { header, message } = self.decoder.push(byte)?;
        if header.is_reply {
            return None;
        }
        let refuse = |refusal| Some(Action::Send(encode_reply(header, &Reply::Refused(refusal))));
        let Some(request) = message else { return refuse(Refusal::NotUnderstood) };
        let is_next = match self.last {
            Some(last) if last == header => return Some(Action::Send(self.reply.clone())),
            Some(last) if last.session == header.session => {
                last.sequence.wrapping_add(1) == header.sequence
            }
            _ => matches!(request, Request::Hello),
        };
        if !is_next {
            return refuse(Refusal::NoSession);
        }
        self.last = Some(header);
        self.reply.clear();
        Some(Action::Serve(request))
    }

    /// Encodes and caches the reply to the last delivered request.
    pub fn reply(&mut self, reply: &Reply) -> &[u8] {
        self.reply = self.last.map(|request| encode_reply(request, reply)).unwrap_or_default();
        &self.reply
    }
}

fn encode_reply(request: Header, reply: &Reply) -> Frame {
    encode(Header { version: VERSION, is_reply: true, ..request }, reply).unwrap_or_default()
}

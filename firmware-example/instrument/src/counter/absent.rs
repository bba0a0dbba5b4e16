//! The stub for boards with a strobe input, which have no pulse counter.

use lbsda_protocol::{Description, Reply, Request};

pub struct Counter;

impl Counter {
    pub const fn new() -> Self {
        Self
    }

    /// The reply, if this request is for the counter.
    pub fn handle_request(&mut self, request: &Request) -> Option<Reply> {
        matches!(request, Request::Describe).then(|| Reply::Description(Description::default()))
    }
}

//! Receives requests and sends replies over the serial port.

use core::cell::RefCell;

use cortex_m::interrupt::{self, Mutex};
use heapless::Deque;
use lbsda_protocol::{Action, MAX_FRAME, Refusal, Reply, Request, Responder};

use crate::counter::Counter;
use crate::memory::LIMITS;

/// Every interrupt wakes the main loop, but it drains the detector only once in this many wake-ups. A
/// drain visits every counter, so a larger number saves time and delays updates.
pub const WAKEUPS_PER_DRAIN: u32 = 64;

/// One frame is enough, because the host waits for each reply.
static RX_BUFFER: Mutex<RefCell<Deque<u8, MAX_FRAME>>> = Mutex::new(RefCell::new(Deque::new()));

#[unsafe(no_mangle)]
extern "C" fn SerialInterrupt() {
    while let Some(byte) = board::serial::read() {
        // A byte is dropped if the buffer is full. The host then retransmits its frame.
        let _ = interrupt::free(|cs| RX_BUFFER.borrow(cs).borrow_mut().push_back(byte));
    }
}

pub struct Port {
    responder: Responder,
    counter: Counter,
    deferred: Option<Request>,
}

impl Port {
    #[inline(never)]
    pub fn start() -> Self {
        const { assert!(board::BAUD == lbsda_protocol::BAUD) };
        board::serial::start();
        Self { responder: Responder::default(), counter: Counter::new(), deferred: None }
    }

    /// Returns the next request, if one has arrived. The caller must reply to it or defer it.
    #[inline(never)]
    pub fn poll(&mut self) -> Option<Request> {
        #[cfg(feature = "pulses")]
        board::watchdog::feed();
        if self.deferred.is_some() {
            return self.deferred.take();
        }
        // Bounded, so that continuous line noise cannot starve the estimators.
        for _ in 0..MAX_FRAME {
            let byte = interrupt::free(|cs| RX_BUFFER.borrow(cs).borrow_mut().pop_front())?;
            match self.responder.push(byte) {
                Some(Action::Serve(Request::Hello)) => self.send_reply(&Reply::Limits(LIMITS)),
                Some(Action::Serve(request)) => match self.counter.handle_request(&request) {
                    Some(reply) => self.send_reply(&reply),
                    None => return Some(request),
                },
                Some(Action::Send(frame)) => board::serial::write(&frame),
                None => {}
            }
        }
        None
    }

    /// Sleeps until there is a request.
    pub fn wait_for_request(&mut self) -> Request {
        loop {
            match self.poll() {
                Some(request) => return request,
                None => sleep(),
            }
        }
    }

    /// Fills `numbers` from `Table` requests. Returns false if the host sends `Reset` or `Load`
    /// instead. The caller must acknowledge the last `Table` after validating the table.
    #[inline(never)]
    pub fn receive_table(&mut self, mut numbers: &mut [f32]) -> bool {
        loop {
            match self.wait_for_request() {
                Request::Table(part) if part.len() <= numbers.len() => {
                    let (filled, rest) = numbers.split_at_mut(part.len());
                    filled.copy_from_slice(&part);
                    if rest.is_empty() {
                        return true;
                    }
                    numbers = rest;
                    self.acknowledge(Ok(()));
                }
                Request::Table(_) => self.acknowledge(Err(Refusal::TooLarge)),
                request @ (Request::Reset | Request::Load(_)) => {
                    self.defer(request);
                    return false;
                }
                _ => self.acknowledge(Err(Refusal::NotReady)),
            }
        }
    }

    /// Makes the next `poll` return `request` again, for an outer loop to handle.
    pub fn defer(&mut self, request: Request) {
        self.deferred = Some(request);
    }

    #[inline(never)]
    pub fn send_reply(&mut self, reply: &Reply) {
        board::serial::write(self.responder.reply(reply));
    }

    #[inline(never)]
    pub fn acknowledge(&mut self, result: Result<(), Refusal>) {
        self.send_reply(&result.map_or_else(Reply::Refused, |()| Reply::Done));
    }
}

/// Sleeps until the next interrupt, unless bytes are waiting.
pub fn sleep() {
    board::sleep_unless(|cs| !RX_BUFFER.borrow(cs).borrow().is_empty());
}

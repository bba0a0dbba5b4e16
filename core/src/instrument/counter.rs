//! A lock-free counter that one context increments and another drains, possibly on another core.
//!
//! A counter synchronises no other data, so relaxed ordering is sufficient.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// One count of [`Counters`](super::Counters). `Counter::new()` is an empty one.
#[cfg(target_has_atomic = "32")]
pub type Counter = CasCounter;
/// One count of [`Counters`](super::Counters). `Counter::new()` is an empty one.
#[cfg(not(target_has_atomic = "32"))]
pub type Counter = SpscCounter;

/// One word, updated by compare-and-swap. Any number of contexts may use it.
#[cfg(target_has_atomic = "32")]
#[derive(Debug)]
pub struct CasCounter(AtomicU32);

#[cfg(target_has_atomic = "32")]
impl CasCounter {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    #[cfg(test)]
    pub const fn with_count(count: u32) -> Self {
        Self(AtomicU32::new(count))
    }

    /// Adds one, and returns false if the counter is saturated. It retries only after a concurrent
    /// update.
    #[inline]
    pub fn increment(&self) -> bool {
        self.0.try_update(Relaxed, Relaxed, |count| count.checked_add(1)).is_ok()
    }

    /// Returns the count, and resets it to 0.
    #[inline]
    pub fn take(&self) -> u32 {
        self.0.swap(0, Relaxed)
    }
}

/// Two running totals, whose difference is the count. `increment` writes only one and `take` only
/// the other, so plain loads and stores lose nothing, however the two interleave.
#[cfg(any(test, not(target_has_atomic = "32")))]
#[derive(Debug)]
pub struct SpscCounter {
    recorded: AtomicU32,
    taken: AtomicU32,
}

#[cfg(any(test, not(target_has_atomic = "32")))]
impl SpscCounter {
    pub const fn new() -> Self {
        Self { recorded: AtomicU32::new(0), taken: AtomicU32::new(0) }
    }

    /// Adds one, and returns false if the counter is saturated.
    #[inline]
    pub fn increment(&self) -> bool {
        let recorded = self.recorded.load(Relaxed).wrapping_add(1);
        let is_incremented = recorded != self.taken.load(Relaxed);
        if is_incremented {
            self.recorded.store(recorded, Relaxed);
        }
        is_incremented
    }

    /// Returns the count, and resets it to 0.
    #[inline]
    pub fn take(&self) -> u32 {
        let (recorded, taken) = (self.recorded.load(Relaxed), self.taken.load(Relaxed));
        self.taken.store(recorded, Relaxed);
        recorded.wrapping_sub(taken)
    }
}

#[cfg(test)]
mod tests {
    extern crate std;

    use super::*;

    const EVENTS: u32 = 2_000_000;

    /// The total that one thread drains while `threads` others each count [`EVENTS`].
    fn drain_concurrently(
        threads: u32,
        increment: impl Fn() -> bool + Sync,
        take: impl Fn() -> u32,
    ) -> u32 {
        std::thread::scope(|scope| {
            let count = || (0..EVENTS).for_each(|_| assert!(increment()));
            let threads: std::vec::Vec<_> = (0..threads).map(|_| scope.spawn(count)).collect();
            let mut total = 0;
            while !threads.iter().all(|thread| thread.is_finished()) {
                total += take();
            }
            total + take()
        })
    }

    #[test]
    fn concurrent_drain_counts_each_event_once() {
        let (cas, spsc) = (CasCounter::new(), SpscCounter::new());
        assert_eq!(drain_concurrently(2, || cas.increment(), || cas.take()), 2 * EVENTS);
        assert_eq!(drain_concurrently(1, || spsc.increment(), || spsc.take()), EVENTS);
    }

    #[test]
    fn spsc_counter_saturates_across_wraparound() {
        let counter = SpscCounter { recorded: AtomicU32::new(u32::MAX), taken: AtomicU32::new(1) };
        assert_eq!([counter.increment(), counter.increment()], [true, false]);
        assert_eq!(counter.take(), u32::MAX);
        assert!(counter.increment());
        assert_eq!([counter.take(), counter.take()], [1, 0]);
    }
}

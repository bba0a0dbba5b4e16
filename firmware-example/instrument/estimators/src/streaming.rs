//! The streaming estimators behind a trait object.

use lbsda_core::traits::{Domain, Table};
use lbsda_core::{Error, LbSda, Stream};
use lbsda_protocol::Streaming;

use crate::Task;

pub trait DynStream {
    fn push(&mut self, outcome: usize) -> Result<(), Error>;
    fn push_counts(&mut self, counts: &[f32]) -> Result<(), Error>;
    /// The preferred number of events per call of `push_counts`.
    fn batch_size(&self) -> u32;
    /// Writes the estimate from all events so far. Returns false if streaming is off.
    fn estimate(&self, point: &mut [f32]) -> bool;
    fn restart(&mut self);
}

/// Checks the table, and calls `serve` with an estimator for it.
pub struct StreamTask<'a> {
    pub streaming: Streaming,
    pub serve: &'a mut dyn FnMut(&mut dyn DynStream),
}

impl Task for StreamTask<'_> {
    type Output = ();

    /// Never inlined, or the caller's stack frame would hold one estimator for each kind of domain.
    #[inline(never)]
    fn run<D: Domain<Real = f32>>(self, domain: D, table: impl Table<D>) -> Result<(), Error> {
        table.check(domain)?;
        let mut stream =
            TypedStream { domain, table, streaming: self.streaming, estimator: Estimator::Off };
        stream.restart();
        (self.serve)(&mut stream);
        Ok(())
    }
}

struct TypedStream<D: Domain, A> {
    domain: D,
    table: A,
    streaming: Streaming,
    estimator: Estimator<D>,
}

enum Estimator<D: Domain> {
    Off,
    Stream(Stream<D>),
    LbSda(LbSda<D>),
}

impl<D: Domain<Real = f32>, A: Table<D>> DynStream for TypedStream<D, A> {
    fn push(&mut self, outcome: usize) -> Result<(), Error> {
        let operator = self.table.operator(self.domain, outcome).ok_or(Error::WrongSize)?;
        match &mut self.estimator {
            Estimator::Off => Ok(()),
            Estimator::Stream(stream) => stream.push(&operator),
            Estimator::LbSda(lb_sda) => lb_sda.push(&operator),
        }
    }

    fn push_counts(&mut self, counts: &[f32]) -> Result<(), Error> {
        let Estimator::Stream(stream) = &mut self.estimator else { return Ok(()) };
        stream.push_counts(&self.table, counts)
    }

    fn batch_size(&self) -> u32 {
        if let Estimator::Stream(stream) = &self.estimator { stream.batch_size() } else { u32::MAX }
    }

    fn estimate(&self, point: &mut [f32]) -> bool {
        point.copy_from_slice(&match &self.estimator {
            Estimator::Off => return false,
            Estimator::LbSda(lb_sda) => lb_sda.point(),
            Estimator::Stream(stream) => {
                // Flush a copy, so that reading the estimate does not change later ones.
                let mut stream = stream.clone();
                stream.flush();
                stream.point()
            }
        });
        true
    }

    #[inline(never)]
    fn restart(&mut self) {
        self.estimator = match self.streaming {
            Streaming::Off | Streaming::Tracker(_) => Estimator::Off,
            Streaming::Stream { half_life } => {
                Estimator::Stream(Stream::on(self.domain).with_half_life(half_life))
            }
            Streaming::LbSda { batch } => {
                Estimator::LbSda(LbSda::on(self.domain).with_batch(batch))
            }
        };
    }
}

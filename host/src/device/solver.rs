//! Solves a prepared problem on a board.

use std::sync::Arc;
use std::time::Instant;

use lbsda_protocol::{Fitted, Form, Layout, Set, Source, Streaming};

use crate::device::instrument::{Device, Instrument};
use crate::error::{Context, Message, Result, ok};
use crate::model::problem::DomainKind;
use crate::solver::{
    DeviceSolver, Estimate, EventBatch, EventSource, Method, Observer, Prepared, Settings, Solution,
};

/// Bounds the memory of events that wait to be sent.
const MAX_PENDING_EVENTS: usize = 1 << 20;

impl From<Device> for Arc<dyn DeviceSolver> {
    fn from(device: Device) -> Self {
        Arc::new(device)
    }
}

impl DeviceSolver for Device {
    fn solve(&self, prepared: &Prepared<f32>, settings: &Settings) -> Result<Solution> {
        let solve_on_device = || {
            let mut instrument = Instrument::connect(self)?;
            let solution =
                settings.run_repeated(&mut || solve_once(&mut instrument, prepared, settings))?;
            let warnings = instrument.reset_cause().into_iter().map(Message::from).collect();
            ok(Solution { warnings, ..solution })
        };
        let solution = solve_on_device().with_context(|| format!("device {self}"))?;
        // The instruction counter is valid only in a QEMU that lbsda started.
        let instructions = solution.instructions.filter(|_| matches!(self, Device::Qemu(_)));
        Ok(Solution { instructions, ..solution })
    }
}

fn solve_once(
    instrument: &mut Instrument,
    prepared: &Prepared<f32>,
    settings: &Settings,
) -> Result<Solution> {
    let streaming = match settings.method {
        Method::Certified => Streaming::Off,
        Method::LbSda { batch, .. } => Streaming::LbSda { batch },
        Method::Stream { half_life, .. } => Streaming::Stream { half_life },
    };
    prepared.load_onto(instrument, streaming)?;
    let started;
    let (source, fitted, instructions) = if let Some(source) =
        EventSource::new(&settings.method, &prepared.counts, &mut Vec::new())?
    {
        started = Instant::now();
        send_events(instrument, &source, &settings.observer)?;
        (Source::Stream, None, instrument.read_progress()?.stream_instructions)
    } else {
        instrument
            .add_counts(&prepared.counts.iter().copied().map(f64::from).collect::<Vec<_>>())?;
        started = Instant::now();
        let fitted = instrument.fit(settings.stopping_gap() as f32, None)?;
        (Source::Fit, Some(fitted), fitted.instructions)
    };
    let seconds = started.elapsed().as_secs_f64();
    let estimate = Estimate::from_flat(prepared.domain, &instrument.read_estimate(source)?);
    let solution =
        Solution { seconds, instructions: Some(instructions), ..Solution::uncertified(estimate) };
    let Some(Fitted { gap, signal, status, iterations, .. }) = fitted else { return Ok(solution) };
    Ok(Solution {
        gap: gap.into(),
        signal: signal.into(),
        status: Some(status),
        iterations,
        ..solution
    })
}

/// Sends the events that the host would push, in the same batches.
fn send_events(
    instrument: &mut Instrument,
    source: &EventSource,
    observer: &Observer,
) -> Result<()> {
    let mut pending = Vec::new();
    source.for_each_batch(observer, &mut |batch| match batch {
        EventBatch::Pooled(counts) => instrument.add_counts(counts),
        EventBatch::Single(outcomes) => {
            for &outcome in outcomes {
                pending.push(
                    u16::try_from(outcome).context("a board streams at most 65,536 outcomes")?,
                );
            }
            if pending.len() >= MAX_PENDING_EVENTS {
                instrument.add_events(&std::mem::take(&mut pending))?;
            }
            Ok(())
        }
    })?;
    if pending.is_empty() { Ok(()) } else { instrument.add_events(&pending) }
}

impl Prepared<f32> {
    /// Replaces the board's problem with this one, without its counts.
    pub fn load_onto(&self, instrument: &mut Instrument, streaming: Streaming) -> Result<()> {
        let form = if self.has_kets() { Form::Kets } else { Form::Matrices };
        let layout = Layout {
            set: match self.domain {
                DomainKind::Simplex => Set::Simplex,
                DomainKind::Symmetric => Set::Symmetric(form),
                DomainKind::Hermitian => Set::Hermitian(form),
            },
            dim: self.dim.try_into().context("the dimension is too large for any board")?,
            outcomes: self.counts.len().try_into()?,
            background: !self.background.is_empty(),
            streaming,
        };
        // Checked before Pauli strings are expanded to matrices, which could take gigabytes.
        instrument.check_capacity(&layout)?;
        let mut numbers = self.flatten_operators();
        numbers.extend(&self.background);
        instrument.load(layout, &numbers)?;
        if self.is_balanced { instrument.declare_balanced() } else { Ok(()) }
    }
}

//! The main loop with a tracker: drain the new counts, fit them, and publish the result.

mod accumulator;

use estimators::{DynTracker, Model, TrackerTask, as_complex, count_instructions};
use lbsda_core::measurement::Tally;
use lbsda_core::nalgebra::Complex;
use lbsda_core::{Error, Status};
use lbsda_protocol::{Layout, Refusal, Reply, Request, Tracked, Tracking};

use crate::detector::{self, Detector, Drained};
use crate::memory::{Arena, Memory};
use crate::port::{self, Port, WAKEUPS_PER_DRAIN};
use crate::{dispatch, snapshot::EstimateSnapshot};
use accumulator::{CountAccumulator, OutcomeTotals};

/// Receives the table, and tracks until a `Reset` or a `Load`.
#[inline(never)]
pub fn run(port: &mut Port, layout: Layout, tracking: Tracking, memory: &mut Memory) {
    let (mut arena, scratch, [point, snapshot]) = memory.partition(&layout);
    let numbers = arena.allocate(layout.numbers() as usize, 0.0);
    if !port.receive_table(numbers) {
        return;
    }
    let outcomes = layout.outcomes as usize;
    let input_count = if tracking.has_inputs { outcomes } else { 0 };
    let (table, rest) = numbers.split_at_mut(layout.operator_len() as usize * outcomes);
    let (dark_rates, rest) = rest.split_at_mut(outcomes);
    let (inputs, target_and_threshold) = rest.split_at(input_count);
    let (alarm_below, target) = target_and_threshold
        .split_last()
        .map_or((0.0, target_and_threshold), |(&last, ket)| (last, ket));
    let model = Model { layout, table };
    // Events on an outcome with a zero operator are dropped, so its dark rate must be 0 as well.
    for outcome in (0..outcomes).filter(|&outcome| model.is_impossible(outcome)) {
        dark_rates[outcome] = 0.0;
    }

    let tallies = arena.allocate(outcomes, Tally::EMPTY);
    let mut totals = Some(allocate_totals(&mut arena, outcomes, input_count));
    let serve = &mut |tracker: &mut dyn DynTracker, batch: &mut [f32]| {
        let Some(totals) = totals.take() else { return };
        let accumulator = CountAccumulator {
            tracker,
            model,
            inputs,
            half_life: tracking.half_life,
            detector: Detector::new(),
            setting: 0..outcomes,
            totals,
            batch,
            drained_total: Drained::default(),
            instructions: 0,
        };
        let (target, snapshot, latest) =
            (as_complex(target), EstimateSnapshot::new(snapshot), Tracked::default());
        let mut service = Service {
            accumulator,
            target,
            alarm_below,
            point,
            snapshot,
            latest,
            phase: Phase::Idle,
        };
        port.acknowledge(Ok(()));
        service.run(port);
    };
    if let Err(error) = dispatch::track(model, TrackerTask { dark_rates, tallies, scratch, serve })
    {
        port.acknowledge(Err(error.into()));
    }
}

fn allocate_totals<'a>(
    arena: &mut Arena<'a>,
    outcomes: usize,
    input_count: usize,
) -> OutcomeTotals<'a> {
    let [counts, seconds, accidentals] =
        [outcomes, outcomes, input_count].map(|len| arena.allocate(len, 0.0));
    OutcomeTotals {
        counts,
        seconds,
        accidentals,
        batch_accidentals: arena.allocate(input_count, 0.0),
    }
}

struct Service<'a> {
    accumulator: CountAccumulator<'a>,
    target: &'a [Complex<f32>],
    alarm_below: f32,
    /// The estimated state that belongs to `latest`.
    point: &'a mut [f32],
    snapshot: EstimateSnapshot<'a>,
    latest: Tracked,
    phase: Phase,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Idle,
    /// New counts stay in the detector during a fit, since otherwise it might never converge.
    Fitting,
    Finishing,
    /// After the final fit, or after the tracker rejected counts. `latest` no longer changes.
    Finished,
}

impl Service<'_> {
    #[inline(never)]
    fn run(&mut self, port: &mut Port) {
        let mut wakeup_count = 0;
        while self.handle_request(port) {
            if matches!(self.phase, Phase::Fitting | Phase::Finishing) {
                self.step();
                continue;
            }
            port::sleep();
            wakeup_count = (wakeup_count + 1) % WAKEUPS_PER_DRAIN;
            if wakeup_count == 0 {
                self.drain_detector();
            }
        }
    }

    /// Handles a request, if there is one. Returns false after `Reset` or `Load`.
    #[inline(never)]
    fn handle_request(&mut self, port: &mut Port) -> bool {
        let Some(request) = port.poll() else { return true };
        let accepts_counts = matches!(self.phase, Phase::Idle | Phase::Fitting);
        let reply = match request {
            Request::Reset | Request::Load(_) => {
                port.defer(request);
                return false;
            }
            Request::Counts { first, counts } if accepts_counts => {
                let added = self.accumulator.add_counts(first as usize, &counts);
                self.enter_phase(Phase::Fitting, added.map_err(Refusal::from))
            }
            Request::Select { first, len } if accepts_counts => {
                let selected =
                    self.accumulator.select(first as usize..first.saturating_add(len) as usize);
                self.enter_phase(Phase::Fitting, selected)
            }
            Request::Detect(source) if accepts_counts => {
                let started = self.accumulator.start_detector(source);
                self.latest = Tracked::default();
                self.enter_phase(Phase::Fitting, started)
            }
            Request::Finish if accepts_counts => {
                let finished = self.accumulator.finish();
                self.enter_phase(Phase::Finishing, finished)
            }
            Request::Tracked => Ok(Reply::Tracked(self.get_tracked())),
            Request::Read(first) => self.snapshot.read(first as usize),
            Request::Totals(first) => {
                Ok(Reply::Totals(self.accumulator.read_totals(first as usize)))
            }
            _ => Err(Refusal::NotReady),
        };
        port.send_reply(&reply.unwrap_or_else(Reply::Refused));
        true
    }

    fn enter_phase(&mut self, phase: Phase, change: Result<(), Refusal>) -> Result<Reply, Refusal> {
        change?;
        self.phase = phase;
        Ok(Reply::Done)
    }

    fn get_tracked(&mut self) -> Tracked {
        // At low rates the main loop rarely wakes, so drain on each request too.
        self.drain_detector();
        let has_state = matches!(self.latest.update, Some(Ok(_)));
        self.snapshot.set(has_state.then_some(self.point));
        Tracked { spare_stack: crate::measure_spare_stack(), ..self.latest.clone() }
    }

    fn drain_detector(&mut self) {
        if self.phase != Phase::Idle {
            return;
        }
        match self.accumulator.drain_detector() {
            Ok(false) => {}
            Ok(true) => self.phase = Phase::Fitting,
            Err(error) => {
                // Counts have been lost, so every later estimate would be wrong.
                self.phase = Phase::Finishing;
                self.publish(Err(error));
            }
        }
    }

    fn step(&mut self) {
        let CountAccumulator { tracker, instructions, .. } = &mut self.accumulator;
        let result = match count_instructions(instructions, || tracker.step()) {
            Ok(Status::Running) => return,
            Ok(_) => count_instructions(instructions, || tracker.update(self.target, self.point)),
            Err(error) => Err(error),
        };
        self.publish(result);
    }

    #[inline(never)]
    fn publish(&mut self, mut result: Result<lbsda_protocol::Update, Error>) {
        let instructions = core::mem::take(&mut self.accumulator.instructions);
        let alarm = match &mut result {
            Ok(update) => {
                update.fitted.instructions = instructions;
                update.fidelity.is_some_and(|fidelity| fidelity.high < self.alarm_below)
            }
            Err(Error::NoCounts | Error::Incomplete) => self.latest.alarm,
            // An undetermined fidelity, as with a dead detector, also raises the alarm.
            Err(_) => self.alarm_below > 0.0,
        };
        detector::set_alarm(alarm);
        let is_final = self.phase == Phase::Finishing;
        self.phase = if is_final { Phase::Finished } else { Phase::Idle };
        let update = (result != Err(Error::NoCounts)).then(|| result.map_err(Refusal::from));
        let Drained { events, dropped, micros } = self.accumulator.drained_total;
        self.latest = Tracked { events, dropped, micros, update, alarm, is_final, spare_stack: 0 };
    }
}

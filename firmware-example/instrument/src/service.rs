//! The main loop without a tracker: count events, keep a streaming estimate, and fit on request.

use estimators::{DynStream, FitTask, Model, StreamTask};
use lbsda_protocol::{Detector, Layout, Progress, Refusal, Reply, Request, Source};

use crate::events::EventAccumulator;
use crate::memory::{Arena, Memory};
use crate::port::{self, Port, WAKEUPS_PER_DRAIN};
use crate::snapshot::EstimateSnapshot;
use crate::{detector, dispatch};

/// Receives the table, and serves it until a `Reset` or a `Load`.
#[inline(never)]
pub fn run(port: &mut Port, layout: Layout, memory: &mut Memory) {
    let (mut arena, scratch, mut points) = memory.partition(&layout);
    let numbers = arena.allocate(layout.numbers() as usize, 0.0);
    if !port.receive_table(numbers) {
        return;
    }
    let (table, background) =
        numbers.split_at(layout.operator_len() as usize * layout.outcomes as usize);
    let model = Model { layout, table };
    let serve = &mut |stream: &mut dyn DynStream| {
        port.acknowledge(Ok(()));
        serve(port, (model, background), (&mut arena, scratch, &mut points), stream);
    };
    if let Err(error) = dispatch::stream(model, StreamTask { streaming: layout.streaming, serve }) {
        port.acknowledge(Err(error.into()));
    }
}

#[inline(never)]
fn serve(
    port: &mut Port,
    (model, background): (Model, &[f32]),
    (arena, scratch, [fitted, snapshot]): (&mut Arena, &mut [f32], &mut [&mut [f32]; 2]),
    stream: &mut dyn DynStream,
) {
    let fit_counts = arena.allocate(model.layout.outcomes as usize, 0.0);
    let accumulator = EventAccumulator::new(model, stream, arena);
    let mut service = Service {
        port,
        accumulator,
        snapshot: EstimateSnapshot::new(snapshot),
        is_balanced: false,
    };
    let mut wakeup_count = 0;
    loop {
        match service.handle_request(Some(fitted)) {
            PollResult::Exit => return,
            PollResult::Handled => {}
            PollResult::Idle => {
                port::sleep();
                wakeup_count = (wakeup_count + 1) % WAKEUPS_PER_DRAIN;
                if wakeup_count == 0 {
                    service.accumulator.drain_detector();
                }
            }
            PollResult::Fit { gap, start } => {
                let ready = service.prepare_fit(start, fitted, fit_counts);
                service.port.acknowledge(ready.clone());
                if ready.is_err() {
                    continue;
                }
                let is_balanced = service.is_balanced;
                let on_step = &mut || service.between_steps();
                let is_warm_start = start.is_some();
                let fitting = FitTask {
                    counts: fit_counts,
                    background,
                    is_balanced,
                    scratch,
                    gap,
                    point: fitted,
                    is_warm_start,
                    on_step,
                };
                service.accumulator.progress.fitted =
                    Some(dispatch::fit(model, fitting).map_err(Refusal::from));
                service.accumulator.progress.fitting = false;
            }
        }
    }
}

struct Service<'a, 'b> {
    port: &'a mut Port,
    accumulator: EventAccumulator<'b>,
    snapshot: EstimateSnapshot<'a>,
    is_balanced: bool,
}

/// The result of polling the port. The caller must still acknowledge a `Fit`.
enum PollResult {
    Idle,
    Handled,
    Fit { gap: f32, start: Option<Source> },
    Exit,
}

impl Service<'_, '_> {
    /// Handles a request, if there is one. `fitted` is the last fit's point, or `None` during a fit.
    #[inline(never)]
    fn handle_request(&mut self, fitted: Option<&[f32]>) -> PollResult {
        let Some(request) = self.port.poll() else { return PollResult::Idle };
        let done = |()| Reply::Done;
        let reply = match request {
            Request::Reset | Request::Load(_) => {
                self.port.defer(request);
                return PollResult::Exit;
            }
            Request::Fit { gap, start } => return PollResult::Fit { gap, start },
            Request::Counts { first, counts } => {
                self.accumulator.add_counts(first as usize, &counts).map(done)
            }
            Request::Events(events) => {
                self.accumulator.add_events(&events).map(done).map_err(Refusal::from)
            }
            Request::Detect(detector) => self.start_detector(detector).map(done),
            Request::Balanced => {
                self.is_balanced = true;
                Ok(Reply::Done)
            }
            Request::Progress => Ok(Reply::Progress(self.get_progress())),
            Request::Estimate(source) => self.take_snapshot(source, fitted).map(done),
            Request::Read(first) => self.snapshot.read(first as usize),
            _ => Err(Refusal::NotReady),
        };
        self.port.send_reply(&reply.unwrap_or_else(Reply::Refused));
        PollResult::Handled
    }

    /// Services the detector and the port between the steps of a fit. Returns false to cancel the fit.
    fn between_steps(&mut self) -> bool {
        self.accumulator.drain_detector();
        match self.handle_request(None) {
            PollResult::Exit => return false,
            PollResult::Fit { .. } => self.port.acknowledge(Err(Refusal::Busy)),
            PollResult::Idle | PollResult::Handled => {}
        }
        true
    }

    /// Copies the totals to `fit_counts`, and the start to `point`.
    fn prepare_fit(
        &mut self,
        start: Option<Source>,
        point: &mut [f32],
        fit_counts: &mut [f32],
    ) -> Result<(), Refusal> {
        self.flush_events();
        match start {
            Some(Source::Stream) => self.accumulator.estimate(point)?,
            Some(Source::Fit) if !self.has_fit() => return Err(Refusal::NotReady),
            _ => {}
        }
        fit_counts
            .iter_mut()
            .zip(&*self.accumulator.totals)
            .for_each(|(count, &total)| *count = total as f32);
        (self.accumulator.progress.fitting, self.accumulator.progress.fitted) = (true, None);
        Ok(())
    }

    fn flush_events(&mut self) {
        self.accumulator.drain_detector();
        self.accumulator.flush();
    }

    fn has_fit(&self) -> bool {
        matches!(self.accumulator.progress.fitted, Some(Ok(_)))
    }

    fn get_progress(&mut self) -> Progress {
        self.flush_events();
        Progress { spare_stack: crate::measure_spare_stack(), ..self.accumulator.progress.clone() }
    }

    fn start_detector(&mut self, source: Detector) -> Result<(), Refusal> {
        if self.accumulator.totals.len() > detector::OUTCOMES {
            return Err(Refusal::TooLarge);
        }
        self.accumulator.detector.start(source, self.accumulator.totals)?;
        if source != Detector::Pins {
            self.accumulator.restart();
        }
        Ok(())
    }

    fn take_snapshot(&mut self, source: Source, fitted: Option<&[f32]>) -> Result<(), Refusal> {
        self.snapshot.is_set = false;
        match (source, fitted) {
            (Source::Stream, _) => self.accumulator.estimate(self.snapshot.point)?,
            (Source::Fit, Some(point)) if self.has_fit() => self.snapshot.set(Some(point)),
            (Source::Fit, _) => return Err(Refusal::NotReady),
        }
        self.snapshot.is_set = true;
        Ok(())
    }
}

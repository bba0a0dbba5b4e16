//! The entry point for a table of events, stored or streamed.

use super::{Streaming, analyse, check_event_count};
use crate::analysis::state::{Analysis, AnalysisOptions};
use crate::error::{Context, Message, Result, ensure};
use crate::formats::homodyne::EventReader;
use crate::model::homodyne::HomodyneDetector;

/// Events between progress reports.
const EVENTS_PER_REPORT: u64 = 4096;

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub detector: HomodyneDetector,
    /// Count the events in fine bins, and fit those: any number of events in constant memory.
    pub stream: bool,
    /// Also analyse the stream at this interval of events.
    pub every: Option<u64>,
}

/// Passes each analysis to `emit`. The last is that of all events.
pub fn analyse_table(
    name: &str,
    table: EventReader,
    options: Options,
    analysis_options: &AnalysisOptions,
    mut emit: impl FnMut(Analysis) -> Result<()>,
) -> Result<()> {
    options.check(analysis_options)?;
    let Options { detector, stream, every } = options;
    let (notes, file_name) = (table.notes().to_vec(), || name.to_owned());
    let mut finish = |analysis: Result<Analysis>, warnings: Vec<Message>| {
        let mut analysis = analysis.with_context(file_name)?.with_notes(notes.clone());
        analysis.solution.warnings.extend(warnings);
        emit(analysis)
    };
    let mut streaming = stream.then(|| Streaming::new(detector)).transpose()?;
    let (mut stored, mut event_count) = (Vec::new(), 0u64);
    let is_due = |event_count: u64| {
        event_count > 0 && every.is_some_and(|every| event_count.is_multiple_of(every))
    };
    let task = analysis_options.settings.observer.task("events", None);
    let warnings = table.for_each(|event| {
        event_count += 1;
        if event_count.is_multiple_of(EVENTS_PER_REPORT) {
            task.advance(EVENTS_PER_REPORT)?;
        }
        let Some(streaming) = &mut streaming else {
            stored.push(event);
            return check_event_count(stored.len(), detector).with_context(file_name);
        };
        streaming.push(event)?;
        if is_due(event_count) {
            finish(streaming.analyse(name, analysis_options), Vec::new())
        } else {
            Ok(())
        }
    })?;
    drop(task);
    match &mut streaming {
        Some(_) if is_due(event_count) && warnings.is_empty() => {}
        Some(streaming) => finish(streaming.analyse(name, analysis_options), warnings)?,
        None => finish(analyse(name, &stored, detector, analysis_options), warnings)?,
    }
    Ok(())
}

impl Options {
    fn check(&self, analysis_options: &AnalysisOptions) -> Result<()> {
        ensure!(self.every.is_none() || self.stream, "{OPT_EVERY} needs {OPT_STREAM}");
        ensure!(self.every != Some(0), "{OPT_EVERY} must be above 0");
        let is_default = !analysis_options.settings.is_single_precision()
            && analysis_options.errors.flatten().is_none();
        ensure!(
            is_default || !self.stream,
            "{OPT_STREAM} takes no {OPT_RESAMPLES}, {OPT_DEVICE} or {OPT_PRECISION}"
        );
        Ok(())
    }
}

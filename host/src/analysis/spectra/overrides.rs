//! Applies the user's measurement times and value kinds, and converts rates to counts.

use std::path::Path;

use lbsda_core::poisson::live_time;

use crate::error::{Context, Message, OptionId, Result, bail, ensure, message};
use crate::model::spectra::{Spectrum, ValueKind};

/// A value for the spectra whose path ends in `file` or has it as its stem. Without a `file`, it is
/// for the sample.
#[derive(Clone, Debug)]
pub struct PerFile<T> {
    pub file: Option<String>,
    pub value: T,
}

/// Overrides for what the files state. Times are in seconds.
#[derive(Clone, Debug, Default)]
pub struct SpectrumOverrides {
    pub live_times: Vec<PerFile<f64>>,
    pub real_times: Vec<PerFile<f64>>,
    /// The non-paralysable dead time per count.
    pub dead_time: Option<f64>,
    pub values: Vec<PerFile<ValueKind>>,
}

impl SpectrumOverrides {
    pub(super) fn has_time_for(&self, spectrum: &Spectrum, is_sample: bool) -> bool {
        self.live_times.iter().chain(&self.real_times).any(|time| time.matches(spectrum, is_sample))
    }

    /// Afterwards each of the `spectra` holds counts or a shape. The first is the sample.
    pub(super) fn apply(
        &self,
        spectra: &mut [&mut Spectrum],
        warnings: &mut Vec<Message>,
    ) -> Result<()> {
        for time in &self.real_times {
            let seconds = Some(Spectrum::check_seconds(time.value)?);
            time.update(OptionId::RealTime, spectra, |it| {
                (it.live_time, it.real_time) = (None, seconds)
            })?;
        }
        for time in &self.live_times {
            let seconds = Some(Spectrum::check_seconds(time.value)?);
            time.update(OptionId::LiveTime, spectra, |it| {
                (it.live_time, it.real_time) = (seconds, None)
            })?;
        }
        for kind in &self.values {
            kind.update(OptionId::Values, spectra, |it| it.value_kind = Some(kind.value))?;
        }
        for (index, spectrum) in spectra.iter_mut().enumerate() {
            resolve_value_kind(spectrum, index == 0, warnings)?;
        }
        if let Some(dead_time) = self.dead_time {
            ensure!(
                (0.0..=1.0).contains(&dead_time),
                "{OPT_DEAD_TIME} is {dead_time}; expected 0 to 1 s"
            );
            let mut counted = spectra.iter_mut().filter(|spectrum| spectrum.is_counts());
            counted.try_for_each(|spectrum| apply_dead_time(dead_time, spectrum, warnings))?;
        }
        let timed = spectra.iter().find(|it| it.seconds().is_some());
        // A shape without a time is the expected counts in the sample, and needs no scaling.
        let untimed = spectra.iter().find(|it| it.seconds().is_none() && it.is_counts());
        match (timed, untimed) {
            (Some(timed), Some(Spectrum { source, .. })) => bail!(
                "{} has a live time, but {source} has none: add {OPT_LIVE_TIME} {source}=SECONDS",
                timed.source
            ),
            (None, _) if spectra.len() > 1 => warnings.push(message!(
                "no live times are given, so all are assumed equal; \
                 {OPT_LIVE_TIME} FILE=SECONDS sets them"
            )),
            _ => {}
        }
        Ok(())
    }
}

impl<T> PerFile<T> {
    fn matches(&self, spectrum: &Spectrum, is_sample: bool) -> bool {
        let path = Path::new(&spectrum.source);
        self.file.as_deref().map_or(is_sample, |file| {
            path.ends_with(file) || path.file_stem().is_some_and(|stem| stem == file)
        })
    }

    /// Calls `set` on each matching spectrum. The first of `spectra` is the sample.
    fn update(
        &self,
        option: OptionId,
        spectra: &mut [&mut Spectrum],
        set: impl Fn(&mut Spectrum),
    ) -> Result<()> {
        let matching =
            spectra.iter_mut().enumerate().filter(|(index, it)| self.matches(it, *index == 0));
        let match_count = matching.map(|(_, spectrum)| set(spectrum)).count();
        let file = self.file.as_deref().unwrap_or_default();
        ensure!(match_count > 0, "{option} names {file}, which is not one of the spectra");
        Ok(())
    }
}

/// Integers of unstated kind are counts. The noise of other values is unknown, so a sample gets no
/// standard errors and a component is rejected.
fn resolve_value_kind(
    spectrum: &mut Spectrum,
    is_sample: bool,
    warnings: &mut Vec<Message>,
) -> Result<()> {
    let source = &spectrum.source;
    let cause = match spectrum.value_kind {
        Some(ValueKind::Rates) => return convert_rates(spectrum),
        Some(ValueKind::Counts) => return Ok(()),
        Some(ValueKind::Shape) if !is_sample => return Ok(()),
        Some(ValueKind::Shape) => "is a shape",
        Some(ValueKind::Arbitrary) => "is in arbitrary units",
        None if spectrum.counts.iter().all(|count| count.fract() == 0.0) => return Ok(()),
        None => "has non-integer values",
    };
    ensure!(
        is_sample,
        "{source} {cause}, so its noise is unknown: add {OPT_VALUES} {source}=counts for rebinned \
         counts, {OPT_VALUES} {source}=shape for a computed curve, or {OPT_VALUES} {source}=rates \
         with {OPT_LIVE_TIME} {source}=SECONDS"
    );
    warnings.push(message!(
        "{source} {cause}, so no errors or decisions are computed. Give the raw counts, or add \
         {OPT_VALUES} counts for rebinned counts, or {OPT_VALUES} rates with {OPT_LIVE_TIME}"
    ));
    spectrum.value_kind = Some(ValueKind::Shape);
    Ok(())
}

fn convert_rates(spectrum: &mut Spectrum) -> Result<()> {
    let source = &spectrum.source;
    let seconds = spectrum.seconds().with_context(|| {
        message!(
            "{source} holds rates, whose errors depend on the live time: \
             add {OPT_LIVE_TIME} {source}=SECONDS"
        )
    })?;
    spectrum.counts.iter_mut().for_each(|rate| *rate *= seconds);
    // Rates that were saved with enough digits give the original integer counts.
    if spectrum.counts.iter().all(|count| (count - count.round()).abs() < 0.1) {
        spectrum.counts.iter_mut().for_each(|count| *count = count.round());
    }
    spectrum.value_kind = Some(ValueKind::Counts);
    spectrum.validate().context(spectrum.source.clone())
}

fn apply_dead_time(
    dead_time: f64,
    spectrum: &mut Spectrum,
    warnings: &mut Vec<Message>,
) -> Result<()> {
    let (source, counts) = (&spectrum.source, spectrum.total_counts());
    // A live time equal to the real time was not measured.
    if spectrum.live_time.is_some() && spectrum.live_time != spectrum.real_time {
        warnings
            .push(message!("{source} has a live time, so {OPT_DEAD_TIME} is not applied to it"));
        return Ok(());
    }
    let real_time = spectrum.real_time.with_context(|| {
        message!("{OPT_DEAD_TIME} needs the time of {source}: add {OPT_REAL_TIME} {source}=SECONDS")
    })?;
    spectrum.live_time = Some(live_time(real_time, counts, dead_time).with_context(|| {
        format!("{source}: {counts} counts × {dead_time} s of dead time exceed the real time of {real_time} s")
    })?);
    Ok(())
}

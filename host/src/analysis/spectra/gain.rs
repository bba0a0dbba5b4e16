//! Estimates the gain and the offset of the sample relative to its components.

use std::ops::{Range, RangeInclusive};

use super::bins::MinBinWidth;
use super::model::{Analysis, Model};
use super::setup::{Setup, Shift};
use crate::error::{Message, Result, message};

/// The first scan covers gains of 1 ± `GAIN_RANGE`, in `GAIN_STEPS` steps each way. More steps cost
/// more fits, and fewer need coarser bins.
const GAIN_RANGE: f64 = 0.1;
const GAIN_STEPS: i32 = 10;
/// The first scan covers offsets up to this fraction of all channels, and at least `MIN_OFFSET_RANGE`.
const OFFSET_RANGE_FRACTION: f64 = 0.01;
const MIN_OFFSET_RANGE: f64 = 4.0;
const OFFSET_STEPS: i32 = 4;
/// The limit on moves to a better neighbour at each step size.
const MAX_MOVES: i32 = 3;
/// The limit on Gauss-Newton steps, and the step size in standard errors at which they stop.
const MAX_NEWTON_STEPS: usize = 6;
const STEP_TOLERANCE: f64 = 0.2;
/// The shift counts as determined if its deviance is this far below the median over the scan. Noise
/// alone gives about 15, as the largest of some hundred noise peaks.
const MIN_DEVIANCE_CONTRAST: f64 = 40.0;
/// If the shift is not determined, the search gives an absent component about this many independent
/// trials to match a noise peak. The false-alarm probability is then divided by it.
pub(super) const TRIALS_FACTOR: f64 = 20.0;
/// The finite-difference step for measured components grows until its χ² is this many times that of
/// their noise. A shorter step differentiates the noise, and a longer one blurs peaks.
const MIN_SIGNAL_TO_NOISE: f64 = 5.0;

/// The sample's peaks are at `gain` × their nominal position + `offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GainEstimate {
    pub gain: f64,
    pub gain_sigma: f64,
    /// In the unit of the sample's calibration, or in channels if it has none.
    pub offset: f64,
    pub offset_sigma: f64,
}

pub(super) struct GainSearch<'a> {
    setup: &'a Setup,
    window: Option<&'a RangeInclusive<usize>>,
    /// The mean width of a channel, and the largest offset of the first scan, in the axis' unit.
    channel_width: f64,
    offset_range: f64,
    pub best_shift: Shift,
    /// True if the best shift has a significantly lower deviance than most others.
    pub is_determined: bool,
}

impl<'a> GainSearch<'a> {
    /// Runs a grid scan, a pattern search with halving steps, and then Gauss-Newton steps.
    pub fn run(setup: &'a Setup, window: Option<&'a RangeInclusive<usize>>) -> Result<Self> {
        let (channels, channel_width) =
            (setup.sample.counts.len() as f64, setup.compute_channel_width()?);
        let radius =
            (OFFSET_RANGE_FRACTION * channels).max(MIN_OFFSET_RANGE).min(GAIN_RANGE * channels);
        let offset_range = radius * channel_width;
        let mut search = Self {
            setup,
            window,
            channel_width,
            offset_range,
            best_shift: Shift::NONE,
            is_determined: false,
        };
        let mut step = [GAIN_RANGE / f64::from(GAIN_STEPS), offset_range / f64::from(OFFSET_STEPS)];
        let bins = search.select_bins(step, [GAIN_STEPS, OFFSET_STEPS])?;
        search.is_determined =
            search.scan_grid(&bins, step, [GAIN_STEPS, OFFSET_STEPS]) > MIN_DEVIANCE_CONTRAST;
        while step[0] * channels > 0.5 {
            step = step.map(|step| step / 2.0);
            let bins = search.select_bins(step, [MAX_MOVES; 2])?;
            for _ in 0..MAX_MOVES {
                let previous = search.best_shift;
                search.scan_grid(&bins, step, [1, 1]);
                if search.best_shift == previous {
                    break;
                }
            }
        }
        search.refine_shift()?;
        Ok(search)
    }

    fn offset_best_shift(&self, [gain, offset]: [f64; 2]) -> Shift {
        Shift { gain: self.best_shift.gain + gain, offset: self.best_shift.offset + offset }
    }

    /// Returns bins for every shift within `radius` steps, because likelihoods are comparable only
    /// on the same bins. They are wider than a step, so that the scan cannot miss a peak.
    fn select_bins(&self, step: [f64; 2], radius: [i32; 2]) -> Result<Vec<Range<usize>>> {
        let mut aligned = self.setup.align_columns(Some(self.best_shift))?;
        for sign in [-1.0, 1.0] {
            let corner =
                self.offset_best_shift([0, 1].map(|i| sign * step[i] * f64::from(radius[i])));
            let other = self.setup.align_columns(Some(corner))?.covered;
            let start = aligned.covered.start.max(other.start);
            aligned.covered = start..aligned.covered.end.min(other.end).max(start);
        }
        let channels = self.setup.select_channels(&aligned, self.window, &mut Vec::new())?;
        let width = MinBinWidth { relative: 2.0 * step[0], channels: step[1] / self.channel_width };
        Ok(Model::with_merged_bins(self.setup, &aligned, channels, width)?.bins)
    }

    /// Moves to the best shift of a grid. Returns the deviance by which it is below the median.
    fn scan_grid(&mut self, bins: &[Range<usize>], step: [f64; 2], radius: [i32; 2]) -> f64 {
        let loss = |shift: Shift| -> Result<f64> {
            let model = Model::from_bins(
                self.setup,
                &self.setup.align_columns(Some(shift))?,
                bins.to_vec(),
            )?;
            model.compute_plain_deviance()
        };
        let mut grid = Vec::new();
        for i in -radius[0]..=radius[0] {
            for j in -radius[1]..=radius[1] {
                let shift =
                    self.offset_best_shift([f64::from(i) * step[0], f64::from(j) * step[1]]);
                // A shift that leaves counts unexplained has infinite loss. The distance term breaks
                // ties in favour of the nearest shift.
                let distance = 1e-3 * f64::from(i * i + j * j);
                grid.push((loss(shift).unwrap_or(f64::INFINITY) + distance, shift));
            }
        }
        grid.sort_by(|a, b| a.0.total_cmp(&b.0));
        if grid[0].0.is_finite() {
            self.best_shift = grid[0].1;
        }
        grid[grid.len() / 2].0 - grid[0].0
    }

    fn refine_shift(&mut self) -> Result<()> {
        for _ in 0..MAX_NEWTON_STEPS {
            let model =
                Model::new(self.setup, self.window, Some(self.best_shift), &mut Vec::new())?;
            let fractions = model.solve_plain_fit()?;
            let model = self.add_derivatives(&model, &fractions)?;
            let mixture = model.build_mixture()?;
            // Assume a good fit: errors inflated for a misfit would end the steps that remove it.
            let analysis = model.analyse_fit(&mixture, &fractions, |_| false)?;
            let GainEstimate { gain, gain_sigma, offset, offset_sigma } =
                self.get_estimate(&analysis);
            let (gain_step, offset_step) =
                (gain - self.best_shift.gain, offset - self.best_shift.offset);
            if gain_step.abs() < STEP_TOLERANCE * gain_sigma
                && offset_step.abs() < STEP_TOLERANCE * offset_sigma
            {
                break;
            }
            // The linearisation holds only nearby, so a step is limited to one cell of the first
            // scan.
            let length = (gain_step.abs() / GAIN_RANGE * f64::from(GAIN_STEPS))
                .max(offset_step.abs() / self.offset_range * f64::from(OFFSET_STEPS));
            self.best_shift = self
                .offset_best_shift([gain_step, offset_step].map(|delta| delta / length.max(1.0)));
        }
        Ok(())
    }

    /// The prior standard deviations of the gain and the offset.
    fn prior_sigmas(&self) -> [f64; 2] {
        [GAIN_RANGE, 2.0 * self.offset_range]
    }

    /// Returns `model`, which is at the best shift, with the derivatives of its prediction by the gain and
    /// by the offset as its last two columns.
    pub fn add_derivatives<'m>(&self, model: &Model<'m>, fractions: &[f64]) -> Result<Model<'m>> {
        let mixture = model.build_mixture()?;
        let analysis = model.analyse_fit(&mixture, fractions, |analysis| analysis.is_poor_fit())?;
        let residuals: Vec<_> = analysis.residuals().collect();
        let noise: f64 =
            residuals.iter().map(|bin| (1.0 - bin.expected / bin.variance).max(0.0)).sum();
        let derivative = |parameter: usize, mut step: f64| -> Result<Vec<f64>> {
            let prior = self.prior_sigmas()[parameter];
            loop {
                let predict = |delta: f64| -> Result<_> {
                    let shift = self.offset_best_shift(
                        [0, 1].map(|i| if i == parameter { delta } else { 0.0 }),
                    );
                    model.predict_counts(
                        &self.setup.align_columns(Some(shift))?,
                        analysis.amplitudes(),
                    )
                };
                let change = |(up, down): (Option<f64>, Option<f64>)| Some(up? - down?);
                let pairs = predict(step)?.into_iter().zip(predict(-step)?);
                let changes: Vec<_> = pairs.map(|pair| change(pair).unwrap_or(0.0)).collect();
                let terms = changes.iter().zip(&residuals);
                let distance: f64 =
                    terms.map(|(delta, bin)| delta * delta / bin.variance.max(1.0)).sum();
                if distance >= MIN_SIGNAL_TO_NOISE * 2.0 * noise || 8.0 * step > prior {
                    return Ok(changes.iter().map(|delta| delta * prior / (2.0 * step)).collect());
                }
                step *= std::f64::consts::SQRT_2;
            }
        };
        let channels = self.setup.sample.counts.len() as f64;
        let steps = [(0.25 / channels).min(0.01), 0.2 * self.channel_width];
        Ok(model.with_nuisances(&[derivative(0, steps[0])?, derivative(1, steps[1])?]))
    }

    /// Reads the estimate from the `analysis` of a model [with derivatives](Self::with_derivatives).
    pub fn get_estimate(&self, analysis: &Analysis) -> GainEstimate {
        let (first, prior_sigmas) = (self.setup.columns.len(), self.prior_sigmas());
        let Shift { gain, offset } = self
            .offset_best_shift([0, 1].map(|i| prior_sigmas[i] * analysis.amplitudes()[first + i]));
        let [gain_sigma, offset_sigma] =
            [0, 1].map(|i| prior_sigmas[i] * analysis.sigma(first + i));
        GainEstimate { gain, gain_sigma, offset, offset_sigma }
    }

    pub fn warning(&self) -> Option<Message> {
        let Shift { gain, offset } = self.best_shift;
        let is_out_of_range =
            (gain - 1.0).abs() > GAIN_RANGE || offset.abs() > 2.0 * self.offset_range;
        (is_out_of_range && self.is_determined).then(|| {
            message!(
                "the gain {gain:.3} with the offset {offset:.2} is at the limit of the search range: \
                 recalibrate the spectrum"
            )
        })
    }
}

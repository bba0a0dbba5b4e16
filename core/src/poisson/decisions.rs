//! Errors, decisions and limits for all components, in steps of bounded cost.

use super::detection::DetectionTest;
use super::fisher::FisherInformationPass;
use super::optimum::Optimum;
use super::refit::NewtonRefit;
use super::{Criteria, Decision, Finding, Mixture};
use crate::linalg::slices::{at, set_at};
use crate::{Count, Error, Real, Shape};

/// A start within this many nats of the maximum is corrected on the quadratic model, without a
/// refit. That saves two passes, and errs by a few hundredths of a standard error. The value is
/// just above a certified fit's default gap of 0.1.
const MAX_MODEL_CORRECTION: f64 = 0.15;

/// Decides which components are present in a spectrum, in resumable steps.
///
/// ```
/// use lbsda_core::domain::Const;
/// use lbsda_core::poisson::{Criteria, Decision, Decisions, Mixture};
///
/// let response = [[0.7, 0.1], [0.2, 0.2], [0.1, 0.7]];
/// let mixture = Mixture::new(Const::<2>, response.as_flattened(), &[700u32, 196, 104])?;
/// // The amplitudes of a fit are the best start, but approximate ones work.
/// let mut decisions = Decisions::<f32, _, _>::new(mixture, &[900.0, 100.0], Criteria::default())?;
/// while !decisions.advance(4)? {
///     // Other work goes here.
/// }
/// let [strong, absent] = [0, 1].map(|k| decisions.finding(k).unwrap());
/// assert_eq!(strong.decision, Decision::Detected);
/// assert!((strong.amplitude - 1000.0).abs() < strong.sigma);
/// assert_eq!(absent.decision, Decision::NotDetected);
/// assert!(absent.upper_limit.unwrap() < 40.0);
/// assert_eq!(decisions.is_poor_fit(), Some(false));
/// # Ok::<(), lbsda_core::Error>(())
/// ```
pub struct Decisions<'a, T: Real, S: Shape, C> {
    mixture: Mixture<'a, T, S, C>,
    criteria: Criteria<T>,
    optimum: Optimum<T, S>,
    stage: Stage<T, S>,
    /// Whether the fit was poor before the switch to [`Mixture::with_exact_templates`], whose deviance
    /// is not a valid test statistic.
    was_poor_fit: bool,
    findings: FindingTable<T, S>,
}

enum Stage<T: Real, S: Shape> {
    Information {
        pass: FisherInformationPass<T, S>,
        is_refitted: bool,
    },
    Refit(NewtonRefit<T, S>),
    /// The next step starts the test of the first source at or after this index.
    NextSource(usize),
    Detection(usize, DetectionTest<T, S>),
    Done,
    Failed(Error),
}

impl<'a, T: Real, S: Shape, C: Count> Decisions<'a, T, S, C> {
    /// Starts from estimated `amplitudes`, which need not be optimal. Those of known components are 1.
    pub fn new(
        mixture: Mixture<'a, T, S, C>,
        amplitudes: &[T],
        criteria: Criteria<T>,
    ) -> Result<Self, Error> {
        let mut optimum = Optimum::empty(mixture.shape);
        let pass = FisherInformationPass::new(
            &mixture,
            mixture.validate_amplitudes(amplitudes)?,
            &mut optimum,
        );
        let (stage, findings) =
            (Stage::Information { pass, is_refitted: false }, FindingTable::new(mixture.shape));
        Ok(Self { mixture, criteria, optimum, stage, was_poor_fit: false, findings })
    }

    /// Takes up to `steps` steps, and returns whether the findings are ready. They do not depend
    /// on how the steps are divided among calls.
    ///
    /// A step reads at most 32 channels, and solves at most two small linear systems. Returns
    /// [`Error::ZeroProbability`] if a channel has counts but the start predicts none.
    pub fn advance(&mut self, steps: u32) -> Result<bool, Error> {
        for _ in 0..steps {
            if matches!(self.stage, Stage::Done | Stage::Failed(_)) {
                break;
            }
            self.step();
        }
        match self.stage {
            Stage::Failed(error) => Err(error),
            _ => Ok(matches!(self.stage, Stage::Done)),
        }
    }

    /// The finding on component `k`. It is `None` until [`Self::advance`] has returned true, and
    /// for a component that is known or adds no counts.
    pub fn finding(&self, k: usize) -> Option<Finding<T>> {
        (matches!(self.stage, Stage::Done) && self.mixture.is_source(k))
            .then(|| self.findings.get(k, at(&self.optimum.point.amplitudes, k)))
    }

    /// Whether the deviance test rejects the model, once the findings are ready. A correct model is
    /// rejected about once in 1,000 spectra. The findings already include the misfit.
    pub fn is_poor_fit(&self) -> Option<bool> {
        matches!(self.stage, Stage::Done).then_some(self.optimum.is_poor_fit)
    }

    fn step(&mut self) {
        let Self { mixture, optimum, stage, .. } = self;
        match stage {
            Stage::Information { pass, is_refitted } => match pass.step(mixture, optimum) {
                Ok(false) => {}
                Ok(true) => {
                    let model_minimum = optimum.finalize(mixture);
                    let is_near =
                        optimum.point.value - model_minimum.value < T::of(MAX_MODEL_CORRECTION);
                    optimum.is_poor_fit |= self.was_poor_fit;
                    if !(*is_refitted || is_near && optimum.is_regular) {
                        let start = optimum.point.amplitudes.clone();
                        *stage = Stage::Refit(NewtonRefit::unconstrained(mixture, start));
                    } else if let (true, Some((exact_mixture, start))) =
                        (optimum.is_poor_fit, mixture.with_exact_templates())
                    {
                        (*mixture, self.was_poor_fit) = (exact_mixture, true);
                        *stage = Stage::Refit(NewtonRefit::unconstrained(mixture, start));
                    } else {
                        if !*is_refitted {
                            optimum.point = model_minimum;
                        }
                        *stage = Stage::NextSource(0);
                    }
                }
                Err(error) => *stage = Stage::Failed(error),
            },
            Stage::Refit(refit) => {
                if refit.step(mixture, &[]) {
                    let pass =
                        FisherInformationPass::new(mixture, refit.best.amplitudes.clone(), optimum);
                    *stage = Stage::Information { pass, is_refitted: true };
                }
            }
            &mut Stage::NextSource(first) => {
                *stage = match (first..mixture.shape.dim()).find(|&k| mixture.is_source(k)) {
                    Some(k) => Stage::Detection(
                        k,
                        DetectionTest::new(mixture, optimum, (k, self.criteria), true),
                    ),
                    None => Stage::Done,
                };
            }
            Stage::Detection(k, test) => {
                if let Some(finding) = test.step(mixture, optimum) {
                    self.findings.set_at(*k, finding);
                    *stage = Stage::NextSource(k.saturating_add(1));
                }
            }
            Stage::Done | Stage::Failed(_) => {}
        }
    }
}

/// The findings as a struct of arrays, because a `Shape` stores only numbers.
struct FindingTable<T: Real, S: Shape> {
    sigmas: S::Vector<T>,
    significances: S::Vector<T>,
    /// 0 for a component that is detected.
    limits: S::Vector<T>,
    /// 1 or 0.
    are_undecided: S::Vector<T>,
}

impl<T: Real, S: Shape> FindingTable<T, S> {
    fn new(shape: S) -> Self {
        let [sigmas, significances, limits, are_undecided] = [(); 4].map(|()| shape.vector());
        Self { sigmas, significances, limits, are_undecided }
    }

    fn set_at(&mut self, k: usize, finding: Finding<T>) {
        set_at(&mut self.sigmas, k, finding.sigma);
        set_at(&mut self.significances, k, finding.significance);
        set_at(&mut self.limits, k, finding.upper_limit.unwrap_or(T::ZERO));
        let is_undecided = finding.decision == Decision::Undecided;
        set_at(&mut self.are_undecided, k, if is_undecided { T::ONE } else { T::ZERO });
    }

    fn get(&self, k: usize, amplitude: T) -> Finding<T> {
        let upper_limit = Some(at(&self.limits, k)).filter(|&limit| limit != T::ZERO);
        let decision = match upper_limit {
            None => Decision::Detected,
            Some(_) if at(&self.are_undecided, k).is_positive() => Decision::Undecided,
            Some(_) => Decision::NotDetected,
        };
        let (sigma, significance) = (at(&self.sigmas, k), at(&self.significances, k));
        Finding { decision, amplitude, sigma, significance, upper_limit }
    }
}

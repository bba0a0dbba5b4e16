//! Solves a problem with its operators as given, by any of the three methods.

use std::str::FromStr;

use crate::error::{Error, Result, bail, ensure, message};
use crate::formats::problem::ProblemFile;

use crate::solver::{self, Events, Method, Settings, Solution};

const DEFAULT_STEPS: u64 = 100_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MethodName {
    #[default]
    Certified,
    LbSda,
    Stream,
}

impl FromStr for MethodName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "certified" => Ok(Self::Certified),
            "lb-sda" => Ok(Self::LbSda),
            "stream" => Ok(Self::Stream),
            _ => bail!("expected certified, lb-sda or stream"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub method: MethodName,
    /// Events per step of LB-SDA. The default is the problem's own, or 1.
    pub batch: Option<u32>,
    /// The default is 100,000, or all of the problem's listed events.
    pub steps: Option<u64>,
    /// In events, for [`MethodName::Stream`].
    pub half_life: Option<u32>,
    pub seed: u64,
    pub settings: Settings,
}

pub struct ProblemSolution {
    pub solution: Solution,
    /// True if a streaming method ended above the requested gap.
    pub has_missed_gap: bool,
}

pub fn solve(file: ProblemFile, options: &Options) -> Result<ProblemSolution> {
    let ProblemFile { problem, indices, batch } = file;
    let settings =
        Settings { method: options.build_method(indices, batch)?, ..options.settings.clone() };
    let mut solution = solver::solve(&problem, &settings)?;
    let missed_gap =
        settings.refinement_gap.filter(|&gap| solution.status.is_none() && solution.gap > gap);
    solution.warnings.extend(missed_gap.map(|gap| {
        message!(
            "the gap is above the requested {gap} nats: only the certified method has a stopping rule"
        )
    }));
    Ok(ProblemSolution { solution, has_missed_gap: missed_gap.is_some() })
}

impl Options {
    fn build_method(&self, indices: Option<Vec<u32>>, file_batch: Option<u32>) -> Result<Method> {
        ensure!(
            self.half_life.is_none() || self.method == MethodName::Stream,
            "{OPT_HALF_LIFE} needs {OPT_METHOD} stream"
        );
        ensure!(
            self.batch != Some(0) && self.half_life != Some(0),
            "{OPT_BATCH} and {OPT_HALF_LIFE} must be above 0"
        );
        let batch = self.batch.or(file_batch).unwrap_or(1);
        let count_events = |steps: u64| steps.saturating_mul(batch.into());
        let events = match indices {
            None => Events::Drawn {
                count: count_events(self.steps.unwrap_or(DEFAULT_STEPS)),
                seed: self.seed,
            },
            Some(mut indices) => {
                let (listed_count, count) =
                    (indices.len(), self.steps.map_or(indices.len() as u64, count_events));
                ensure!(
                    count <= listed_count as u64,
                    "{OPT_STEPS} requests {count} events, but the file lists {listed_count}"
                );
                indices.truncate(count as usize);
                Events::Listed(indices)
            }
        };
        Ok(match self.method {
            MethodName::Certified => {
                ensure!(
                    self.batch.is_none() && self.steps.is_none(),
                    "{OPT_BATCH} and {OPT_STEPS} need {OPT_METHOD} lb-sda or {OPT_METHOD} stream"
                );
                Method::Certified
            }
            MethodName::LbSda => Method::LbSda { batch, events },
            MethodName::Stream => Method::Stream { half_life: self.half_life.unwrap_or(0), events },
        })
    }
}

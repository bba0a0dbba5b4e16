//! The result of a solve, and its JSON form.

use lbsda_core::Status;
use lbsda_core::domain::Density;
use lbsda_core::traits::{Domain, Entry, Real};
use nalgebra::{Complex, DMatrix};
use serde_json::{Value, json};

use super::Settings;
use crate::error::{Message, message};
use crate::linalg::Dyn;
use crate::linalg::folded::unfold;
use crate::model::problem::DomainKind;

/// A point of a domain.
#[derive(Clone, Debug, PartialEq)]
pub enum Estimate {
    Vector(Vec<f64>),
    Symmetric(DMatrix<f64>),
    Hermitian(DMatrix<Complex<f64>>),
}

impl Estimate {
    /// From core's flat form.
    pub fn from_point<D: Domain>(_: D, point: &[D::Real]) -> Self {
        let matrices =
            if D::Entry::COMPLEX { DomainKind::Hermitian } else { DomainKind::Symmetric };
        Self::from_flat(if D::DIAGONAL { DomainKind::Simplex } else { matrices }, point)
    }

    pub fn from_flat<T: Real>(domain: DomainKind, point: &[T]) -> Self {
        let (d, point) =
            (point.len().isqrt(), point.iter().map(|entry| entry.to_f64()).collect::<Vec<_>>());
        match domain {
            DomainKind::Simplex => Self::Vector(point),
            DomainKind::Symmetric => Self::Symmetric(DMatrix::from_iterator(
                d,
                d,
                Density::<f64, _>::new(Dyn(d)).entries(&point),
            )),
            DomainKind::Hermitian => Self::Hermitian(unfold(&point)),
        }
    }

    /// In core's flat form.
    pub fn to_point<D: Domain>(&self, domain: D) -> Result<D::Point, lbsda_core::Error> {
        let entry = |re: f64, im: f64| D::Entry::from_parts(D::Real::of(re), D::Real::of(im));
        let entries: Vec<_> = match self {
            Self::Vector(vector) => vector.iter().map(|&value| entry(value, 0.0)).collect(),
            Self::Symmetric(matrix) => matrix.iter().map(|&value| entry(value, 0.0)).collect(),
            Self::Hermitian(matrix) => {
                matrix.iter().map(|value| entry(value.re, value.im)).collect()
            }
        };
        domain.read(&entries)
    }

    /// The weights of a problem on the simplex. Panics for a matrix.
    pub fn vector(&self) -> &[f64] {
        match self {
            Self::Vector(vector) => vector,
            _ => panic!("the estimate is a matrix"),
        }
    }

    /// As a complex matrix; a vector becomes the diagonal.
    pub fn matrix(&self) -> DMatrix<Complex<f64>> {
        match self {
            Self::Vector(vector) => {
                DMatrix::from_diagonal(&vector.iter().map(Complex::from).collect::<Vec<_>>().into())
            }
            Self::Symmetric(matrix) => matrix.map(Complex::from),
            Self::Hermitian(matrix) => matrix.clone(),
        }
    }

    pub fn to_json(&self) -> Value {
        let rows = |matrix: &DMatrix<f64>| -> Vec<Vec<f64>> {
            matrix.row_iter().map(|row| row.iter().copied().collect()).collect()
        };
        match self {
            Self::Vector(vector) => json!(vector),
            Self::Symmetric(matrix) => json!(rows(matrix)),
            Self::Hermitian(matrix) => {
                json!({ "re": rows(&matrix.map(|z| z.re)), "im": rows(&matrix.map(|z| z.im)) })
            }
        }
    }
}

/// The result of every fit and stream, on this machine or on a board.
#[derive(Clone, Debug)]
pub struct Solution {
    pub estimate: Estimate,
    /// The mean loss per count.
    pub objective: f64,
    /// A proven bound on the distance to the optimum, in nats.
    pub gap: f64,
    /// `None` for a streaming method, which has no stopping gap.
    pub status: Option<Status>,
    /// The counts that the estimate accounts for: all of them, unless there is a background.
    pub signal: f64,
    /// The steps of the certified fit.
    pub iterations: u32,
    /// The time of the solve, without reading and validation.
    pub seconds: f64,
    /// The instruction count of the solve, under QEMU.
    pub instructions: Option<u64>,
    /// Analyses append their own warnings.
    pub warnings: Vec<Message>,
}

impl Solution {
    /// A solution without a certificate. The solver computes its objective and its gap afterwards.
    pub fn uncertified(estimate: Estimate) -> Self {
        Self {
            estimate,
            objective: f64::INFINITY,
            gap: f64::INFINITY,
            status: None,
            signal: 0.0,
            iterations: 0,
            seconds: 0.0,
            instructions: None,
            warnings: Vec::new(),
        }
    }

    /// Makes the status and its warning agree with the gap. Call this whenever the gap changes.
    pub fn update_status(&mut self, settings: &Settings) {
        const WARNING_PREFIX: &str = "the gap is ";
        let Some(status) = self.status else { return };
        self.warnings.retain(|warning| !warning.starts_with(WARNING_PREFIX));
        let (status, cause) = match status {
            _ if self.gap <= settings.gap => (Status::Certified, None),
            Status::IterationLimit | Status::Running => {
                (Status::IterationLimit, Some("the fit reached its limit of iterations"))
            }
            _ if settings.is_single_precision() => {
                (Status::RoundingFloor, Some("rounding in f32 allows no smaller proof; try f64"))
            }
            _ => (Status::RoundingFloor, Some("rounding allows no smaller proof")),
        };
        self.status = Some(status);
        self.warnings.extend(cause.map(|cause| {
            let (gap, requested) = (self.gap, settings.gap);
            message!("{WARNING_PREFIX}{gap:.3e} nats, above the {requested} asked for; {cause}")
        }));
    }

    pub fn is_converged(&self) -> bool {
        matches!(self.status, None | Some(Status::Certified))
    }

    pub fn status_name(&self) -> &'static str {
        self.status.map_or("completed", status_name)
    }

    /// One line on the status, the gap and the cost.
    pub fn summary(&self) -> String {
        self.format_summary("the log-likelihood")
    }

    /// [`summary`](Self::summary), with another name for the `maximised` function.
    pub fn format_summary(&self, maximised: &str) -> String {
        let gap = if (1e-3..1e5).contains(&self.gap) {
            format!("{:.4}", self.gap)
        } else {
            format!("{:.2e}", self.gap)
        };
        let cost = match self.instructions {
            Some(instructions) => format!("{instructions} instructions"),
            None => format!("{:.3} ms", self.seconds * 1e3),
        };
        let state = match self.status {
            None => "completed",
            Some(Status::Certified) => "converged",
            Some(Status::RoundingFloor) => "stopped by rounding",
            Some(_) => "stopped early",
        };
        format!("{state}: {maximised} is provably within {gap} of its maximum ({cost})")
    }

    /// The keys of every solve, followed by those of the object `extra_keys`, which may also replace them.
    pub fn to_json(&self, extra_keys: Value) -> Value {
        let mut keys = json!({
            "estimate": self.estimate.to_json(),
            "objective": self.objective,
            "gap": self.gap,
            "status": self.status_name(),
            "seconds": self.seconds,
            "warnings": self.warnings,
        });
        if let Some(instructions) = self.instructions {
            keys["instructions"] = json!(instructions);
        }
        for (key, value) in extra_keys.as_object().into_iter().flatten() {
            keys[key] = value.clone();
        }
        keys
    }
}

/// The name of a status in the output.
pub fn status_name(status: Status) -> &'static str {
    match status {
        Status::Certified => "certified",
        Status::RoundingFloor => "rounding-floor",
        Status::IterationLimit | Status::Running => "iteration-limit",
    }
}

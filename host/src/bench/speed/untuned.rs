//! Typical problems, with sizes, states and counts that depend on the seed.
//!
//! Seed 0 has round sizes. Any other scales each of them by a factor from 0.7 to 1.4.

use nalgebra::DMatrix;
use rand_core::Rng;

use crate::analysis::state::model::Model;
use crate::error::Result;
use crate::linalg::folded::{Matrix, projector};
use crate::model::experiment::{Crosstalk, Experiment};
use crate::simulate::random::{draw_ket, draw_uniform};
use crate::simulate::rows::{draw_mixture_grid, draw_smooth_response};
use crate::simulate::states::{StateSampler, draw_cat_events};

use crate::model::problem::{DomainKind, Problem};
use crate::model::target::Target;
use crate::simulate::experiment::{SimulationConfig, add_white_noise};

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// All Pauli bases, with 1,000 shots each of a state with 10% noise.
    Bases { qubits: usize, is_ghz: bool },
    /// The 1,296 kets of four qubits, as a plain list. The state is a dephased GHZ state, and there
    /// is a readout error that the kets do not allow for.
    Processor,
    /// 3d² random kets and 1e5 counts.
    Qudit(usize),
    /// 5,000 events of a cat state that has lost a fifth of its parity.
    Homodyne(usize),
    /// 1,024 channels, 200 energies and 1e7 counts. The resolution is in per cent of the range.
    Response { resolution: f64, has_continuum: bool },
    /// 10,000 observations and 100 normal components, on a grid of means or of scales.
    Mixture { is_scale_grid: bool },
}

pub enum Generated {
    Listed(Problem),
    Bases(Experiment),
}

pub fn list_kinds() -> Vec<(String, Kind)> {
    let mut kinds = Vec::new();
    for (state, is_ghz) in [("random", false), ("ghz", true)] {
        let bases = |qubits| (format!("bases-{state}-{qubits}"), Kind::Bases { qubits, is_ghz });
        kinds.extend((4..=8).map(bases));
    }
    kinds.push(("processor".into(), Kind::Processor));
    kinds.extend([9, 12].map(|dim| (format!("qudit-{dim}"), Kind::Qudit(dim))));
    kinds.extend([5, 10, 16].map(|dim| (format!("homodyne-{dim}"), Kind::Homodyne(dim))));
    let others = [
        ("response-peaks", Kind::Response { resolution: 1.0, has_continuum: false }),
        ("response-continuum", Kind::Response { resolution: 2.0, has_continuum: true }),
        ("mixture-means", Kind::Mixture { is_scale_grid: false }),
        ("mixture-scales", Kind::Mixture { is_scale_grid: true }),
    ];
    kinds.extend(others.map(|(name, kind)| (name.to_owned(), kind)));
    kinds
}

impl Kind {
    pub fn generate(self, is_round: bool, rng: &mut impl Rng) -> Result<Generated> {
        let [first, second, third] =
            [(); 3].map(|()| if is_round { 1.0 } else { 0.7 * draw_uniform(rng).exp2() });
        let scaled = |size: usize, factor: f64| (size as f64 * factor).round() as usize;
        let shots = (1000.0 * first).round();
        Ok(Generated::Listed(match self {
            Self::Bases { qubits, is_ghz } => {
                let pure = if is_ghz {
                    ghz(qubits)?
                } else {
                    projector(&draw_ket(1 << qubits, true, rng))
                };
                let config = SimulationConfig { qubits, counts: shots, crosstalk: Crosstalk::None };
                return Ok(Generated::Bases(
                    config.draw_shots(&add_white_noise(&pure, 0.1 * second), rng)?,
                ));
            }
            Self::Processor => {
                let mut state = add_white_noise(&ghz(4)?, 0.05 * second);
                [(0, 15), (15, 0)].into_iter().for_each(|corner| state[corner] *= 0.85);
                let readout_error = DMatrix::from_row_slice(2, 2, &[0.99, 0.03, 0.01, 0.97]);
                let config = SimulationConfig {
                    qubits: 4,
                    counts: shots,
                    crosstalk: Crosstalk::PerQubit(vec![readout_error; 4]),
                };
                let experiment = config.draw_shots(&state, rng)?;
                Model::new(&experiment)?.problem(&experiment.counts())?
            }
            Self::Qudit(dim) => {
                let dim = scaled(dim, first);
                let source = StateSampler::random(DomainKind::Hermitian, dim, rng);
                source.draw_whitened_ket_counts(3 * dim * dim, 1e5 * second, rng)?
            }
            Self::Homodyne(dim) => draw_cat_events(scaled(dim, first), scaled(5000, second), rng),
            Self::Response { resolution, has_continuum } => {
                let (channels, energies) = (scaled(1024, first), scaled(200, second));
                draw_smooth_response(
                    energies,
                    channels,
                    0.01 * resolution * third,
                    has_continuum,
                    1e7,
                    rng,
                )
            }
            Self::Mixture { is_scale_grid } => {
                draw_mixture_grid(scaled(100, second), scaled(10_000, first), is_scale_grid, rng)
            }
        }))
    }
}

fn ghz(qubits: usize) -> Result<Matrix> {
    Ok(Target::from_qubit_name("ghz", qubits, &Default::default())?.matrix(1 << qubits))
}

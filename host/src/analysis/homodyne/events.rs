//! Unbinned homodyne events as a [`LinearMap`].
//!
//! The loss is applied once to the state rather than to each event's operator, and events are
//! kept in groups that fill a vector register. An event then costs about d²/2 products.

use lbsda_core::operator::Ket;
use lbsda_core::quantum::{Loss, quadrature_amplitudes};
use lbsda_core::traits::{Domain, Operator};
use nalgebra::Complex;

use crate::error::{Result, ensure};
use crate::linalg::folded::{Vector, states, unfold};
use crate::linalg::kernels::{
    LANES, Lanes, add_product, map_parallel, sum_in_order, task_len, with_fma,
};
use crate::model::LinearMap;
use crate::model::homodyne::{Event, HomodyneDetector};
use crate::model::problem::{DomainKind, Operators, Problem};
use crate::solver::{self, Settings, Solution};

/// The maximum number of values that stored events may take: 512 MB.
pub const MAX_STORED_VALUES: usize = 1 << 26;
/// Sums are moved out of the lanes after this many groups, which bounds their rounding.
const GROUPS_PER_SUM: usize = 256;

#[inline(always)]
fn lanes(value: impl FnMut(usize) -> f64) -> Lanes {
    std::array::from_fn(value)
}

pub struct StoredEvents {
    dim: usize,
    loss: Loss<f64>,
    events: Vec<Event>,
    /// For each group: cos θ, sin θ, and ψₙ(x) for each n.
    groups: Vec<Lanes>,
    /// The trace of each event's ideal operator.
    norms: Vec<f64>,
}

impl StoredEvents {
    pub fn new(HomodyneDetector { dim, loss }: HomodyneDetector) -> Self {
        Self { dim, loss, events: Vec::new(), groups: Vec::new(), norms: Vec::new() }
    }

    pub fn push(&mut self, event: Event) {
        let (lane, width) = (self.events.len() % LANES, self.dim + 2);
        if lane == 0 {
            self.groups.resize(self.groups.len() + width, [0.0; LANES]);
        }
        let (first, (sin, cos)) = (self.groups.len() - width, event.phase.sin_cos());
        let psi = quadrature_amplitudes(0.0, event.quadrature, self.dim).map(|z| z.re);
        let group = &mut self.groups[first..];
        group
            .iter_mut()
            .zip([cos, sin].into_iter().chain(psi))
            .for_each(|(to, value)| to[lane] = value);
        self.norms.push(group[2..].iter().map(|psi| psi[lane] * psi[lane]).sum());
        self.events.push(event);
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The certified fit.
    pub fn fit(&self, settings: &Settings) -> Result<Solution> {
        let (dim, counts) = (self.dim, vec![1.0; self.events.len()]);
        if !settings.is_single_precision() {
            return solver::fit_map(self, &counts, &[], settings);
        }
        let limit = MAX_STORED_VALUES / (2 * dim * dim);
        ensure!(counts.len() <= limit, LimitExceeded: "there are too many events for f32 or {OPT_DEVICE}: the limit is {limit}");
        let (domain, operators) = (DomainKind::Hermitian, self.list_operators());
        solver::solve(&Problem { domain, dim, operators, counts, background: None }, settings)
    }

    fn list_operators(&self) -> Operators {
        if self.loss.efficiency() == 1.0 {
            return Operators::Kets(
                self.events.iter().flat_map(|event| event.ket(self.dim)).collect(),
            );
        }
        let matrix = |event| Vec::from(unfold(&self.fold_operator(event)).data);
        Operators::Matrices(self.events.iter().flat_map(matrix).collect())
    }

    fn fold_operator(&self, event: &Event) -> Vec<f64> {
        let domain = states(self.dim);
        let mut operator = domain.zeros();
        Ket(&event.ket(self.dim)).add_to(domain, 1.0, &mut operator);
        self.loss.apply_adjoint(self.dim, &mut operator).expect("a folded matrix has dim² numbers");
        operator
    }

    /// The number of groups per parallel task.
    fn task_len(&self) -> usize {
        task_len(self.events.len().div_ceil(LANES), 2 * self.cost())
            .next_multiple_of(GROUPS_PER_SUM)
    }

    /// The indices (n + k, n) on and below the diagonal, one diagonal k after another.
    fn diagonals(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.dim).flat_map(|k| (0..self.dim - k).map(move |n| (n + k, n)))
    }
}

/// Calls `visit` with k, cos kθ and sin kθ, for every diagonal k of a group's operators.
#[inline(always)]
fn for_each_diagonal(group: &[Lanes], mut visit: impl FnMut(usize, &Lanes, &Lanes)) {
    let (mut cos, mut sin) = ([1.0; LANES], [0.0; LANES]);
    for k in 0..group.len() - 2 {
        visit(k, &cos, &sin);
        (cos, sin) = (
            lanes(|lane| cos[lane] * group[0][lane] - sin[lane] * group[1][lane]),
            lanes(|lane| sin[lane] * group[0][lane] + cos[lane] * group[1][lane]),
        );
    }
}

impl LinearMap for StoredEvents {
    fn dim(&self) -> usize {
        self.dim
    }

    fn forward(&self, folded: &[f64]) -> Vector {
        let (domain, mut detected) = (states(self.dim), folded.to_vec());
        self.loss.apply(self.dim, &mut detected).expect("a folded matrix has dim² numbers");
        let doubled = |(m, n)| domain.entry(&detected, m, n) * if m == n { 1.0 } else { 2.0 };
        let entries: Vec<Complex<f64>> = self.diagonals().map(doubled).collect();
        let (width, len) = (self.dim + 2, self.task_len());
        let mut out = vec![[0.0; LANES]; self.groups.len() / width];
        map_parallel(self.groups.chunks(len * width).zip(out.chunks_mut(len)), |(groups, out)| {
            with_fma(
                #[inline(always)]
                || {
                    for (group, out) in groups.chunks(width).zip(out) {
                        *out = compute_densities(group, &entries);
                    }
                },
            );
        });
        let mut out = out.into_flattened();
        out.truncate(self.events.len());
        out.into()
    }

    fn adjoint(&self, weights: &[f64]) -> Vector {
        let (dim, width, len) = (self.dim, self.dim + 2, self.task_len());
        let parts = self.groups.chunks(len * width).zip(weights.chunks(len * LANES));
        let mut sum = sum_in_order(map_parallel(parts, |(groups, weights)| {
            let (mut ideal, groups) = (vec![0.0; dim * dim], groups.chunks(GROUPS_PER_SUM * width));
            for (groups, weights) in groups.zip(weights.chunks(GROUPS_PER_SUM * LANES)) {
                let sums = with_fma(
                    #[inline(always)]
                    || sum_weighted_products(groups, weights, dim),
                );
                for ((m, n), [cos, sin]) in self.diagonals().zip(sums) {
                    // Entry (m, n) of the sum is cos − i sin.
                    let (cos, sin) = (cos.iter().sum::<f64>(), sin.iter().sum::<f64>());
                    ideal[m * dim + n] += cos - sin;
                    if m != n {
                        ideal[n * dim + m] += cos + sin;
                    }
                }
            }
            ideal
        }));
        self.loss.apply_adjoint(dim, &mut sum).expect("a folded matrix has dim² numbers");
        sum.into()
    }

    fn rounding_depth(&self) -> usize {
        GROUPS_PER_SUM + self.events.len() / (GROUPS_PER_SUM * LANES) + LANES + 6 * self.dim
    }

    fn cost(&self) -> usize {
        self.events.len() * (self.dim * self.dim + 16)
    }

    /// The adjoint of the loss multiplies a trace by at most 1/η, and by at most d.
    fn traces(&self) -> Vector {
        let max_factor = (1.0 / self.loss.efficiency()).min(self.dim as f64);
        Vector::from_column_slice(&self.norms) * max_factor
    }

    fn operator(&self, outcome: usize, _: usize) -> Vector {
        self.fold_operator(&self.events[outcome]).into()
    }
}

/// The probability densities of a group's events. `entries` follow [`StoredEvents::diagonals`].
#[inline(always)]
fn compute_densities(group: &[Lanes], entries: &[Complex<f64>]) -> Lanes {
    let (psi, mut entries, mut total) = (&group[2..], entries, [0.0; LANES]);
    for_each_diagonal(
        group,
        #[inline(always)]
        |k, cos, sin| {
            let (mut re, mut im) = ([0.0; LANES], [0.0; LANES]);
            let diagonal = entries.split_off(..psi.len() - k).unwrap_or_default();
            for ((high, low), entry) in psi[k..].iter().zip(psi).zip(diagonal) {
                let product = lanes(|lane| high[lane] * low[lane]);
                re = add_product(re, [entry.re; LANES], product);
                im = add_product(im, [entry.im; LANES], product);
            }
            total = lanes(|lane| total[lane] + cos[lane] * re[lane] - sin[lane] * im[lane]);
        },
    );
    total
}

/// Σ weight ψₙ₊ₖ ψₙ [cos kθ, sin kθ] in each lane, in the order of [`StoredEvents::diagonals`].
#[inline(always)]
fn sum_weighted_products(groups: &[Lanes], weights: &[f64], dim: usize) -> Vec<[Lanes; 2]> {
    let mut sums = vec![[[0.0; LANES]; 2]; dim * (dim + 1) / 2];
    for (group, weights) in groups.chunks(dim + 2).zip(weights.chunks(LANES)) {
        let weight = lanes(|lane| weights.get(lane).copied().unwrap_or(0.0));
        let (psi, mut sums) = (&group[2..], sums.iter_mut());
        for_each_diagonal(
            group,
            #[inline(always)]
            |k, cos, sin| {
                let (cos, sin) = (
                    lanes(|lane| weight[lane] * cos[lane]),
                    lanes(|lane| weight[lane] * sin[lane]),
                );
                for ((high, low), sums) in psi[k..].iter().zip(psi).zip(&mut sums) {
                    // Prevents vectorisation across entries, whose gathers are five times as slow.
                    let [re, im] = std::hint::black_box(sums);
                    let product = lanes(|lane| high[lane] * low[lane]);
                    *re = add_product(*re, cos, product);
                    *im = add_product(*im, sin, product);
                }
            },
        );
    }
    sums
}

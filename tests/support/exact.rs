//! Ill-conditioned problems with a known optimum, and a likelihood in double-double arithmetic.
//!
//! The kets are v = Tu, where u is a well-conditioned set and every product is exact. The maximum
//! likelihood is then the same for both sets, and the set u gives it accurately.

use nalgebra::{Complex, DMatrix, DVector};

use crate::random::Random;

pub type Ket = DVector<Complex<f64>>;
pub type Matrix = DMatrix<Complex<f64>>;

pub struct IllConditioned {
    pub well_conditioned_kets: Vec<Ket>,
    pub kets: Vec<Ket>,
    pub counts: Vec<f64>,
}

#[derive(Clone, Copy, Debug)]
pub enum Defect {
    /// All kets are within about 2⁻ᵇⁱᵗˢ of one direction.
    NearlyParallel,
    /// One direction is measured about 2⁻ᵇⁱᵗˢ as strongly as the others.
    OneWeakDirection,
    /// The amplitudes fall to 2⁻ᵇⁱᵗˢ along the basis.
    Graded,
}

impl Defect {
    pub const ALL: [Self; 3] = [Self::NearlyParallel, Self::OneWeakDirection, Self::Graded];
}

impl IllConditioned {
    /// The amplitudes have at most `bits` + 12 significant bits.
    pub fn draw(random: &mut Random, dim: usize, defect: Defect, bits: i32, total: f64) -> Self {
        let mut draw_integers = |rows, columns, max: usize| {
            let mut draw = || random.below(2 * max + 1) as f64 - max as f64;
            Matrix::from_fn(rows, columns, |_, _| Complex::new(draw(), draw()))
        };
        let rank = if matches!(defect, Defect::NearlyParallel) { 1 } else { dim - 1 };
        let singular = draw_integers(dim, rank, 2) * draw_integers(rank, dim, 2);
        let transform = match defect {
            Defect::Graded => Matrix::from_diagonal(&Ket::from_fn(dim, |index, _| {
                0.5_f64.powi(bits * index as i32 / (dim as i32 - 1)).into()
            })),
            _ => singular + Matrix::identity(dim, dim).scale(0.5_f64.powi(bits)),
        };
        let columns = draw_integers(dim, 2 * dim * dim, 4).add_scalar(0.5.into());
        let well_conditioned_kets: Vec<Ket> = columns.column_iter().map(Ket::from).collect();
        let factor = Matrix::from_fn(dim, 1 + random.below(dim), |_, _| {
            Complex::new(random.normal(), random.normal())
        });
        let means = DVector::from_iterator(
            columns.ncols(),
            well_conditioned_kets.iter().map(|ket| factor.ad_mul(ket).norm_squared()),
        );
        let counts = random.counts(means.scale(total / means.sum()).as_slice());
        let kets = well_conditioned_kets.iter().map(|ket| &transform * ket).collect();
        Self { well_conditioned_kets, kets, counts }
    }
}

/// Half the deviance of `state` at its best brightness.
pub fn compute_half_deviance(kets: &[Ket], counts: &[f64], state: &Matrix) -> f64 {
    let probabilities: Vec<f64> = kets.iter().map(|ket| compute_expectation(ket, state)).collect();
    let scale = counts.iter().sum::<f64>() / probabilities.iter().sum::<f64>();
    let term = |(&count, probability): (&f64, &f64)| {
        let excess = scale * probability - count;
        match count {
            0.0 => excess,
            _ if excess < -0.5 * count => excess - count * (scale * probability / count).ln(),
            _ => excess - count * (excess / count).ln_1p(),
        }
    };
    counts.iter().zip(&probabilities).map(term).sum()
}

/// v*ρv, with about 100 bits in the intermediate sum.
fn compute_expectation(ket: &Ket, state: &Matrix) -> f64 {
    let (mut high, mut low) = (0.0, 0.0);
    for (j, k) in (0..ket.len()).flat_map(|j| (0..ket.len()).map(move |k| (j, k))) {
        let (a, x, b) = (ket[j], state[(j, k)], ket[k]);
        let terms =
            [[a.re, x.re, b.re], [a.im, x.im, b.re], [a.im, x.re, b.im], [-a.re, x.im, b.im]];
        for [first, second, third] in terms {
            let pair = first * second;
            let product = pair * third;
            let sum = high + product;
            let added = sum - high;
            low += (high - (sum - added)) + (product - added);
            low += pair.mul_add(third, -product) + first.mul_add(second, -pair) * third;
            high = sum;
        }
    }
    high + low
}

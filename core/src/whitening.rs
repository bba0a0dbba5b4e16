//! The reduction of counts of unknown brightness to a log-loss problem.

use nalgebra::{SMatrix, SVector};

use crate::linalg::Matrix;
use crate::linalg::slices::{check_finite, largest, update};
use crate::problem::sum_operators;
use crate::{Const, Density, Domain, Entry, Error, Fixed, Real, Shape, SimplexOf, Table};

/// Turns "outcome i expects tr(AᵢX) counts, for some X ⪰ 0" into a problem on the domain.
///
/// With H = Σ Aᵢ over all measured outcomes, those without counts too, solve with the operators
/// H^(−½) Aᵢ H^(−½), which sum to the identity, and [restore](Self::restore) the result. Exposure and
/// efficiency belong in the Aᵢ. On the simplex this divides each column by its sum.
/// Directions that no operator sees get weight zero.
///
/// The streaming estimators need this. For counts, a [`Measurement`](crate::Measurement) does without.
/// The gap of a whitened problem is for the whitened operators, and does not cover the rounding here.
///
/// ```
/// use lbsda_core::nalgebra::Vector2;
/// use lbsda_core::{Fit, Problem, Symmetric, Whitening};
///
/// // H was measured for 4 s and V for 1 s: the kets carry the roots of those times.
/// let mut kets = [Vector2::new(2.0, 0.0), Vector2::new(0.0, 1.0)];
/// let whitening = Whitening::<Symmetric<f64, 2>>::new(&kets)?;
/// kets = kets.map(|ket| whitening.ket(&ket));
///
/// let problem = Problem::new(&kets, &[4000_u32, 1000])?;
/// let mut scratch = [0.0; Symmetric::<f64, 2>::SCRATCH];
/// let mut fit = Fit::<Symmetric<f64, 2>, _>::new(&problem, &mut scratch)?;
/// fit.run();
/// assert!((whitening.restore(&fit.estimate())?[(0, 0)] - 0.5).abs() < 1e-3);
/// # Ok::<(), lbsda_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Whitening<D: Domain> {
    domain: D,
    /// H^(−½).
    frame: D::Frame,
    rank: usize,
}

impl<T: Real, D: Domain<Real = T>> Whitening<D> {
    /// From the operators of all outcomes, on a domain whose size is known only at run time.
    pub fn on(domain: D, table: &(impl Table<D> + ?Sized)) -> Result<Self, Error> {
        table.check(domain)?;
        Self::of_sum(domain, sum_operators(domain, table, |_| T::ONE))
    }

    /// From H itself, as a point.
    pub fn of_sum(domain: D, sum: D::Point) -> Result<Self, Error> {
        check_finite(sum.iter().copied())?;
        let mut rank = 0;
        let frame = domain.root_frame(sum, |values| {
            let noise =
                if D::DIAGONAL { T::ZERO } else { T::EPSILON * T::of_usize(8 * values.len()) };
            let least = (noise * largest(values.iter().copied())).at_least(T::MIN_POSITIVE);
            rank = values.iter().filter(|&&value| value > least).count();
            values
                .iter_mut()
                .for_each(|value| *value = if *value > least { T::ONE / *value } else { T::ZERO });
        });
        if rank == 0 { Err(Error::ZeroProbability) } else { Ok(Self { domain, frame, rank }) }
    }

    /// The number of directions that some operator sees.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// H^(−½) P H^(−½). This whitens an operator, and takes a solution σ back to X per signal count.
    pub fn apply(&self, point: &D::Point) -> D::Point {
        let mut point = point.clone();
        self.domain.transform_in_place(&self.frame, &mut point);
        point
    }
}

impl<D: Fixed> Whitening<D> {
    /// From the operators of all outcomes.
    pub fn new(table: &(impl Table<D> + ?Sized)) -> Result<Self, Error> {
        Self::on(D::DOMAIN, table)
    }

    /// A whitened row, or matrix.
    pub fn operator(&self, operator: &D::Estimate) -> Result<D::Estimate, Error> {
        Ok(D::estimate(&self.apply(&D::point(operator)?)))
    }

    /// The physical state of a solution, with trace 1.
    pub fn restore(&self, solution: &D::Estimate) -> Result<D::Estimate, Error> {
        Ok(D::estimate(&self.domain.normalized(self.apply(&D::point(solution)?))))
    }
}

impl<T: Real, S: Shape> Whitening<SimplexOf<T, S>> {
    /// Whitens a row in place.
    pub fn whiten_row(&self, row: &mut [T]) {
        update(row, &self.frame, |entry, factor| entry * factor);
    }
}

impl<E: Entry, S: Shape> Whitening<Density<E, S>> {
    /// Whitens a ket in place.
    pub fn whiten_ket(&self, ket: &mut [E]) {
        let mut given = self.domain.shape().vector::<E>();
        given.iter_mut().zip(&*ket).for_each(|(copy, &amplitude)| *copy = amplitude);
        ket.iter_mut()
            .zip(self.frame.apply(&given))
            .for_each(|(slot, amplitude)| *slot = amplitude);
    }

    /// H^(−½).
    pub fn matrix(&self) -> &Matrix<E, S> {
        &self.frame
    }
}

impl<E: Entry, const D: usize> Whitening<Density<E, Const<D>>> {
    /// A whitened ket.
    pub fn ket(&self, ket: &SVector<E, D>) -> SVector<E, D> {
        let mut entries = ket.data.0;
        self.whiten_ket(entries.as_flattened_mut());
        SMatrix::from_data(nalgebra::ArrayStorage(entries))
    }
}

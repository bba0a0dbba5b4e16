//! Maps a form and a dimension to the types of `lbsda-core`.

use core::marker::PhantomData;

use lbsda_core::domain::{Const, Density, SimplexOf, UpTo};
use lbsda_core::measurement::Errors;
use lbsda_core::nalgebra::Complex;
use lbsda_core::operator::{Kets, Rows};
use lbsda_core::traits::{Domain, Operator, Shape, Table};
use lbsda_core::{Interval, Whitening};

use crate::arguments::{as_complex, as_complex_mut};
use crate::code::*;
use crate::row_major::RowMajor;

/// How an apparatus gives its operators: `LBSDA_KETS`, `LBSDA_MATRICES` or `LBSDA_ROWS`.
pub type lbsda_form = u32;
/// A quantum state is estimated. Each operator is a ket of `dim` amplitudes, as re, im, re, im...
pub const LBSDA_KETS: lbsda_form = 1;
/// A quantum state is estimated. Each operator is a `dim` x `dim` matrix, row by row, as re, im...
pub const LBSDA_MATRICES: lbsda_form = 2;
/// A spectrum's `dim` components are estimated. Each channel has a row: the counts per second that
/// it gets from each component at amplitude 1.
pub const LBSDA_ROWS: lbsda_form = 3;

/// Evaluates `$body` with `$model` as the type for the form and the dimension, and `$domain` as its domain.
macro_rules! with_model {
    ($form:expr, $dim:expr, |$model:ident, $domain:ident| $body:expr) => {{
        for_each_model!($model, {
            use crate::model::Model as _;
            if let Some($domain) = $model::domain($dim).filter(|_| $form == $model::FORM) {
                return $body;
            }
        });
        Err(crate::code::LBSDA_NOT_BUILT)
    }};
}

/// One size that the library is built for.
pub trait Model: 'static {
    type Shape: BuildShape;
    type Domain: Quantities;
    type Table: Table<Self::Domain> + Copy;

    const FORM: lbsda_form;
    /// Its index among the library's models.
    const ID: usize;
    /// The length of the domain's largest point.
    const MAX_POINT_LEN: usize =
        Self::Shape::MAX_DIM.pow(if Self::Domain::DIAGONAL { 1 } else { 2 });

    fn domain(dim: usize) -> Option<Self::Domain>;
    /// The number of floats in one operator.
    fn operator_len(domain: Self::Domain) -> usize;
    fn table(operators: &'static [f32]) -> Self::Table;
    fn whiten(domain: Self::Domain, whitening: &Whitening<Self::Domain>, operator: &mut [f32]);
}

/// A shape that is chosen by its dimension.
pub trait BuildShape: Shape + 'static {
    const MAX_DIM: usize;
    const IS_RANGE: bool;

    fn from_dim(dim: usize) -> Option<Self>;
}

impl<const D: usize> BuildShape for Const<D> {
    const MAX_DIM: usize = D;
    const IS_RANGE: bool = false;

    fn from_dim(dim: usize) -> Option<Self> {
        (dim == D).then_some(Const)
    }
}

impl<const MAX: usize> BuildShape for UpTo<MAX> {
    const MAX_DIM: usize = MAX;
    const IS_RANGE: bool = true;

    fn from_dim(dim: usize) -> Option<Self> {
        Self::new(dim)
    }
}

type States<S> = Density<Complex<f32>, S>;

pub struct KetModel<S, const ID: usize>(PhantomData<S>);
pub struct MatrixModel<S, const ID: usize>(PhantomData<S>);
pub struct RowModel<S, const ID: usize>(PhantomData<S>);

impl<S: BuildShape, const ID: usize> Model for KetModel<S, ID> {
    type Shape = S;
    type Domain = States<S>;
    type Table = Kets<'static, Complex<f32>>;
    const FORM: lbsda_form = LBSDA_KETS;
    const ID: usize = ID;

    fn domain(dim: usize) -> Option<States<S>> {
        S::from_dim(dim).map(Density::new)
    }

    fn operator_len(domain: States<S>) -> usize {
        2 * domain.dim()
    }

    fn table(operators: &'static [f32]) -> Self::Table {
        Kets(as_complex(operators))
    }

    fn whiten(_: States<S>, whitening: &Whitening<States<S>>, ket: &mut [f32]) {
        whitening.whiten_ket(as_complex_mut(ket));
    }
}

impl<S: BuildShape, const ID: usize> Model for MatrixModel<S, ID> {
    type Shape = S;
    type Domain = States<S>;
    type Table = RowMajor<'static>;
    const FORM: lbsda_form = LBSDA_MATRICES;
    const ID: usize = ID;

    fn domain(dim: usize) -> Option<States<S>> {
        S::from_dim(dim).map(Density::new)
    }

    fn operator_len(domain: States<S>) -> usize {
        domain.state_len()
    }

    fn table(operators: &'static [f32]) -> Self::Table {
        RowMajor(as_complex(operators))
    }

    fn whiten(domain: States<S>, whitening: &Whitening<States<S>>, matrix: &mut [f32]) {
        let mut point = domain.zeros();
        RowMajor(as_complex(matrix)).write_scaled(domain, 1.0, &mut point);
        domain.write_state(&whitening.apply(&point), matrix);
    }
}

impl<S: BuildShape, const ID: usize> Model for RowModel<S, ID> {
    type Shape = S;
    type Domain = SimplexOf<f32, S>;
    type Table = Rows<'static, f32>;
    const FORM: lbsda_form = LBSDA_ROWS;
    const ID: usize = ID;

    fn domain(dim: usize) -> Option<Self::Domain> {
        S::from_dim(dim).map(SimplexOf::new)
    }

    fn operator_len(domain: Self::Domain) -> usize {
        domain.dim()
    }

    fn table(operators: &'static [f32]) -> Self::Table {
        Rows(operators)
    }

    fn whiten(_: Self::Domain, whitening: &Whitening<Self::Domain>, row: &mut [f32]) {
        whitening.whiten_row(row);
    }
}

/// The quantities of an estimate. Each domain rejects those of the other.
pub trait Quantities: Domain<Real = f32> + 'static {
    /// The number of floats in a state, in the C layout.
    fn state_len(self) -> usize;
    fn write_state(self, point: &[f32], state: &mut [f32]);

    fn fidelity(_errors: &mut Errors<Self>, _ket: &[f32]) -> CResult<Interval<f32>> {
        Err(LBSDA_NOT_APPLICABLE)
    }

    fn bloch(_errors: &mut Errors<Self>) -> CResult<[Interval<f32>; 3]> {
        Err(LBSDA_NOT_APPLICABLE)
    }

    fn amplitude(_errors: &mut Errors<Self>, _component: usize) -> CResult<Interval<f32>> {
        Err(LBSDA_NOT_APPLICABLE)
    }
}

impl<S: BuildShape> Quantities for States<S> {
    fn state_len(self) -> usize {
        2 * self.dim() * self.dim()
    }

    fn write_state(self, point: &[f32], state: &mut [f32]) {
        for (row, entries) in as_complex_mut(state).chunks_mut(self.dim().max(1)).enumerate() {
            for (column, entry) in entries.iter_mut().enumerate() {
                *entry = self.entry(point, row, column);
            }
        }
    }

    fn fidelity(errors: &mut Errors<Self>, ket: &[f32]) -> CResult<Interval<f32>> {
        Ok(errors.fidelity(as_complex(ket))?)
    }

    fn bloch(errors: &mut Errors<Self>) -> CResult<[Interval<f32>; 3]> {
        Ok(errors.bloch()?)
    }
}

impl<S: BuildShape> Quantities for SimplexOf<f32, S> {
    fn state_len(self) -> usize {
        self.dim()
    }

    fn write_state(self, point: &[f32], state: &mut [f32]) {
        state.iter_mut().zip(point).for_each(|(slot, &fraction)| *slot = fraction);
    }

    fn amplitude(errors: &mut Errors<Self>, component: usize) -> CResult<Interval<f32>> {
        Ok(errors.amplitude(component)?)
    }
}

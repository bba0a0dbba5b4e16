//! What every operator offers, and nalgebra's vectors and matrices as operators.

use nalgebra::{SMatrix, SVector};

use super::{Dense, Ket, Row};
use crate::{Const, Density, Domain, Entry, Error, Real, Simplex};

/// The positive semidefinite operator A of one outcome, whose probability is tr(Aρ).
///
/// On the simplex this is an `SVector` or a [`Row`]. On density matrices it is an `SVector` or a
/// [`Ket`] v for A = vv*, an `SMatrix` or a [`Dense`] matrix, or a [`Pauli`](super::Pauli) outcome.
/// The [`operator`](crate::operator) module has an example.
pub trait Operator<D: Domain> {
    /// Checks the size, and that the operator is finite and positive semidefinite. It may be zero.
    fn check(&self, domain: D) -> Result<(), Error>;
    /// tr A.
    fn trace(&self, domain: D) -> D::Real;
    /// tr(A × point).
    fn probability(&self, domain: D, point: &[D::Real]) -> D::Real;
    /// Adds weight × A to a point.
    fn add_to(&self, domain: D, weight: D::Real, sum: &mut [D::Real]);

    /// tr(YA), tr(YAY) and tr(YAYA), where they are cheaper than the general formula. A moderate
    /// first value must imply that [`check`](Self::check) would pass.
    #[inline(always)]
    fn moments(&self, _domain: D, _y: &[D::Real]) -> Option<[D::Real; 3]> {
        None
    }

    /// The amplitudes v, if the operator is vv*. A fit then works on v, which is faster, and keeps
    /// small probabilities accurate.
    #[inline(always)]
    fn ket(&self) -> Option<&[D::Entry]> {
        None
    }

    /// Sets `out` to weight × A.
    #[inline(always)]
    fn write_scaled(&self, domain: D, weight: D::Real, out: &mut [D::Real]) {
        out.fill(D::Real::EMPTY_SUM);
        self.add_to(domain, weight, out);
    }
}

/// Implements [`Operator`] by handing each call to a view of `self`.
macro_rules! delegate {
    ($domain:ty, $real:ty, |$this:ident, $view:ident| $with:ident) => {
        delegate!(@each $this, $view, $with;
            fn check(domain: $domain) -> Result<(), Error>;
            fn trace(domain: $domain) -> $real;
            fn probability(domain: $domain, point: &[$real]) -> $real;
            fn add_to(domain: $domain, weight: $real, sum: &mut [$real]) -> ();
            fn write_scaled(domain: $domain, weight: $real, out: &mut [$real]) -> ();
            fn moments(domain: $domain, y: &[$real]) -> Option<[$real; 3]>;
        );
    };
    (@each $this:ident, $view:ident, $with:ident;
        $(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline(always)]
        fn $name(&self, $($argument: $type),*) -> $result {
            let $this = self;
            $with!($this, |$view| $view.$name($($argument),*))
        }
    )*};
}

macro_rules! as_target {
    ($this:ident, |$view:ident| $call:expr) => {{
        let $view: &O = *$this;
        $call
    }};
}

macro_rules! as_row {
    ($this:ident, |$view:ident| $call:expr) => {{
        let $view = Row($this.data.0.as_flattened());
        $call
    }};
}

macro_rules! as_ket_or_dense {
    ($this:ident, |$view:ident| $call:expr) => {{
        const { assert!(COLUMNS == 1 || COLUMNS == D, "an operator is a ket or a square matrix") };
        if COLUMNS == 1 {
            let $view = Ket($this.data.0.as_flattened());
            $call
        } else {
            let $view = Dense($this.data.0.as_flattened());
            $call
        }
    }};
}

impl<D: Domain, O: Operator<D>> Operator<D> for &O {
    delegate!(D, D::Real, |this, view| as_target);

    #[inline(always)]
    fn ket(&self) -> Option<&[D::Entry]> {
        O::ket(self)
    }
}

impl<T: Real, const D: usize> Operator<Simplex<T, D>> for SVector<T, D> {
    delegate!(Simplex<T, D>, T, |this, view| as_row);
}

// One implementation serves kets and matrices, because they are the same type when D is 1.
impl<E: Entry, const D: usize, const COLUMNS: usize> Operator<Density<E, Const<D>>>
    for SMatrix<E, D, COLUMNS>
{
    delegate!(Density<E, Const<D>>, E::Real, |this, view| as_ket_or_dense);

    #[inline(always)]
    fn ket(&self) -> Option<&[E]> {
        (COLUMNS == 1).then_some(self.data.0.as_flattened())
    }
}

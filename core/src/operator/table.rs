//! The operators of all outcomes of a measurement.

use core::ops::Range;

use super::{Dense, Ket, Operator, Row};
use crate::linalg::slices::{rows, subslice};
use crate::{Count, Density, Domain, Entry, Error, Real, Shape, SimplexOf};

/// One operator per outcome. It can live in flash.
///
/// Arrays and slices of [`Operator`]s are tables. [`Rows`], [`Kets`] and [`Matrices`] view one flat
/// slice as a table, for sizes that are known only at run time.
/// The [`traits`](crate::traits) module has an example.
pub trait Table<D: Domain> {
    /// The number of outcomes.
    fn outcomes(&self, domain: D) -> usize;
    /// The operator of one outcome.
    fn operator(&self, domain: D, outcome: usize) -> Option<impl Operator<D>>;

    /// The operators of these outcomes, in order.
    #[inline(always)]
    fn operators(
        &self,
        domain: D,
        outcomes: Range<usize>,
    ) -> impl Iterator<Item = impl Operator<D>> {
        outcomes.map_while(move |outcome| self.operator(domain, outcome))
    }

    /// Checks every operator.
    #[inline(always)]
    fn check(&self, domain: D) -> Result<(), Error> {
        let outcomes = self.outcomes(domain);
        // Only the last operator of a flat table can be cut short.
        if outcomes > 0 && self.operator(domain, outcomes - 1).is_none() {
            return Err(Error::WrongSize);
        }
        for operator in self.operators(domain, 0..outcomes) {
            operator.check(domain)?;
        }
        Ok(())
    }

    /// What it takes to apply the table, if that is only done for all outcomes at once.
    #[inline(always)]
    fn whole_table_cost(&self, _domain: D) -> Option<WholeCost> {
        None
    }

    /// Adds Σ uᵢAᵢ to `sum`, over the outcomes that `counts` covers from `first` on. `weights` makes
    /// each uᵢ from the count and the probability at `point`.
    ///
    /// Implement this if the table has a faster way than one operator at a time. Otherwise it
    /// returns false, and does nothing.
    #[inline(always)]
    fn accumulate<C: Count>(
        &self,
        _domain: D,
        _point: &D::Point,
        (_first, _counts): (usize, &[C]),
        _weights: &mut impl Weights<D::Real>,
        _sum: &mut D::Point,
    ) -> bool {
        false
    }
}

/// [`Table::accumulate`], by the table's own way or else one operator at a time.
#[inline(always)]
pub(crate) fn accumulate<T: Real, D: Domain<Real = T>, C: Count>(
    table: &(impl Table<D> + ?Sized),
    domain: D,
    (point, frame): (&D::Point, Option<&D::Frame>),
    (first, counts): (usize, &[C]),
    weights: &mut impl Weights<T>,
    sum: &mut D::Point,
) {
    if table.accumulate(domain, point, (first, counts), weights, sum) {
        return;
    }
    let (point, sum) = (&**point, &mut **sum);
    let factor = frame.and_then(|frame| domain.get_factor(frame));
    let operators = table.operators(domain, first..first + counts.len());
    for (index, (count, operator)) in counts.iter().zip(operators).enumerate() {
        if count.is_none() && !weights.includes_unobserved() {
            core::hint::cold_path();
            continue;
        }
        // |Fv|² keeps its relative accuracy down to a far smaller size than v*Xv does.
        let probability = match factor.zip(operator.ket()) {
            Some((factor, ket)) => factor.apply(ket).fold(
                T::EMPTY_SUM,
                #[inline(always)]
                |sum, amplitude| sum + amplitude.abs_squared(),
            ),
            None => operator.probability(domain, point),
        };
        let trace = (!D::DIAGONAL).then(
            #[inline(always)]
            || operator.trace(domain),
        );
        let weight = if count.is_none() {
            core::hint::cold_path();
            weights.weigh_unobserved(first + index, trace)
        } else {
            weights.weigh(first + index, count.to_real(), probability, trace)
        };
        operator.add_to(domain, weight, sum);
    }
}

/// The cost of a table that is applied all at once. [`Transform`](crate::traits::Transform) has a method for each field.
/// The [`traits`](crate::traits) module has an example.
#[derive(Clone, Copy, Debug)]
pub struct WholeCost {
    /// The most roundings that a weight meets on its way into the sum.
    pub rounding_depth: usize,
    /// The multiply-adds of one pass.
    pub pass: usize,
    /// The multiply-adds of one operator's row of the Hessian.
    pub operator: usize,
}

/// What a pass over a [`Table`] makes of each outcome: the weight of its operator in the sum.
/// The [`traits`](crate::traits) module has an example.
pub trait Weights<T> {
    /// For an outcome with counts. `trace` is tr A, or `None` on the simplex.
    fn weigh(&mut self, outcome: usize, count: T, probability: T, trace: Option<T>) -> T;

    /// Whether outcomes without counts have a weight. If not, a table skips them.
    #[inline(always)]
    fn includes_unobserved(&self) -> bool {
        false
    }

    /// For an outcome without counts, if those are taken.
    #[inline(always)]
    fn weigh_unobserved(&mut self, _outcome: usize, _trace: Option<T>) -> T
    where
        T: Real,
    {
        T::ZERO
    }
}

impl<D: Domain, O: Operator<D>> Table<D> for [O] {
    #[inline(always)]
    fn outcomes(&self, _: D) -> usize {
        self.len()
    }

    #[inline(always)]
    fn operator(&self, _: D, outcome: usize) -> Option<impl Operator<D>> {
        self.get(outcome)
    }

    #[inline(always)]
    fn operators(&self, _: D, outcomes: Range<usize>) -> impl Iterator<Item = impl Operator<D>> {
        subslice(self, outcomes.start, outcomes.len()).iter()
    }
}

impl<D: Domain, O: Operator<D>, const M: usize> Table<D> for [O; M] {
    #[inline(always)]
    fn outcomes(&self, _: D) -> usize {
        M
    }

    #[inline(always)]
    fn operator(&self, _: D, outcome: usize) -> Option<impl Operator<D>> {
        self.get(outcome)
    }

    #[inline(always)]
    fn operators(
        &self,
        domain: D,
        outcomes: Range<usize>,
    ) -> impl Iterator<Item = impl Operator<D>> {
        self.as_slice().operators(domain, outcomes)
    }
}

impl<D: Domain, A: Table<D> + ?Sized> Table<D> for &A {
    #[inline(always)]
    fn outcomes(&self, domain: D) -> usize {
        A::outcomes(self, domain)
    }

    #[inline(always)]
    fn operator(&self, domain: D, outcome: usize) -> Option<impl Operator<D>> {
        A::operator(self, domain, outcome)
    }

    #[inline(always)]
    fn operators(
        &self,
        domain: D,
        outcomes: Range<usize>,
    ) -> impl Iterator<Item = impl Operator<D>> {
        A::operators(self, domain, outcomes)
    }

    #[inline(always)]
    fn check(&self, domain: D) -> Result<(), Error> {
        A::check(self, domain)
    }

    #[inline(always)]
    fn whole_table_cost(&self, domain: D) -> Option<WholeCost> {
        A::whole_table_cost(self, domain)
    }

    #[inline(always)]
    fn accumulate<C: Count>(
        &self,
        domain: D,
        point: &D::Point,
        counts: (usize, &[C]),
        weights: &mut impl Weights<D::Real>,
        sum: &mut D::Point,
    ) -> bool {
        A::accumulate(self, domain, point, counts, weights, sum)
    }
}

macro_rules! flat_table {
    ($(#[$doc:meta])* $name:ident of $operator:ident, [$($bounds:tt)*] $domain:ty, |$d:ident| $width:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a, E>(pub &'a [E]);

        impl<$($bounds)*, S: Shape> Table<$domain> for $name<'_, E> {
            #[inline(always)]
            fn outcomes(&self, domain: $domain) -> usize {
                // A last operator that is cut short counts, so that checks find it.
                let $d = domain.dim();
                self.0.len().div_ceil(($width).max(1))
            }

            #[inline(always)]
            fn operator(&self, domain: $domain, outcome: usize) -> Option<impl Operator<$domain>> {
                let $d = domain.dim();
                self.0.get(outcome.checked_mul($width)?..)?.get(..$width).map($operator)
            }

            #[inline(always)]
            fn operators(
                &self,
                domain: $domain,
                outcomes: Range<usize>,
            ) -> impl Iterator<Item = impl Operator<$domain>> {
                let $d = domain.dim();
                let entries = subslice(self.0, outcomes.start * $width, outcomes.len() * $width);
                rows(entries, $width).map($operator)
            }
        }
    };
}

flat_table!(
    /// [`Row`]s of d numbers, one after another. The [`operator`](crate::operator) module has an example.
    Rows of Row, [E: Real] SimplexOf<E, S>, |d| d
);
flat_table!(
    /// [`Ket`]s of d amplitudes, one after another. The [`operator`](crate::operator) module has an example.
    Kets of Ket, [E: Entry] Density<E, S>, |d| d
);
flat_table!(
    /// [`Dense`] matrices of d² entries, one after another. The [`operator`](crate::operator) module has an example.
    Matrices of Dense, [E: Entry] Density<E, S>, |d| d * d
);

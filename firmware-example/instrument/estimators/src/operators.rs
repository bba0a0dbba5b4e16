//! One table for kets and matrices alike, so that the estimators are compiled once for both.

use lbsda_core::Error;
use lbsda_core::domain::Density;
use lbsda_core::operator::{Dense, Ket};
use lbsda_core::traits::{Domain, Entry, Operator, Shape, Table};
use lbsda_protocol::Form;

/// A table, or one of its operators.
#[derive(Clone, Copy)]
pub struct KetsOrMatrices<'a, E> {
    pub entries: &'a [E],
    pub form: Form,
}

impl<E> KetsOrMatrices<'_, E> {
    fn width(&self, dim: usize) -> usize {
        if self.form == Form::Kets { dim } else { dim * dim }.max(1)
    }
}

impl<E: Entry<Real = f32>, S: Shape> Table<Density<E, S>> for KetsOrMatrices<'_, E> {
    fn outcomes(&self, domain: Density<E, S>) -> usize {
        self.entries.len() / self.width(domain.dim())
    }

    fn operator(
        &self,
        domain: Density<E, S>,
        outcome: usize,
    ) -> Option<impl Operator<Density<E, S>>> {
        let width = self.width(domain.dim());
        let entries = self.entries.get(outcome.checked_mul(width)?..)?.get(..width)?;
        Some(Self { entries, ..*self })
    }
}

/// Delegates each method to the ket or the matrix. None is inlined, so each exists once in flash.
macro_rules! delegate {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline(never)]
        fn $name(&self, domain: Density<E, S>, $($argument: $type),*) -> $result {
            match self.form {
                Form::Kets => Ket(self.entries).$name(domain, $($argument),*),
                Form::Matrices => Dense(self.entries).$name(domain, $($argument),*),
            }
        }
    )*};
}

impl<E: Entry<Real = f32>, S: Shape> Operator<Density<E, S>> for KetsOrMatrices<'_, E> {
    delegate! {
        fn check() -> Result<(), Error>;
        fn trace() -> f32;
        fn probability(point: &[f32]) -> f32;
        fn add_to(weight: f32, sum: &mut [f32]) -> ();
        fn write_scaled(weight: f32, out: &mut [f32]) -> ();
        fn moments(y: &[f32]) -> Option<[f32; 3]>;
    }

    fn ket(&self) -> Option<&[E]> {
        (self.form == Form::Kets).then_some(self.entries)
    }
}

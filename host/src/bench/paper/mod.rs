//! The experiments of the LB-SDA paper: every method on the same data, against the optimum.

pub mod baselines;
mod experiment;
mod method;
mod plot;
mod recorder;
mod table;

pub use self::experiment::{Experiment, Results, Size};
pub use self::method::Method;
pub use self::plot::plot;
pub use self::recorder::{Budget, Checkpoint, Run};
pub use self::table::table;

/// The methods, their budget, and the size and seed of the data.
pub struct RunConfig {
    pub methods: Vec<Method>,
    pub budget: Budget,
    pub size: Size,
    pub seed: u64,
}

//! The constants of the fit. None of them affects the validity of a gap, only how fast it is reached.

/// The gap at which a fit stops unless told otherwise, in nats. One standard deviation is about 0.5.
/// [`Fit`](crate::Fit) has an example.
pub const DEFAULT_GAP: f64 = 0.1;
/// The gap per unit weight for frequencies, whose number of events is unknown. It leaves at least
/// three digits of each probability correct.
pub const FREQUENCY_GAP: f64 = 1e-7;

// Limits, which only bound the time of a fit that does not converge.

/// Most fits take 2 to 12 Newton steps.
pub const MAX_NEWTON_STEPS: u32 = 150;
pub const MAX_GRADIENT_STEPS: u32 = 20_000;
/// More steps than any fit takes.
pub const MAX_STEPS: u32 = MAX_GRADIENT_STEPS + MAX_NEWTON_STEPS + 1;

// Newton's method: the direct phase. The decrement λ² is in nats.

/// The next barrier parameter, as a fraction of the decrement per dimension.
pub const DIRECT_BARRIER_FRACTION: f64 = 0.03;
/// The longest step, in the norm in which each eigenvalue of the state has unit curvature.
pub const DIRECT_TRUST_RADIUS: f64 = 1.0;
/// Above this decrement per unknown, the Fisher information replaces the Hessian of matrices, for at
/// most `MAX_FISHER_STEPS`. On spectra it converges more slowly than the Hessian.
pub const MIN_FISHER_DECREMENT: f64 = 2.0;
pub const MAX_FISHER_STEPS: u32 = 6;
/// After this many steps the fit restarts with path following.
pub const MAX_DIRECT_STEPS: u32 = 14;
/// After new counts, a larger decrement per unknown restarts the fit from least squares.
pub const MAX_RESUMED_DECREMENT: f64 = 30.0;
/// After new counts, more steps than this restart the fit from least squares.
pub const MAX_RESUMED_STEPS: u32 = 6;

// Newton's method: path following.

/// The first duality gap at the centre of the cone, as a fraction of the counts.
pub const PATH_START_GAP: f64 = 0.3;
/// The fraction of the centre that is mixed into a warm start, per unit of its gap per count.
pub const WARM_START_MIXING: f64 = 0.05;
/// The barrier parameter is reduced once the decrement is below this multiple of the duality gap.
pub const PATH_CENTRALITY: f64 = 3.0;
/// The factor of that reduction.
pub const PATH_REDUCTION: f64 = 0.03;
/// The fraction of the way to the boundary that a step may take.
pub const PATH_BOUNDARY_FRACTION: f64 = 0.9;
/// In f32, more steps than this without a reduction by `PATH_PROGRESS` are attributed to rounding.
pub const MAX_CENTRING_STEPS: u32 = 20;
pub const PATH_PROGRESS: f64 = 0.2;

// Newton's method: reuse of a factored Hessian.

/// A Hessian is reused only after a step with a smaller decrement than this.
pub const MAX_REUSE_DECREMENT: f64 = 3.0;
/// The largest factor by which the true Hessian may be smaller than the reused one.
pub const MAX_REUSE_SCALE: f64 = 6.0;
/// A reused Hessian must reduce the decrement by this factor.
pub const MIN_REUSE_CONTRACTION: f64 = 0.03;

// Newton's method: termination.

/// The largest local norm θ of the Newton step for which the certificate is tried.
pub const MAX_LOCAL_NORM: f64 = 0.7;
/// The least barrier parameter per count, in units of ε². Rounding the factor costs about as much.
pub const MIN_BARRIER: f64 = 70.0;
/// Converged iterates without a certificate, before the barrier parameter is raised. Each rounds
/// differently, so a retry can succeed.
pub const MAX_RETRIES: u32 = 4;
/// The least and the largest factor by which each further failure raises the barrier parameter.
pub const BARRIER_INCREASE: f64 = 2.0;
pub const MAX_BARRIER_INCREASE: f64 = 1e3;
/// In f32, the frame is orthogonalised before each factorisation from this step on.
pub const MAX_OBLIQUE_STEPS: u32 = 4;
/// The tolerance of the eigensolver in f32, relative to the root of the barrier per count and dimension.
pub const EIGEN_TOLERANCE: f64 = 0.02;

// The choice of method.

/// Gradient steps are tried above this many unknowns in f64. In f32 they seldom reach a certificate,
/// and are tried only where the full Hessian is optional.
pub const MAX_NEWTON_ONLY_UNKNOWNS: usize = 40;
/// Above this budget of gradient steps, Newton's method is not used merely to approach the rounding floor.
pub const EXPENSIVE_NEWTON_BUDGET: u32 = 500;
/// Outcomes per plain sum in a first-order pass. Longer sums round more, and shorter ones spend more
/// on compensation, which costs about one outcome a block.
pub const BLOCK_LEN: usize = 64;

// Gradient steps.

/// A step is accepted if it is at most this many times too long for the curvature that it met.
pub const MAX_STEP_RATIO: f64 = 8.0;
/// After this many steps without progress, only steps that lower the loss are accepted.
pub const MAX_STALLED_STEPS: u32 = 100;
/// After this many consecutive steps below the rounding level, the method has stalled.
pub const MAX_NEGLIGIBLE_STEPS: u32 = 30;

//! Core's `Decisions`.

use lbsda_core::poisson::{Component, Criteria, Decision, Decisions, Detectors, Finding, Mixture};
use lbsda_core::traits::{Domain, Real};

use crate::apparatus::{ApparatusArrays, lbsda_apparatus};
use crate::arguments::{OutParam, lbsda_floats, read_ref, read_slice, require_len};
use crate::code::*;
use crate::model::Model;
use crate::object::{
    ObjectAllocator, ObjectType, assert_capacity, init_from_slice, init_with, value_ptr,
};

/// Decides which components are present in a spectrum, in steps of bounded cost. Declare an array of
/// `LBSDA_DECISIONS_LEN(dim, outcomes)`.
#[repr(C)]
pub struct lbsda_decisions {
    pub opaque: u64,
}

impl ObjectType for lbsda_decisions {
    const MAGIC: u8 = 0x1b;
}

pub const LBSDA_DECISIONS_POINTERS_: usize = 112;
pub const LBSDA_DECISIONS_POINTS_: usize = 24;
pub const LBSDA_DECISIONS_SQUARES_: usize = 8;

/// Expected counts at amplitude 1, without error.
pub const LBSDA_EXACT: u32 = 0;
/// Expected counts without error, at an amplitude that is known to be 1, such as dark counts.
pub const LBSDA_KNOWN: u32 = 1;
/// The measured counts of one source, background included. Amplitude 1 is the same net rate.
pub const LBSDA_TEMPLATE: u32 = 2;
/// The measured counts without a source, at a known amplitude. There is at most one background.
pub const LBSDA_BACKGROUND: u32 = 3;
/// The same, with an amplitude that is estimated.
pub const LBSDA_FITTED_BACKGROUND: u32 = 4;
/// The change of the expected counts with one standard deviation of a parameter, such as the gain.
pub const LBSDA_NUISANCE: u32 = 5;

/// What one column of the rows holds.
#[repr(C)]
pub struct lbsda_component {
    /// `LBSDA_EXACT`, `LBSDA_KNOWN`, `LBSDA_TEMPLATE`, `LBSDA_BACKGROUND`, `LBSDA_FITTED_BACKGROUND`
    /// or `LBSDA_NUISANCE`.
    pub kind: u32,
    /// For a measured column: the live time of the spectrum over that of the column.
    pub scale: f32,
}

/// A spectrum and its detection parameters. The fields after `seconds` may be zero. None of its arrays
/// is borrowed: each may change once `lbsda_decisions_init` has returned.
#[repr(C)]
pub struct lbsda_spectrum {
    /// One count for each channel.
    pub counts: *const u32,
    pub channels: usize,
    /// The live time.
    pub seconds: f32,
    /// Amplitudes to start from, or none. Those of a fit save most of the work.
    pub start: lbsda_floats,
    /// The probability that an absent component is detected, below 0.5. 0 means 0.001.
    pub false_alarm: f32,
    /// The confidence level of upper limits, above 0.5. 0 means 0.95.
    pub confidence: f32,
    /// For measured templates: what each column holds. The rows are then counts and not rates,
    /// `seconds` is ignored, and the apparatus may have no efficiencies or dark rates.
    pub components: *const lbsda_component,
    pub components_len: usize,
}

/// Whether a component is present.
#[repr(i32)]
pub enum lbsda_decision {
    /// Its amplitude is not significant. The upper limit bounds it.
    LBSDA_NOT_DETECTED = 0,
    /// Its amplitude is significant against both shot noise and the misfit.
    LBSDA_DETECTED = 1,
    /// The fit is poor, and the misfit could produce this amplitude or mask a large one.
    LBSDA_UNDECIDED = 2,
}

/// The detection result for one component.
#[repr(C)]
pub struct lbsda_finding {
    pub decision: lbsda_decision,
    pub amplitude: f32,
    /// The standard error, inflated after a poor fit.
    pub sigma: f32,
    /// The significance in standard deviations. Far above the threshold it is a lower bound.
    pub significance: f32,
    /// The upper confidence limit on the amplitude. Infinite for a component that is detected.
    pub upper_limit: f32,
    /// Whether the deviance test rejects the model. The fields above already include the misfit.
    pub is_poor_fit: bool,
}

struct Inner<M: Model> {
    domain: M::Domain,
    decisions: Decisions<'static, f32, <M::Domain as Domain>::Shape, u32>,
}

fn parse_component(&lbsda_component { kind, scale }: &lbsda_component) -> Option<Component<f32>> {
    let is_measured = scale > 0.0 && scale.is_finite();
    Some(match kind {
        LBSDA_EXACT => Component::Exact,
        LBSDA_KNOWN => Component::Known,
        LBSDA_TEMPLATE if is_measured => Component::Template { scale },
        LBSDA_BACKGROUND if is_measured => Component::Background { scale, fitted: false },
        LBSDA_FITTED_BACKGROUND if is_measured => Component::Background { scale, fitted: true },
        LBSDA_NUISANCE => Component::Nuisance,
        _ => return None,
    })
}

fn parse_criteria(
    &lbsda_spectrum { false_alarm, confidence, .. }: &lbsda_spectrum,
) -> CResult<Criteria<f32>> {
    if false_alarm == 0.0 && confidence == 0.0 {
        return Ok(Criteria::default());
    }
    let or_default = |given: f32, default: f32| if given == 0.0 { default } else { given };
    Criteria::new(or_default(false_alarm, 0.001), or_default(confidence, 0.95))
        .or(Err(LBSDA_OUT_OF_RANGE))
}

/// Validates `spectrum.components`, which is absent or has `dim` elements.
unsafe fn read_components(spectrum: &lbsda_spectrum, dim: usize) -> CResult<&[lbsda_component]> {
    if spectrum.components.is_null() && spectrum.components_len == 0 {
        return Ok(&[]);
    }
    let kinds = unsafe { read_slice(spectrum.components, spectrum.components_len)? };
    require_len(kinds.len(), dim)?;
    if kinds.iter().all(|kind| parse_component(kind).is_some()) {
        Ok(kinds)
    } else {
        Err(LBSDA_OUT_OF_RANGE)
    }
}

unsafe fn init<M: Model>(
    (object, size): (*mut lbsda_decisions, usize),
    domain: M::Domain,
    apparatus: &lbsda_apparatus,
    spectrum: &lbsda_spectrum,
) -> CResult {
    const {
        let points = LBSDA_DECISIONS_POINTS_ + LBSDA_DECISIONS_SQUARES_ * M::MAX_POINT_LEN;
        assert_capacity::<M, Inner<M>>(LBSDA_DECISIONS_POINTERS_, points);
    }
    if !M::Domain::DIAGONAL {
        return Err(LBSDA_NOT_APPLICABLE);
    }
    let (shape, dim) = (domain.shape(), domain.dim());
    let ApparatusArrays { outcomes, operators, efficiencies, dark_rates } =
        unsafe { ApparatusArrays::from_apparatus(apparatus, dim)? };
    let counts = unsafe { read_slice(spectrum.counts, spectrum.channels)? };
    require_len(counts.len(), outcomes)?;
    let (start, kinds) =
        unsafe { (spectrum.start.per_outcome(dim)?, read_components(spectrum, dim)?) };
    if !kinds.is_empty() && efficiencies.len() + dark_rates.len() > 0 {
        return Err(LBSDA_NOT_APPLICABLE);
    }
    if kinds.is_empty() && !spectrum.seconds.is_positive() {
        return Err(LBSDA_OUT_OF_RANGE);
    }
    let criteria = parse_criteria(spectrum)?;
    let mut allocator = unsafe { ObjectAllocator::<_, Inner<M>>::new(object, size)? };
    let (count_buffer, component_buffer) =
        (allocator.allocate(outcomes)?, allocator.allocate(kinds.len())?);
    allocator.invalidate();

    let counts = &*init_from_slice(count_buffer, counts);
    let mixture = if kinds.is_empty() {
        let detectors = Detectors { efficiencies, dark_rates, seconds: spectrum.seconds };
        Mixture::counted(shape, operators, counts, detectors)?
    } else {
        let kind = |k| kinds.get(k).and_then(parse_component).unwrap_or(Component::Exact);
        Mixture::of(shape, operators, init_with(component_buffer, kind), counts)?
    };
    let uniform = mixture.amplitudes(&domain.uniform());
    let decisions =
        Decisions::new(mixture, if start.is_empty() { &uniform } else { start }, criteria)?;
    allocator.finish(M::ID, Inner { domain, decisions })
}

/// Initialises the decisions on a spectrum, in the `size` bytes at `decisions`. The apparatus has
/// `LBSDA_ROWS`, and its arrays are borrowed. For the next spectrum, call this again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_decisions_init(
    decisions: *mut lbsda_decisions,
    size: usize,
    apparatus: *const lbsda_apparatus,
    spectrum: *const lbsda_spectrum,
) -> lbsda_code {
    to_code(|| unsafe {
        let (apparatus, spectrum) = (read_ref(apparatus)?, read_ref(spectrum)?);
        with_model!(apparatus.form, apparatus.dim, |M, domain| {
            init::<M>((decisions, size), domain, apparatus, spectrum)
        })
    })
}

/// Takes up to `steps` steps, and returns `LBSDA_RUNNING` until the findings are ready. A step reads at
/// most 32 channels.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_decisions_advance(
    decisions: *mut lbsda_decisions,
    steps: u32,
) -> lbsda_code {
    with_object!(decisions, |M| {
        let is_done = (*get_ptr::<M>(decisions)?).decisions.advance(steps)?;
        Ok(if is_done { LBSDA_OK } else { LBSDA_RUNNING })
    })
}

/// The finding on one component. It is `LBSDA_NO_ESTIMATE` before the findings are ready, and
/// `LBSDA_NOT_APPLICABLE` for a component that is known, is a nuisance or adds no counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_decisions_finding(
    decisions: *const lbsda_decisions,
    component: usize,
    finding: *mut lbsda_finding,
) -> lbsda_code {
    with_object!(decisions, |M| {
        let (slot, Inner { domain, decisions }) =
            (OutParam::new(finding)?, &*get_ptr::<M>(decisions)?);
        if component >= domain.dim() {
            return Err(LBSDA_WRONG_SIZE);
        }
        let is_poor_fit = decisions.is_poor_fit().ok_or(LBSDA_NO_ESTIMATE)?;
        slot.write(to_c_finding(
            decisions.finding(component).ok_or(LBSDA_NOT_APPLICABLE)?,
            is_poor_fit,
        ));
        Ok(LBSDA_OK)
    })
}

/// Rejects density-matrix models at compile time, which keeps their code out of the library.
#[inline(always)]
unsafe fn get_ptr<M: Model>(object: *const lbsda_decisions) -> CResult<*mut Inner<M>> {
    if M::Domain::DIAGONAL { Ok(unsafe { value_ptr(object) }) } else { Err(LBSDA_NOT_APPLICABLE) }
}

fn to_c_finding(finding: Finding<f32>, is_poor_fit: bool) -> lbsda_finding {
    let Finding { decision, amplitude, sigma, significance, upper_limit } = finding;
    let decision = match decision {
        Decision::Detected => lbsda_decision::LBSDA_DETECTED,
        Decision::NotDetected => lbsda_decision::LBSDA_NOT_DETECTED,
        Decision::Undecided => lbsda_decision::LBSDA_UNDECIDED,
    };
    let upper_limit = upper_limit.unwrap_or(f32::INFINITY);
    lbsda_finding { decision, amplitude, sigma, significance, upper_limit, is_poor_fit }
}

//! Quantities derived from a density matrix.

use lbsda_core::domain::{Const, Density};
use lbsda_core::quantum::State;
use lbsda_core::traits::{Domain, Operator, Shape};

use crate::arguments::{OutParam, as_complex, read_slice, require_len, write_slice};
use crate::code::*;
use crate::model::{BuildShape, Model};
use crate::row_major::RowMajor;

/// The tolerance on the trace of a state and on the squared norm of a ket.
const NORMALISATION_TOLERANCE: f32 = 1e-3;

fn require_normalised(value: f32) -> CResult<()> {
    if (value - 1.0).abs() <= NORMALISATION_TOLERANCE { Ok(()) } else { Err(LBSDA_OUT_OF_RANGE) }
}

/// Reads a density matrix from `len` floats, and checks that it is one.
#[inline(always)]
unsafe fn read_state<S: Shape>(shape: S, state: *const f32, len: usize) -> CResult<State<f32, S>> {
    let (entries, dim) = (as_complex(unsafe { read_slice(state, len)? }), shape.dim());
    require_len(len, 2 * dim * dim)?;
    let (matrix, domain) = (RowMajor(entries), Density::new(shape));
    matrix.check(domain)?;
    require_normalised(matrix.trace(domain))?;
    let entry = |row, column| entries.get(row * dim + column).copied().unwrap_or_default();
    Ok(State::from_fn(shape, entry))
}

/// The shape of the model's states that have `len` floats.
fn find_shape<M: Model>(len: usize) -> Option<<M::Domain as Domain>::Shape> {
    let min_dim = if M::Shape::IS_RANGE { 1 } else { M::Shape::MAX_DIM };
    let dim = (min_dim..=M::Shape::MAX_DIM).find(|dim| 2 * dim * dim == len)?;
    M::domain(dim).filter(|_| !M::Domain::DIAGONAL).map(Domain::shape)
}

/// Evaluates `$body` with `$shape` as the shape of states of `$len` floats, and returns the code.
macro_rules! with_shape {
    ($len:ident, |$shape:ident| $body:block) => {
        to_code(|| unsafe {
            for_each_model!(M, {
                if let Some($shape) = find_shape::<M>($len) {
                    $body
                    return Ok(LBSDA_OK);
                }
            });
            Err(LBSDA_WRONG_SIZE)
        })
    };
}

/// Writes one scalar `quantity` of a state of dimension `D` to `result`.
#[inline(always)]
unsafe fn write_quantity<const D: usize>(
    (state, len): (*const f32, usize),
    result: *mut f32,
    quantity: impl FnOnce(&State<f32, Const<D>>) -> f32,
) -> lbsda_code {
    to_code(|| unsafe {
        OutParam::new(result)?.write(quantity(&read_state(Const, state, len)?));
        Ok(LBSDA_OK)
    })
}

/// The purity, the trace of the state's square: 1 for a pure state, and 1/dim for white noise.
///
/// Every `lbsda_state_` function takes a density matrix in the layout of `lbsda_measurement_state`. It
/// returns `LBSDA_NOT_HERMITIAN` or `LBSDA_NEGATIVE` beyond a tolerance of 1e-4, and
/// `LBSDA_OUT_OF_RANGE` if the trace differs from 1 by more than 1e-3. The functions for any dimension
/// need one that the library is built for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_purity(
    state: *const f32,
    len: usize,
    purity: *mut f32,
) -> lbsda_code {
    with_shape!(len, |shape| {
        OutParam::new(purity)?.write(read_state(shape, state, len)?.purity());
    })
}

/// The von Neumann entropy, in bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_entropy(
    state: *const f32,
    len: usize,
    bits: *mut f32,
) -> lbsda_code {
    with_shape!(len, |shape| {
        OutParam::new(bits)?.write(read_state(shape, state, len)?.entropy());
    })
}

/// The `dim` eigenvalues, the largest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_eigenvalues(
    state: *const f32,
    len: usize,
    values: *mut f32,
    dim: usize,
) -> lbsda_code {
    with_shape!(len, |shape| {
        let (state, values) = (read_state(shape, state, len)?, write_slice(values, dim)?);
        require_len(dim, shape.dim())?;
        values.iter_mut().zip(state.eigenvalues().iter()).for_each(|(slot, &value)| *slot = value);
    })
}

/// <ket|state|ket>, for a unit ket of 2 x dim floats. Any other norm is `LBSDA_OUT_OF_RANGE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_fidelity_to_ket(
    state: *const f32,
    len: usize,
    ket: *const f32,
    ket_len: usize,
    fidelity: *mut f32,
) -> lbsda_code {
    with_shape!(len, |shape| {
        let (state, ket) = (read_state(shape, state, len)?, read_slice(ket, ket_len)?);
        require_len(ket_len, 2 * shape.dim())?;
        let value = state.fidelity_to_ket(as_complex(ket))?;
        require_normalised(ket.iter().map(|part| part * part).sum())?;
        OutParam::new(fidelity)?.write(value);
    })
}

/// The squared Uhlmann fidelity of two states of `len` floats each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_fidelity(
    state: *const f32,
    other: *const f32,
    len: usize,
    fidelity: *mut f32,
) -> lbsda_code {
    with_shape!(len, |shape| {
        let (state, other) = (read_state(shape, state, len)?, read_state(shape, other, len)?);
        OutParam::new(fidelity)?.write(state.fidelity(&other));
    })
}

/// One qubit: the azimuth of the polarised part, 0 for H and pi/4 for D.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_azimuth(
    state: *const f32,
    len: usize,
    radians: *mut f32,
) -> lbsda_code {
    unsafe { write_quantity::<2>((state, len), radians, State::azimuth) }
}

/// One qubit: the ellipticity angle of the polarised part, 0 for linear light and pi/4 for R.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_ellipticity(
    state: *const f32,
    len: usize,
    radians: *mut f32,
) -> lbsda_code {
    unsafe { write_quantity::<2>((state, len), radians, State::ellipticity) }
}

/// Two qubits: the concurrence, 0 for a separable state and 1 for a Bell state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_concurrence(
    state: *const f32,
    len: usize,
    concurrence: *mut f32,
) -> lbsda_code {
    unsafe { write_quantity::<4>((state, len), concurrence, State::concurrence) }
}

/// Two qubits: the magnitude of the partial transpose's negative eigenvalue, 0.5 for a Bell state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_negativity(
    state: *const f32,
    len: usize,
    negativity: *mut f32,
) -> lbsda_code {
    unsafe { write_quantity::<4>((state, len), negativity, State::negativity) }
}

/// Two qubits: the CHSH value at the best settings, which is at most 2 for a local model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lbsda_state_chsh(
    state: *const f32,
    len: usize,
    chsh: *mut f32,
) -> lbsda_code {
    unsafe { write_quantity::<4>((state, len), chsh, State::chsh) }
}

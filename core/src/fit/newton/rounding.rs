//! Rounds the source F*F to a state. At 1e9 counts the last bit of an f32 entry matters to the gap.

use crate::compensated::add_product;
use crate::linalg::folded;
use crate::linalg::slices::{scale, set_at};
use crate::problem::min_relative_eigenvalue;
use crate::{Domain, Entry, Real};

/// The state and tr F*F. A matrix is lifted by more than its rounding error, so that the difference
/// from the exact state is positive.
#[inline(never)]
pub fn round_with_lift<T: Real, D: Domain<Real = T>>(domain: D, frame: &D::Frame) -> (D::Point, T) {
    let mut state = domain.frame_to_point(frame);
    let trace = domain.trace(&state);
    scale(&mut state, T::ONE / trace);
    if !D::DIAGONAL {
        domain.add_identity(&mut state, min_relative_eigenvalue(domain));
    }
    (state, trace)
}

/// The nearest matrix to F*F/`trace` + `shift` × I, and `trace` times that matrix less F*F.
#[inline(never)]
pub fn round_to_nearest<T: Real, D: Domain<Real = T>>(
    domain: D,
    frame: &D::Frame,
    trace: T,
    shift: T,
) -> (D::Point, D::Point) {
    let (d, source) = (domain.dim(), domain.frame_to_point(frame));
    let (mut state, mut error) = (domain.zeros(), domain.zeros());
    let Some(factor) = domain.get_factor(frame) else { return (state, error) };
    for j in 0..d {
        for k in j..d {
            // The real and imaginary parts: a first estimate, and its error in double-word arithmetic.
            let estimate: D::Entry = folded::entry(&source, d, j, k);
            let estimate = [estimate.re() / trace, estimate.im() / trace];
            let (mut re, mut im) = ([T::ZERO; 2], [T::ZERO; 2]);
            add_product(&mut re, trace, estimate[0]);
            add_product(&mut im, trace, estimate[1]);
            for row in 0..d {
                let (a, b) = (factor.get(row, j), factor.get(row, k));
                add_product(&mut re, -a.re(), b.re());
                if D::Entry::COMPLEX {
                    add_product(&mut re, -a.im(), b.im());
                }
                if D::Entry::COMPLEX && j != k {
                    add_product(&mut im, -a.re(), b.im());
                    add_product(&mut im, a.im(), b.re());
                }
            }
            let (re_error, im_error) = (re[0] + re[1], im[0] + im[1]);
            let re = estimate[0] + (if j == k { shift } else { T::ZERO } - re_error / trace);
            let im = estimate[1] - im_error / trace;
            let (re, im) =
                if re.abs() < im.abs() { (align(re, im), im) } else { (re, align(im, re)) };
            let re_error = re_error + trace * (re - estimate[0]);
            let im_error = im_error + trace * (im - estimate[1]);
            for (index, sign) in [(j * d + k, T::ONE), (k * d + j, -T::ONE)] {
                set_at(&mut state, index, re + sign * im);
                set_at(&mut error, index, re_error + sign * im_error);
            }
        }
    }
    (state, error)
}

/// Rounds `smaller` so that `larger` ± `smaller` is exact. Folding and unfolding then lose nothing.
#[inline(always)]
fn align<T: Real>(smaller: T, larger: T) -> T {
    let larger = if smaller < T::ZERO { -larger.abs() } else { larger.abs() };
    (larger + smaller) - larger
}

//! Square roots by the processor, where libm's are slow. All are correctly rounded, so they agree.
#![allow(unsafe_code)]

pub use implementation::{double, single};

/// libm's square root is software on Arm: 48 instructions.
#[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
mod implementation {
    pub use libm::sqrt as double;

    #[inline(always)]
    pub fn single(mut value: f32) -> f32 {
        // SAFETY: every hard-float target has VSQRT, and it touches only the named register.
        // Stable Rust cannot name an FPU register as an operand on these targets, only clobber one.
        unsafe {
            core::arch::asm!(
                "vmov s0, {value}",
                "vsqrt.f32 s0, s0",
                "vmov {value}, s0",
                value = inout(reg) value,
                out("s0") _,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        value
    }
}

/// libm spells the instruction in its old SSE encoding, which stalls AVX code for about 100 cycles.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod implementation {
    use core::arch::x86_64::{
        _mm_cvtsd_f64, _mm_cvtss_f32, _mm_set1_pd, _mm_set1_ps, _mm_sqrt_pd, _mm_sqrt_ps,
    };

    #[inline(always)]
    pub fn single(value: f32) -> f32 {
        // SAFETY: this module is compiled only for targets with SSE2.
        unsafe { _mm_cvtss_f32(_mm_sqrt_ps(_mm_set1_ps(value))) }
    }

    #[inline(always)]
    pub fn double(value: f64) -> f64 {
        // SAFETY: as above.
        unsafe { _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set1_pd(value))) }
    }
}

#[cfg(not(any(
    all(target_arch = "arm", target_abi = "eabihf"),
    all(target_arch = "x86_64", target_feature = "sse2")
)))]
mod implementation {
    pub use libm::{sqrt as double, sqrtf as single};
}

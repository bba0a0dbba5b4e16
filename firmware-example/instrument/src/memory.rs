//! The largest problem that a board accepts, and how its RAM is divided for one problem.

use core::mem::MaybeUninit;

use board::RAM_BYTES;
use lbsda_core::measurement::Tally;
use lbsda_core::{Hermitian, Simplex};
use lbsda_protocol::{Layout, Limits, TALLY_BYTES};

struct Sizes {
    matrix_dim: usize,
    simplex_dim: usize,
    /// The memory for all outcomes' operators and counters.
    bytes: usize,
    #[cfg_attr(feature = "pulses", expect(dead_code, reason = "QEMU has no Pico"))]
    simulated_outcomes: usize,
}

/// Larger dimensions need more stack. The remaining RAM holds the outcomes.
const SIZES: Sizes = match RAM_BYTES >> 10 {
    ..128 => Sizes { matrix_dim: 4, simplex_dim: 16, bytes: 3168, simulated_outcomes: 64 },
    128..4096 => Sizes { matrix_dim: 8, simplex_dim: 36, bytes: 88 << 10, simulated_outcomes: 256 },
    4096.. => Sizes { matrix_dim: 16, simplex_dim: 512, bytes: 2 << 20, simulated_outcomes: 1024 },
};
pub const MATRIX_DIM: usize = SIZES.matrix_dim;
pub const SIMPLEX_DIM: usize = SIZES.simplex_dim;
#[cfg(not(feature = "pulses"))]
pub const SIMULATED_OUTCOMES: usize = SIZES.simulated_outcomes;

pub const LIMITS: Limits = Limits {
    matrix_dim: MATRIX_DIM as u16,
    simplex_dim: SIMPLEX_DIM as u16,
    bytes: SIZES.bytes as u32,
    detector_outcomes: crate::detector::OUTCOMES as u16,
    emulated: board::EMULATED,
};

const SCRATCH: usize =
    max_usize(Hermitian::<f32, MATRIX_DIM>::SCRATCH, Simplex::<f32, SIMPLEX_DIM>::SCRATCH);
const POINT: usize = max_usize(MATRIX_DIM * MATRIX_DIM, SIMPLEX_DIM);
/// In 8-byte words: the outcomes' memory, a target ket with its alarm level, and padding for up to
/// three slices that end in the middle of a word.
const ARENA_WORDS: usize = SIZES.bytes / 8 + (MATRIX_DIM + 1) + 2;

const _: () = assert!(size_of::<Tally<f32>>() <= TALLY_BYTES as usize);

const fn max_usize(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}

pub struct Memory {
    arena: [MaybeUninit<u64>; ARENA_WORDS],
    scratch: [f32; SCRATCH],
    points: [[f32; POINT]; 2],
}

impl Memory {
    pub const fn new() -> Self {
        Self { arena: [MaybeUninit::zeroed(); _], scratch: [0.0; _], points: [[0.0; _]; _] }
    }

    /// For a layout within the limits, returns an arena for its outcomes, a fit's scratch, and two
    /// estimates.
    pub fn partition(&mut self, layout: &Layout) -> (Arena<'_>, &mut [f32], [&mut [f32]; 2]) {
        let points = self.points.each_mut().map(|point| &mut point[..layout.point_len()]);
        (Arena(&mut self.arena), &mut self.scratch, points)
    }
}

/// A bump allocator. [`Layout::bytes_per_outcome`] bounds what may be allocated.
pub struct Arena<'a>(&'a mut [MaybeUninit<u64>]);

impl<'a> Arena<'a> {
    /// Allocates `len` copies of `value`.
    pub fn allocate<T: Copy>(&mut self, len: usize, value: T) -> &'a mut [T] {
        const { assert!(align_of::<T>() <= align_of::<u64>()) };
        let words = (len * size_of::<T>()).div_ceil(size_of::<u64>());
        let (taken, rest) = core::mem::take(&mut self.0).split_at_mut(words);
        self.0 = rest;
        let first = taken.as_mut_ptr().cast::<T>();
        // SAFETY: the words are ours for 'a, are aligned for `T` and hold `len` of them, and each is
        // written before the slice is made.
        unsafe {
            (0..len).for_each(|index| first.add(index).write(value));
            core::slice::from_raw_parts_mut(first, len)
        }
    }
}

//! Converts frames of samples to event counts, indexed by the pattern of inputs that fired.

/// A pattern has a bit for each input.
pub const PATTERNS: usize = 256;

/// Counts the rising edges in frames. Edges that are close together form one event.
#[repr(C)] // With the counts first, the inner loop needs no offset to them.
pub struct Patterns {
    /// Events by pattern, modulo 2³². Pattern 0 counts frames without a rising edge, and is
    /// ignored.
    pub counts: [u32; PATTERNS],
    /// The last sample of the last frame.
    levels: u32,
    /// The coincidence window as a mask: one byte of ones for each sample of the maximum separation.
    window: u32,
}

impl Patterns {
    pub const fn new() -> Self {
        Self { counts: [0; _], levels: 0, window: 0 }
    }

    /// Makes edges coincide if they are at most `max_separation` samples apart.
    pub fn set_max_separation(&mut self, max_separation: u8) {
        self.window = !u32::MAX.unbounded_shl(8 * u32::from(max_separation));
    }

    /// Runs from RAM, so that a fit cannot evict it from the flash cache.
    #[unsafe(link_section = ".data.count_frames")]
    #[inline(never)]
    pub fn count_frames(&mut self, frames: &[u32]) {
        // Hides the address, which the compiler would otherwise load again for each frame.
        let this = core::hint::black_box(self);
        let mut levels = this.levels;
        for &frame in frames {
            // All inputs are low: this frame is only the falling edge of a pulse.
            if frame == 0 {
                levels = 0;
                continue;
            }
            let samples = reorder_samples(frame);
            let edges = samples & !(samples << 8 | levels);
            levels = samples >> 24;
            if edges >> 8 == 0 {
                this.add(edges as u8);
            } else {
                core::hint::cold_path();
                this.count_edge_groups(edges);
            }
        }
        this.levels = levels;
    }

    /// Updates `levels` from `frame`, without counting its edges.
    pub fn skip(&mut self, frame: u32) {
        self.levels = frame >> 24;
    }

    /// Counts the events in a frame that has edges after its first sample.
    #[inline(always)]
    fn count_edge_groups(&mut self, mut edges: u32) {
        let mut pattern = 0;
        while edges != 0 {
            let rising = edges as u8;
            edges >>= 8;
            if rising == 0 {
                continue;
            }
            // A second pulse on one input is an event of its own, or it would be lost.
            if pattern & rising != 0 {
                self.add(core::mem::take(&mut pattern));
            }
            pattern |= rising;
            if edges & self.window == 0 {
                self.add(core::mem::take(&mut pattern));
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, pattern: u8) {
        let count = &mut self.counts[usize::from(pattern)];
        *count = count.wrapping_add(1);
    }
}

/// Puts a frame's samples in time order, the earliest in the lowest byte. PIO delivers the first
/// two swapped.
#[inline(always)]
fn reorder_samples(frame: u32) -> u32 {
    let pairs_swapped = frame.swap_bytes().rotate_left(16);
    frame ^ ((frame ^ pairs_swapped) & 0xffff)
}

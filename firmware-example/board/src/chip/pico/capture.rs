//! PIO samples the inputs every other cycle, and DMA copies the samples around each edge to a ring
//! buffer.
//!
//! A *frame* is one word of four successive samples, a byte each. It begins with the first sample
//! that differs from the one before. No sample is skipped between frames, so no edge is missed.

use super::peripherals;
use super::pins::FIRST_INPUT;

/// The ring's length: 2¹⁵ bytes, the most that the DMA's address wrapping allows.
pub const RING_FRAMES: u32 = 1 << (RING_BITS - 2);
const RING_BITS: u8 = 15;
/// The frames between two restarts of the DMA channel, after which [`write_position`] wraps. At 64 ns
/// per frame that takes at least 16 ms, and the position is read far more often.
pub const TRANSFER_FRAMES: u32 = 1 << 18;

const DATA_CHANNEL: usize = 0;
const CONTROL_CHANNEL: usize = 1;
/// The DMA request of the receive FIFO of PIO 0's first state machine, on both chips.
const FIFO_REQUEST: u8 = 4;

unsafe extern "C" {
    /// The linker script places the ring at the start of the RAM, since it must be aligned to its
    /// size.
    static mut FRAME_RING: [u32; RING_FRAMES as usize];
}

const RING: *mut u32 = (&raw mut FRAME_RING).cast();
/// DMA reads this from RAM, since the FIFO could overflow during a read from flash.
#[unsafe(link_section = ".data.transfer_frames")]
static TRANSFER_FRAMES_IN_RAM: u32 = TRANSFER_FRAMES;

/// Sets up the state machine, stopped, and the DMA behind it.
pub fn start() {
    // Each instruction takes one cycle, and every other one reads the pins. Y holds the last sample.
    // A frame's first sample can be shifted in only after its second: see `patterns::reorder_samples`.
    let program = pio::pio_asm!(
        "frame:",
        "    in pins, 8",
        "    in x, 8",
        "    in pins, 8",
        "    nop",
        "    mov y, pins",
        "    in y, 8",
        ".wrap_target",
        "    mov x, pins",
        "    jmp x!=y frame",
        ".wrap",
    )
    .program;
    let pio = peripherals().PIO0;
    // SAFETY, here and below: the values are within their registers' fields.
    for (address, &instruction) in program.code.iter().enumerate() {
        pio.instr_mem(address).write(|w| unsafe { w.bits(instruction.into()) });
    }
    // As after reset, the clock is undivided and each input passes a two-stage synchroniser.
    let machine = pio.sm(0);
    machine.sm_execctrl().write(|w| unsafe {
        w.wrap_bottom().bits(program.wrap.target).wrap_top().bits(program.wrap.source)
    });
    machine.sm_pinctrl().write(|w| unsafe { w.in_base().bits(FIRST_INPUT as u8) });
    machine.sm_shiftctrl().write(|w| w.autopush().set_bit().fjoin_rx().set_bit());
    start_dma();
}

/// The first channel copies [`TRANSFER_FRAMES`] frames from the FIFO to the ring. The second then reloads its
/// transfer count, which restarts it at the same address.
fn start_dma() {
    // SAFETY: DMA has not begun. The frame before the first is read for its levels, which are low.
    unsafe { RING.add(RING_FRAMES as usize - 1).write_volatile(0) };
    let (dma, fifo) = (peripherals().DMA, peripherals().PIO0.rxf(0).as_ptr());
    peripherals().BUSCTRL.bus_priority().write(|w| w.dma_r().set_bit().dma_w().set_bit());
    let (data_channel, control_channel) = (dma.ch(DATA_CHANNEL), dma.ch(CONTROL_CHANNEL));
    let restart = data_channel.ch_al1_trans_count_trig().as_ptr();
    control_channel
        .ch_read_addr()
        .write(|w| unsafe { w.bits(&raw const TRANSFER_FRAMES_IN_RAM as u32) });
    control_channel.ch_write_addr().write(|w| unsafe { w.bits(restart as u32) });
    control_channel.ch_trans_count().write(|w| unsafe { w.bits(1) });
    // A channel that is chained to itself starts no other.
    control_channel.ch_al1_ctrl().write(|w| unsafe {
        w.data_size().size_word().treq_sel().permanent().chain_to().bits(CONTROL_CHANNEL as u8);
        w.en().set_bit()
    });
    data_channel.ch_read_addr().write(|w| unsafe { w.bits(fifo as u32) });
    data_channel.ch_write_addr().write(|w| unsafe { w.bits(RING as u32) });
    data_channel.ch_trans_count().write(|w| unsafe { w.bits(TRANSFER_FRAMES) });
    data_channel.ch_ctrl_trig().write(|w| unsafe {
        w.data_size()
            .size_word()
            .treq_sel()
            .bits(FIFO_REQUEST)
            .chain_to()
            .bits(CONTROL_CHANNEL as u8);
        w.incr_write().set_bit().ring_sel().set_bit().ring_size().bits(RING_BITS).en().set_bit()
    });
}

/// Starts or stops the sampling.
pub fn set_sampling(on: bool) {
    peripherals().PIO0.ctrl().write(|w| unsafe { w.sm_enable().bits(on.into()) });
}

/// The frames that have reached the ring, modulo [`TRANSFER_FRAMES`].
pub fn write_position() -> u32 {
    let remaining = peripherals().DMA.ch(DATA_CHANNEL).ch_trans_count().read().bits();
    // The barrier keeps later reads of the ring from happening before this read of the position.
    cortex_m::asm::dmb();
    TRANSFER_FRAMES.wrapping_sub(remaining) % TRANSFER_FRAMES
}

/// Up to `max_len` frames from `position`, without wrapping around the ring buffer.
///
/// # Safety
///
/// DMA must have written them, and must not overwrite them while they are borrowed.
pub unsafe fn get_frames<'a>(position: u32, max_len: u32) -> &'a [u32] {
    let first = position % RING_FRAMES;
    let len = max_len.min(RING_FRAMES - first);
    // SAFETY: the range lies within the ring.
    unsafe { core::slice::from_raw_parts(RING.add(first as _), len as _) }
}

/// Whether the FIFO has been full since the last call, which stops the sampling for a moment.
pub fn has_stalled() -> bool {
    let pio = peripherals().PIO0;
    let stalled = pio.fdebug().read().rxstall().bits();
    pio.fdebug().write(|w| unsafe { w.rxstall().bits(stalled) });
    stalled != 0
}

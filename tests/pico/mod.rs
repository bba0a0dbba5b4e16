//! The UF2 file that users flash, in rp2040js, with pulses on its pins and `lbsda` on its USB port.

mod counting;
mod emulator;
mod float;
mod images;
mod saving;
mod tracking;

//! The boot ROMs' requirements for an image. The emulator checks the RP2040's as it loads it.

use std::process::Command;

use crate::pico::emulator::PICO_DIRECTORY;

#[test]
#[ignore = "needs the Cortex-M targets and Node.js"]
fn pico2_image_is_bootable() {
    let built = Command::new(PICO_DIRECTORY.join("build")).arg("pico2").output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let file = std::fs::read(String::from_utf8(built.stdout).unwrap().trim()).unwrap();
    let words: Vec<_> = file.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let blocks = words.len() as u32 / 128;
    let mut flash = Vec::new();
    for (index, block) in (0..).zip(words.chunks(128)) {
        assert_eq!(block[3..8], [0x1000_0000 + 256 * index, 256, index, blocks, 0xe48b_ff59]);
        flash.extend(&block[8..72]);
    }
    let (stack, reset): (u32, u32) = (flash[0], flash[1]);
    assert_eq!(stack, 0x2008_0000);
    assert!(reset % 2 == 1 && (0x1000_0000..0x1000_0000 + 256 * blocks).contains(&reset));
    // The minimal definition of a secure Arm executable, which must lie in the first 4 kB.
    let definition = [0xffff_ded3, 0x1021_0142, 0x0000_01ff, 0, 0xab12_3579];
    assert!(flash[..1024].windows(5).any(|words| words == definition));
}

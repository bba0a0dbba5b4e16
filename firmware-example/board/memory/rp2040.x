/* Raspberry Pi Pico. The boot ROM checks and runs the first 256 bytes, which set up the flash. */
MEMORY
{
  BOOT2 : ORIGIN = 0x10000000, LENGTH = 256
  FLASH : ORIGIN = 0x10000100, LENGTH = 2M - 256
  RING  : ORIGIN = 0x20000000, LENGTH = 32K
  RAM   : ORIGIN = 0x20008000, LENGTH = 224K
}

FRAME_RING = ORIGIN(RING);

EXTERN(SECOND_STAGE);
SECTIONS
{
  .boot2 ORIGIN(BOOT2) : { KEEP(*(.boot2)); } > BOOT2
} INSERT BEFORE .text;

USBCTRL_IRQ = SerialInterrupt;
TIMER_IRQ_0 = CountingInterrupt;
TIMER_IRQ_1 = GateInterrupt;
IO_IRQ_BANK0 = GateInterrupt;

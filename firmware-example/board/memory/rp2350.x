/* Raspberry Pi Pico 2. */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 4M
  RING  : ORIGIN = 0x20000000, LENGTH = 32K
  RAM   : ORIGIN = 0x20008000, LENGTH = 480K
}

FRAME_RING = ORIGIN(RING);

/* The boot ROM runs only an image that has its definition within the first 4 kB. */
EXTERN(IMAGE_DEFINITION);
SECTIONS
{
  .start_block : ALIGN(4) { KEEP(*(.start_block)); } > FLASH
} INSERT AFTER .vector_table;
_stext = ALIGN(ADDR(.start_block) + SIZEOF(.start_block), 8);

USBCTRL_IRQ = SerialInterrupt;
TIMER0_IRQ_0 = CountingInterrupt;
TIMER0_IRQ_1 = GateInterrupt;
IO_IRQ_BANK0 = GateInterrupt;

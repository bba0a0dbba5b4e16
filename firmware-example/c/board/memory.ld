/* board.cmake gives the addresses. */
ENTRY(reset)

SECTIONS
{
  . = FLASH_START;
  .text : { flash_start = .; KEEP(*(.vectors)) *(.text .text.* .rodata .rodata.*) }
  .ARM.exidx : { *(.ARM.exidx*) }
  data_image = ALIGN(8);

  . = RAM_START;
  .data : AT(data_image) { data_start = .; *(.data .data.*) . = ALIGN(8); data_end = .; }
  .bss (NOLOAD) : { *(.bss .bss.* COMMON) . = ALIGN(8); end = .; }
  stack_top = RAM_START + RAM_SIZE;
}

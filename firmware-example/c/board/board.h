// What startup.c and memory.ld offer to programs.
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

// The image is from flash_start to data_image, and then the initial values of data_start to data_end.
// Statics reach to `end`, and the stack comes down from stack_top.
extern uint32_t flash_start[], data_image[], data_start[], data_end[], end[], stack_top[];

// Writes to QEMU's console, without stdio.
void board_print(const char *text);
// Does nothing, unless a program defines it.
void on_systick(void);

#endif

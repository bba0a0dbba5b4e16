// Counts instructions under QEMU, and logs them for `lbsda bench device`.
#ifndef HARNESS_H
#define HARNESS_H

#include "lbsda.h"

// Checks the counter against a loop of known length.
void check_counter(void);
// Returns the number of instructions that `work` executes.
uint32_t count_instructions(void (*work)(void));
// Logs "bench NAME INSTRUCTIONS BITS", with the bits of one number of the result.
void report(const char *name, uint32_t instructions, float result);
// Fills the unused stack with a known value, for `report_footprint` to find its high-water mark.
void paint_stack(void);
// Logs the program's flash, statics and peak stack, in bytes.
void report_footprint(void);
// Logs `code`, and exits with a failure.
void exit_with_code(lbsda_code code);
// The outcome of the next event, drawn in proportion to the James counts.
uint8_t draw_outcome(const uint32_t *counts);

static inline void check(lbsda_code code) {
    if (code != LBSDA_OK) {
        exit_with_code(code);
    }
}

#endif

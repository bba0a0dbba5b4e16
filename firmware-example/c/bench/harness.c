#include "harness.h"

#include <string.h>
#include <unistd.h>

#include "board.h"

// QEMU is started with `-icount shift=7`, so 125 instructions take 16 µs of the board's time.
#define INSTRUCTIONS 125u
#define TICKS (CLOCK_HZ / 62500u)
#define PERIOD (1u << 24)
#define SYSTICK ((volatile uint32_t *)0xE000E010)
enum { CONTROL, RELOAD, CURRENT };

#define PAINT 0xCCCCCCCCu
// More stack than any program here uses, and less than the smallest board has free.
#define PAINTED_WORDS 3072

static volatile uint32_t periods;
static uint32_t loop_iterations;

void on_systick(void) {
    periods++;
}

__attribute__((noipa)) static uint32_t measure_with_overhead(void (*work)(void)) {
    periods = 0;
    SYSTICK[RELOAD] = PERIOD - 1;
    SYSTICK[CURRENT] = 0;
    SYSTICK[CONTROL] = 7;
    work();
    SYSTICK[CONTROL] = 6;
    __asm__ volatile("isb");
    uint32_t ticks = periods * PERIOD + (PERIOD - SYSTICK[CURRENT]) % PERIOD;
    // The counter rounds down, so add half a tick.
    return ticks / TICKS * INSTRUCTIONS + (ticks % TICKS * INSTRUCTIONS + (INSTRUCTIONS + TICKS) / 2) / TICKS;
}

static void do_nothing(void) {}

uint32_t count_instructions(void (*work)(void)) {
    return measure_with_overhead(work) - measure_with_overhead(do_nothing);
}

static void run_calibration_loop(void) {
    uint32_t remaining = loop_iterations;
    __asm__ volatile(".syntax unified; 1: subs %0, #1; bne 1b" : "+l"(remaining) : : "cc");
}

static volatile uint32_t *stack_bottom(void) {
    return (volatile uint32_t *)((uintptr_t)stack_top - PAINTED_WORDS * sizeof(uint32_t));
}

void paint_stack(void) {
    // Leaves a margin below the current frame.
    uintptr_t in_use = (uintptr_t)__builtin_frame_address(0) - 64;
    for (volatile uint32_t *word = stack_bottom(); (uintptr_t)word < in_use; word++) {
        *word = PAINT;
    }
}

void check_counter(void) {
    loop_iterations = 1;
    uint32_t baseline = count_instructions(run_calibration_loop);
    loop_iterations = 1001;
    if (count_instructions(run_calibration_loop) - baseline != 2000) {
        board_print("instruction counter: 1000 loop iterations did not measure 2000 instructions\n");
        _exit(1);
    }
}

static void print_number(const char *prefix, uint32_t number) {
    char digits[11] = "";
    size_t first = sizeof digits - 1;
    do {
        digits[--first] = (char)('0' + number % 10);
    } while (number /= 10);
    board_print(prefix);
    board_print(&digits[first]);
}

void report(const char *name, uint32_t instructions, float result) {
    uint32_t bits;
    memcpy(&bits, &result, sizeof bits);
    board_print("bench ");
    board_print(name);
    print_number(" ", instructions);
    print_number(" ", bits);
    board_print("\n");
}

void report_footprint(void) {
    volatile uint32_t *high_water_mark = stack_bottom();
    while (*high_water_mark == PAINT) {
        high_water_mark++;
    }
    uint32_t data = (uintptr_t)data_end - (uintptr_t)data_start;
    print_number("flash ", (uintptr_t)data_image - (uintptr_t)flash_start + data);
    print_number(" statics ", (uintptr_t)end - (uintptr_t)data_start);
    print_number(" stack ", (uintptr_t)stack_top - (uintptr_t)high_water_mark);
    board_print("\n");
}

void exit_with_code(lbsda_code code) {
    print_number("lbsda returned the code ", (uint32_t)code);
    board_print("\n");
    _exit(1);
}

uint8_t draw_outcome(const uint32_t *counts) {
    enum { TOTAL = 298488 };
    static uint32_t state;
    state = state * 1664525u + 1013904223u;
    uint32_t rank = (uint32_t)((uint64_t)state * TOTAL >> 32);
    uint8_t outcome = 0;
    while (rank >= counts[outcome]) {
        rank -= counts[outcome++];
    }
    return outcome;
}

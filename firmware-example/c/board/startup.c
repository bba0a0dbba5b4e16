// Starts a Cortex-M under QEMU. Output and the exit status go through semihosting.
#include <unistd.h>

#include "board.h"

enum { WRITE_CHARACTER = 0x03, WRITE_STRING = 0x04, EXIT = 0x18 };
enum { EXIT_SUCCEEDED = 0x20026, EXIT_FAILED = 0x20023 };

int main(void);

static void semihost(uint32_t operation, uintptr_t argument) {
    __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab" : : "r"(operation), "r"(argument) : "r0", "r1", "memory");
}

void board_print(const char *text) {
    semihost(WRITE_STRING, (uintptr_t)text);
}

// newlib's stdio writes through this.
int _write(int file, const char *bytes, int len) {
    (void)file;
    for (int index = 0; index < len; index++) {
        semihost(WRITE_CHARACTER, (uintptr_t)&bytes[index]);
    }
    return len;
}

void _exit(int status) {
    for (;;) {
        semihost(EXIT, status == 0 ? EXIT_SUCCEEDED : EXIT_FAILED);
    }
}

void reset(void) {
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; // CPACR: the FPU is on.
    __asm__ volatile("dsb; isb");
#endif
    const uint32_t *image = data_image;
    for (volatile uint32_t *word = data_start; (uintptr_t)word < (uintptr_t)end; word++) {
        *word = (uintptr_t)word < (uintptr_t)data_end ? *image++ : 0;
    }
    _exit(main());
}

static void on_fault(void) {
    board_print("hard fault\n");
    _exit(1);
}

__attribute__((weak)) void on_systick(void) {}

__attribute__((used, section(".vectors"))) static const struct {
    uint32_t *stack;            // cppcheck-suppress unusedStructMember
    void (*handlers[15])(void); // cppcheck-suppress unusedStructMember
} vectors = {stack_top, {[0] = reset, [2] = on_fault, [14] = on_systick}};

// Runs bare RISC-V code as a Linux process, for qemu-riscv32. There is no C library.
#include "test.h"

int main(void);

static void system_call(long number, long first, const void *second, size_t third) {
    register long a0 __asm__("a0") = first, a7 __asm__("a7") = number;
    register const void *a1 __asm__("a1") = second;
    register size_t a2 __asm__("a2") = third;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a7) : "memory");
}

void board_print(const char *text) {
    for (; *text != 0; text++) {
        system_call(64, 1, text, 1);
    }
}

void _start(void) {
    system_call(93, main(), NULL, 0);
}

// GCC calls these for the tests' own structs.
void *memcpy(void *to, const void *from, size_t size) {
    for (size_t byte = 0; byte < size; byte++) {
        ((volatile char *)to)[byte] = ((const char *)from)[byte];
    }
    return to;
}

void *memset(void *to, int value, size_t size) {
    for (size_t byte = 0; byte < size; byte++) {
        ((volatile char *)to)[byte] = (char)value;
    }
    return to;
}

// Compiled with the firmware's own flags. build.cmake reads the Rust target off the object file.

#if defined(__ARM_PCS_VFP)
#define ABI "eabihf"
#else
#define ABI "eabi"
#endif

#if defined(__ARM_ARCH_6M__)
#define TARGET "thumbv6m-none-eabi"
#elif defined(__ARM_ARCH_7M__)
#define TARGET "thumbv7m-none-eabi"
#elif defined(__ARM_ARCH_7EM__)
#define TARGET "thumbv7em-none-" ABI
#elif defined(__ARM_ARCH_8M_BASE__)
#define TARGET "thumbv8m.base-none-eabi"
#elif defined(__ARM_ARCH_8M_MAIN__) || defined(__ARM_ARCH_8_1M_MAIN__)
#define TARGET "thumbv8m.main-none-" ABI
#elif defined(__riscv) && __riscv_xlen == 32 && defined(__riscv_mul) && defined(__riscv_compressed) && \
    !defined(__riscv_abi_rve)
#if defined(__riscv_float_abi_single) && defined(__riscv_atomic)
#define TARGET "riscv32imafc-unknown-none-elf"
#elif defined(__riscv_float_abi_soft) && defined(__riscv_atomic)
#define TARGET "riscv32imac-unknown-none-elf"
#elif defined(__riscv_float_abi_soft)
#define TARGET "riscv32imc-unknown-none-elf"
#endif
#endif
#ifndef TARGET
#define TARGET ""
#endif

// With softfp, floats are passed in integer registers but the FPU does the arithmetic.
#if defined(__ARM_FP) && !defined(__ARM_PCS_VFP) && defined(__ARM_ARCH_7EM__)
#define CPU "cortex-m4"
#elif defined(__ARM_FP) && !defined(__ARM_PCS_VFP) && defined(__ARM_ARCH_8M_MAIN__) && defined(__ARM_FEATURE_DSP)
#define CPU "cortex-m33"
#else
#define CPU ""
#endif

#if defined(__OPTIMIZE_SIZE__)
#define OPTIMISATION "size"
#else
#define OPTIMISATION "speed"
#endif

#if defined(__ELF__)
#define FORMAT "elf"
#else
#define FORMAT "other"
#endif

extern const char lbsda_probe[];
const char lbsda_probe[] = "lbsda-probe<" TARGET "|" CPU "|" OPTIMISATION "|" FORMAT ">";

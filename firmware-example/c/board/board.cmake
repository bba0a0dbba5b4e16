# Stands in for an SDK: arm-none-eabi-gcc, newlib and start-up code, for a board that QEMU emulates.
set(BOARD mps2-an386 CACHE STRING "mps2-an386, netduinoplus2, microbit or mps2-an505")
set(FLOAT_ABI hard CACHE STRING "hard or softfp, for a board with an FPU")
set(CMAKE_BUILD_TYPE Release CACHE STRING "")

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

# The processor, the origins of flash and RAM, the size of RAM, and the clock.
if(BOARD STREQUAL "mps2-an386")
  set(chip "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=${FLOAT_ABI}" 0 0x20000000 4M 25000000)
elseif(BOARD STREQUAL "netduinoplus2")
  set(chip "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=${FLOAT_ABI}" 0x08000000 0x20000000 128K 168000000)
elseif(BOARD STREQUAL "microbit")
  set(chip "-mcpu=cortex-m0plus" 0 0x20000000 16K 16000000)
elseif(BOARD STREQUAL "mps2-an505")
  set(chip "-mcpu=cortex-m33 -mfloat-abi=${FLOAT_ABI}" 0x10000000 0x38000000 2M 20000000)
else()
  message(FATAL_ERROR "unknown board ${BOARD}")
endif()
list(POP_FRONT chip PROCESSOR FLASH_START RAM_START RAM_SIZE CLOCK_HZ)

function(link_for_board target)
  set(board_directory "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_sources(${target} PRIVATE "${board_directory}/startup.c")
  target_include_directories(${target} PRIVATE "${board_directory}")
  target_compile_definitions(${target} PRIVATE CLOCK_HZ=${CLOCK_HZ})
  target_compile_options(${target} PRIVATE "SHELL:${PROCESSOR}" -ffunction-sections -fdata-sections
                         -std=c99 -Wall -Wextra -Werror -pedantic)
  target_link_options(${target} PRIVATE "SHELL:${PROCESSOR}" -nostartfiles --specs=nano.specs --specs=nosys.specs
                      "LINKER:--defsym=FLASH_START=${FLASH_START},--defsym=RAM_START=${RAM_START}"
                      "LINKER:--defsym=RAM_SIZE=${RAM_SIZE},--fatal-warnings" "-T${board_directory}/memory.ld")
endfunction()

# The C rows of `lbsda bench device`. ../../bench/fit/src/bin/twin.rs does the same work in Rust.
cmake_minimum_required(VERSION 3.18)
include(../board/board.cmake)
project(bench C)
add_subdirectory(../../../core/c lbsda)

foreach(program instructions two_photon)
  add_executable(${program} ${program}.c harness.c)
  link_for_board(${program})
  lbsda_link(${program} kets:4)
endforeach()
# Each is optimised as its Rust counterpart is.
target_compile_options(two_photon PRIVATE -Os)

# The programs of ./footprint, each with the one size that it needs.
function(add_footprint_program program)
  add_executable(${program} EXCLUDE_FROM_ALL programs/${program}.c programs/main.c harness.c)
  link_for_board(${program})
  target_compile_options(${program} PRIVATE -Os)
  lbsda_link(${program} ${ARGN})
endfunction()

add_footprint_program(empty kets:2)
add_footprint_program(qubit_fit kets:2)
add_footprint_program(two_qubit_fit kets:4)
add_footprint_program(tracker kets:4)
add_footprint_program(stream kets:4)
add_footprint_program(spectrum rows:5)

# Two lines give a firmware target the library, built for that target's own processor:
#
#   add_subdirectory(path/to/lbsda/core/c lbsda)
#   lbsda_link(firmware kets:4)
#
# Configured by itself, with -DLBSDA_SIZES=kets:4, this project builds liblbsda.a for other build systems.
cmake_minimum_required(VERSION 3.18)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  project(lbsda C)
endif()

find_program(LBSDA_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin" NO_CMAKE_FIND_ROOT_PATH)
if(NOT LBSDA_CARGO)
  message(FATAL_ERROR "lbsda needs Rust: install it from https://rustup.rs")
endif()
set(LBSDA_RUST_TARGET "" CACHE STRING "The Rust target, if not the one that the C compiler's flags imply")
set(LBSDA_OPTIMISE "" CACHE STRING "speed or size, if not what the C compiler's flags imply")
if(NOT LBSDA_OPTIMISE MATCHES "^(speed|size)?$")
  message(FATAL_ERROR "LBSDA_OPTIMISE = ${LBSDA_OPTIMISE}: expected speed or size")
endif()
set(LBSDA_CARGO_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds. Projects can share it")

# Makes the target `name`, which builds `archive` for `sizes` and for the processor of `reference_target`.
function(_lbsda_build name archive sizes reference_target)
  set(source_directory "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  if(NOT sizes)
    message(FATAL_ERROR "lbsda_link needs at least one size, such as kets:2 or rows:5")
  endif()
  # SDKs keep the processor's flags in different places, and only the compiler sees them all.
  add_library(${name}_probe OBJECT EXCLUDE_FROM_ALL "${source_directory}/cmake/probe.c")
  target_compile_options(${name}_probe PRIVATE "$<TARGET_PROPERTY:${reference_target},COMPILE_OPTIONS>")
  target_include_directories(${name}_probe PRIVATE "$<TARGET_PROPERTY:${reference_target},INCLUDE_DIRECTORIES>")
  set_property(TARGET ${name}_probe PROPERTY INTERPROCEDURAL_OPTIMIZATION OFF)
  if(NOT MSVC)
    set_property(SOURCE "${source_directory}/cmake/probe.c" PROPERTY COMPILE_OPTIONS -fno-lto)
  endif()
  if(NOT CMAKE_C_COMPILER_LOADED)
    set_property(SOURCE "${source_directory}/cmake/probe.c" PROPERTY LANGUAGE CXX)
  endif()

  file(GLOB_RECURSE sources "${source_directory}/src/*.rs" "${source_directory}/../src/*.rs")
  string(REPLACE ";" "," sizes "${sizes}")
  add_custom_command(
    OUTPUT "${archive}"
    COMMAND "${CMAKE_COMMAND}" "-DARCHIVE=${archive}" "-DSIZES=${sizes}" "-DPROBE=$<TARGET_OBJECTS:${name}_probe>"
            "-DCARGO=${LBSDA_CARGO}" "-DCARGO_DIR=${LBSDA_CARGO_DIR}" "-DRUST_TARGET=${LBSDA_RUST_TARGET}"
            "-DIS_CROSS=${CMAKE_CROSSCOMPILING}" "-DAR=${CMAKE_AR}" "-DOBJCOPY=${CMAKE_OBJCOPY}"
            "-DOPTIMISE=${LBSDA_OPTIMISE}" -P "${source_directory}/cmake/build.cmake"
    DEPENDS ${name}_probe "$<TARGET_OBJECTS:${name}_probe>" ${sources} "${source_directory}/build.rs" "${source_directory}/Cargo.toml"
            "${source_directory}/Cargo.lock" "${source_directory}/cmake/build.cmake"
    COMMENT "Building lbsda for ${sizes}"
    VERBATIM)
  add_custom_target(${name} DEPENDS "${archive}")
endfunction()

# lbsda_link(target size...)
#
# Gives `target`, and whatever links to it, the header and a library for these sizes.
function(lbsda_link target)
  set(archive "${CMAKE_CURRENT_BINARY_DIR}/lib${target}_lbsda.a")
  _lbsda_build(${target}_lbsda "${archive}" "${ARGN}" ${target})
  add_dependencies(${target} ${target}_lbsda)
  target_include_directories(${target} PUBLIC "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include")
  # As properties, since a target cannot mix the plain and the keyword form of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES "${archive}")
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${archive}")
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR CMAKE_SYSTEM_NAME STREQUAL "Generic")
    target_link_options(${target} PUBLIC "-Wl,--gc-sections")
  endif()
endfunction()

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(LBSDA_SIZES "kets:2,kets:4" CACHE STRING "The forms and dimensions to build for")
  add_custom_target(lbsda ALL)
  _lbsda_build(archive "${CMAKE_BINARY_DIR}/liblbsda.a" "${LBSDA_SIZES}" lbsda)
  add_dependencies(lbsda archive)
endif()

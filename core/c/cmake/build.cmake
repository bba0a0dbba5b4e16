# Builds ARCHIVE with cargo. CMakeLists.txt runs this script, and gives its variables.
cmake_minimum_required(VERSION 3.18)
get_filename_component(crate "${CMAKE_CURRENT_LIST_DIR}" DIRECTORY)

function(run_checked)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${crate}" RESULT_VARIABLE failure OUTPUT_VARIABLE output
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(failure)
    message(FATAL_ERROR "cannot build lbsda: ${ARGV0} exited with ${failure}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

file(STRINGS "${PROBE}" probe REGEX "lbsda-probe<")
if(NOT probe MATCHES "lbsda-probe<([^|]*)\\|([^|]*)\\|([a-z]+)\\|([a-z]+)>")
  message(FATAL_ERROR "cannot read ${PROBE}")
endif()
set(target "${CMAKE_MATCH_1}")
set(cpu "${CMAKE_MATCH_2}")
set(optimisation "${CMAKE_MATCH_3}")
set(format "${CMAKE_MATCH_4}")

get_filename_component(cargo_directory "${CARGO}" DIRECTORY)
find_program(rustc rustc HINTS "${cargo_directory}" REQUIRED)
run_checked("${rustc}" --print host-tuple)
set(host "${output}")
if(RUST_TARGET)
  set(target "${RUST_TARGET}")
elseif(NOT target AND NOT IS_CROSS)
  set(target "${host}")
elseif(NOT target)
  message(FATAL_ERROR "no Rust target matches the C compiler's flags. Check that they name the processor, "
                      "or set LBSDA_RUST_TARGET to one of `rustc --print target-list`.")
endif()
run_checked("${rustc}" --print target-libdir --target ${target})
file(GLOB core "${output}/libcore-*.rlib")
if(NOT core)
  message(FATAL_ERROR "lbsda needs a Rust target: run `rustup target add ${target}`")
endif()

# The default symbols sort by a hash of the checkout's path, which moves instruction counts.
set(flags -Csymbol-mangling-version=v0)
unset(ENV{RUSTFLAGS})
unset(ENV{CARGO_ENCODED_RUSTFLAGS})
if(cpu)
  # For every crate alike. After LTO, internal calls pass floats in the FPU's registers if the function
  # at hand has an FPU, so a caller and a callee that differ in that would compute wrong numbers.
  set(ENV{RUSTFLAGS} -Ctarget-cpu=${cpu})
endif()
set(options --quiet --locked --release --target ${target} --target-dir "${CARGO_DIR}")
if(OPTIMISE)
  set(optimisation ${OPTIMISE})
endif()
if(optimisation STREQUAL "size")
  list(APPEND options --config "profile.release.package.lbsda-c.opt-level='s'" --features small)
  if(target MATCHES "^thumb")
    # Shares repeated runs of instructions: 1% less flash for 1% more instructions.
    list(APPEND flags -Cllvm-args=-enable-machine-outliner=always)
  endif()
endif()

# Every set of sizes leaves its library under the same name.
file(LOCK "${CARGO_DIR}/lbsda.lock")
set(ENV{LBSDA_SIZES} "${SIZES}")
unset(ENV{MAKEFLAGS})
run_checked("${CARGO}" rustc ${options} -- ${flags})
file(GLOB built "${CARGO_DIR}/${target}/release/liblbsda.a" "${CARGO_DIR}/${target}/release/lbsda.lib")

file(REMOVE "${ARCHIVE}")
if(NOT format STREQUAL "elf")
  run_checked("${CMAKE_COMMAND}" -E copy "${built}" "${ARCHIVE}")
  return()
endif()

# Rust brings its own memcpy, sqrtf and soft floats, which would replace the C library's in the whole
# firmware. So they are linked into one object here, in which only the header's names stay global.
# Each function keeps its own section, for --gc-sections.
run_checked("${rustc}" --print target-libdir)
set(linker "${output}/../bin/rust-lld")
file(READ "${crate}/include/lbsda.h" header)
string(REGEX MATCHALL "\n[a-z][a-z_ ]+[ *]lbsda_[a-z_]+\\(" roots "${header}")
list(TRANSFORM roots REPLACE ".*[ *](lbsda_[a-z_]+)\\(" "--undefined=\\1")
set(unused --remove-section=.llvmbc --remove-section=.llvmcmd)
if(target MATCHES "-none-")
  # Nothing unwinds. GNU ld warns if only some objects have the note.
  list(APPEND unused --remove-section=.ARM.exidx* --remove-section=.ARM.extab* --remove-section=.eh_frame
       --remove-section=.note.GNU-stack)
endif()
run_checked("${linker}" -flavor gnu --relocatable --unique --force-group-allocation --gc-sections ${roots} "${built}"
    -o "${ARCHIVE}.o")
run_checked("${OBJCOPY}" --wildcard --keep-global-symbol=lbsda_* ${unused} --strip-debug
    "${ARCHIVE}.o")
run_checked("${AR}" rcs "${ARCHIVE}" "${ARCHIVE}.o")

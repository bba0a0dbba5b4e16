cmake_minimum_required(VERSION 3.18)
include(board/board.cmake)
project(example C)

add_executable(example main.c)
link_for_board(example)
target_compile_options(example PRIVATE -Os)
target_link_options(example PRIVATE "SHELL:-u _printf_float")

add_subdirectory(../../core/c lbsda)
lbsda_link(example kets:2 kets:4)

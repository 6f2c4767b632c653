cmake_minimum_required(VERSION 3.21)
project(midge_loader_fuzzer C ASM)

add_compile_options("$<$<COMPILE_LANGUAGE:C>:-std=c99;-O1;-g;-Wall;-Wextra;-Wpedantic;-Werror>")
add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link,address,undefined;-fno-sanitize-recover=all>")
add_subdirectory(../../../runtime runtime)
add_executable(loader loader.c)
target_link_libraries(loader midge)
target_link_options(loader PRIVATE -fsanitize=fuzzer,address,undefined)

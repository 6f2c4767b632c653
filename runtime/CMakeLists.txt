# The runtime with every kernel: add_subdirectory this folder, link the target midge, and include midge.h.
cmake_minimum_required(VERSION 3.21)
project(midge C ASM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.S)
add_library(midge STATIC ${sources})
target_include_directories(midge PUBLIC include)
# The assembly must see the core that the C flags name.
set(CMAKE_ASM_FLAGS "${CMAKE_C_FLAGS} ${CMAKE_ASM_FLAGS}")

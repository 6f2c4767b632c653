# The portable runtime under AddressSanitizer and UndefinedBehaviorSanitizer, with the programs that drive it.
cmake_minimum_required(VERSION 3.21)
project(midge_host_tests C ASM)

add_compile_options("$<$<COMPILE_LANGUAGE:C>:-std=c99;-O1;-g;-Wall;-Wextra;-Wpedantic;-Werror>")
add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=address,undefined)
add_subdirectory(../../runtime runtime)

file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source ${programs})
    get_filename_component(program ${source} NAME_WE)
    add_executable(${program} ${source})
    target_link_libraries(${program} midge)
endforeach()

# The arithmetic that Armv6-M takes in place of a 64-bit multiply. 77 is 'M'.
add_executable(fixedpoint_v6m fixedpoint.c)
target_compile_definitions(fixedpoint_v6m PRIVATE __ARM_ARCH_PROFILE=77)
target_link_libraries(fixedpoint_v6m midge)

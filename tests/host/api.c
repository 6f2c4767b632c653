/* The promises of midge.h. Takes two images of one model with one input and one output: the first in the arena
 * and keeping its input, the second with both external. Prints the output for an input of 1, 2, 3... */
#include "midge.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) expect(condition, #condition)

enum { CAPACITY = 1 << 16, GUARD = 64, POISON = 0xA5 };

static uint32_t image[CAPACITY / 4], damaged[CAPACITY / 4];
static uint8_t arena[CAPACITY] __attribute__((aligned(MIDGE_ARENA_ALIGNMENT)));
static uint8_t expected[CAPACITY];

static void expect(int condition, const char *text)
{
    if (!condition) {
        (void)fprintf(stderr, "failed: %s\n", text);
        _Exit(1);
    }
}

static size_t read_image(const char *path)
{
    FILE *file = fopen(path, "rb");
    EXPECT(file != NULL);
    const size_t bytes = fread(image, 1, sizeof image, file);
    EXPECT(fclose(file) == 0);
    return bytes;
}

static void count_up(uint8_t *input, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        input[i] = (uint8_t)(i + 1);
    }
}

static void expect_not_loaded(midge_net *net)
{
    EXPECT(midge_invoke(net) == MIDGE_ERR_NOT_LOADED);
    EXPECT(midge_input(net, 0) == NULL && midge_output(net, 0) == NULL);
    EXPECT(midge_input_bytes(net, 0) == 0 && midge_output_bytes(net, 0) == 0);
    EXPECT(midge_bind_input(net, 0, arena, 1) == MIDGE_ERR_NOT_LOADED);
    midge_reset(net);
}

static void refusals(size_t bytes, size_t arena_bytes)
{
    static midge_net net;
    static const midge_kernel *const no_kernels[] = {NULL};
    expect_not_loaded(&net);
    EXPECT(midge_load(&net, image, bytes, midge_all_kernels, arena, arena_bytes) == MIDGE_OK);
    EXPECT(midge_load(&net, image, bytes, midge_all_kernels, arena, arena_bytes - 1) == MIDGE_ERR_ARENA);
    expect_not_loaded(&net);
    EXPECT(midge_load(&net, image, bytes, midge_all_kernels, arena + 4, arena_bytes) == MIDGE_ERR_ARENA);
    EXPECT(midge_load(&net, image, bytes, midge_all_kernels, NULL, arena_bytes) == MIDGE_ERR_ARENA);
    EXPECT(midge_load(&net, NULL, bytes, midge_all_kernels, arena, arena_bytes) == MIDGE_ERR_MODEL);
    EXPECT(midge_load(&net, image, bytes, no_kernels, arena, arena_bytes) == MIDGE_ERR_UNSUPPORTED);
    expect_not_loaded(&net);
    for (size_t i = 0; i < bytes; i++) {
        EXPECT(midge_load(&net, image, i, midge_all_kernels, arena, arena_bytes) == MIDGE_ERR_MODEL);
        memcpy(damaged, image, bytes);
        ((uint8_t *)damaged)[i] ^= 0x10;
        const midge_status wanted = i / 4 == 1 ? MIDGE_ERR_VERSION : MIDGE_ERR_MODEL;
        EXPECT(midge_load(&net, damaged, bytes, midge_all_kernels, arena, arena_bytes) == wanted);
    }
    memcpy((uint8_t *)damaged + 1, image, bytes);
    EXPECT(midge_load(&net, (uint8_t *)damaged + 1, bytes, midge_all_kernels, arena, arena_bytes) == MIDGE_ERR_MODEL);
}

static void in_the_arena(size_t bytes, size_t arena_bytes)
{
    midge_net net;
    memset(arena, POISON, sizeof arena);
    EXPECT(midge_load(&net, image, bytes + 100, midge_all_kernels, arena + GUARD, arena_bytes) == MIDGE_OK);
    EXPECT(midge_input(&net, 1) == NULL && midge_output(&net, 1) == NULL && midge_output_bytes(&net, 1) == 0);
    EXPECT(midge_bind_input(&net, 0, expected, sizeof expected) == MIDGE_ERR_BINDING);
    count_up(midge_input(&net, 0), midge_input_bytes(&net, 0));
    EXPECT(midge_invoke(&net) == MIDGE_OK);
    memcpy(expected, midge_output(&net, 0), midge_output_bytes(&net, 0));
    EXPECT(midge_invoke(&net) == MIDGE_OK);
    EXPECT(memcmp(expected, midge_output(&net, 0), midge_output_bytes(&net, 0)) == 0);
    for (size_t i = 0; i < GUARD; i++) {
        EXPECT(arena[i] == POISON && arena[GUARD + arena_bytes + i] == POISON);
    }
}

static void external(size_t bytes)
{
    midge_net net;
    EXPECT(midge_load(&net, image, bytes, midge_all_kernels, arena, sizeof arena) == MIDGE_OK);
    const size_t in_bytes = midge_input_bytes(&net, 0), out_bytes = midge_output_bytes(&net, 0);
    uint8_t *input = malloc(in_bytes), *output = malloc(out_bytes);
    count_up(input, in_bytes);
    EXPECT(midge_input(&net, 0) == NULL && midge_invoke(&net) == MIDGE_ERR_BINDING);
    EXPECT(midge_bind_input(&net, 0, input, in_bytes - 1) == MIDGE_ERR_BINDING);
    EXPECT(midge_bind_input(&net, 0, input + 1, in_bytes) == MIDGE_ERR_BINDING);
    EXPECT(midge_bind_input(&net, 1, input, in_bytes) == MIDGE_ERR_BINDING);
    EXPECT(midge_bind_input(&net, 0, input, in_bytes) == MIDGE_OK && midge_invoke(&net) == MIDGE_ERR_BINDING);
    EXPECT(midge_bind_output(&net, 0, output, out_bytes) == MIDGE_OK);
    EXPECT(midge_input(&net, 0) == input && midge_output(&net, 0) == output);
    for (int pass = 0; pass < 2; pass++) {
        EXPECT(midge_invoke(&net) == MIDGE_OK && memcmp(output, expected, out_bytes) == 0);
    }
    EXPECT(fwrite(output, 1, out_bytes, stdout) == out_bytes);
    free(input);
    free(output);
}

int main(int count, char **arguments)
{
    EXPECT(count == 4);
    const size_t bytes = read_image(arguments[1]), arena_bytes = strtoul(arguments[2], NULL, 10);
    refusals(bytes, arena_bytes);
    in_the_arena(bytes, arena_bytes);
    external(read_image(arguments[3]));
    return 0;
}

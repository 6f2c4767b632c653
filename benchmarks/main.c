/* Runs one inference, prints its outputs and then the bytes of stack that it took, and resets the core. */
#include "board.h"
#include "net/net.h"
#include "sample.h"
#include "startup.h"

#define AIRCR REGISTER(0xE000ED0C)
#define AIRCR_SYSTEM_RESET 0x05FA0004U

uint32_t running_layer(void)
{
    return 0;
}

/* No timer, since its interrupts would be counted. */
void systick_start(void)
{
}

static void write_inputs(void)
{
    const uint8_t *next = sample;
    for (unsigned index = 0; index < NET_INPUT_COUNT; index++) {
        uint8_t *input = net_input(index);
        for (uint32_t i = 0; i < input_bytes[index]; i++) {
            input[i] = *next++;
        }
    }
}

int main(void)
{
    const uint32_t *stack_pointer = NULL;
    __asm__ volatile("mov %0, sp" : "=r"(stack_pointer));
    board_init();
    if (net_init() == 0) {
        write_inputs();
        if (net_invoke() == 0) {
            const uint32_t stack = startup_stack_used() - bytes_between(stack_pointer, link_stack_end);
            for (unsigned index = 0; index < NET_OUTPUT_COUNT; index++) {
                board_write(net_output(index), output_bytes[index]);
            }
            board_write((const uint8_t *)&stack, sizeof stack);
        }
    }
    AIRCR = AIRCR_SYSTEM_RESET;
    for (;;) {
    }
}

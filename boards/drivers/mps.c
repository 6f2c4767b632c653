/* Arm's MPS2 and MPS3 boards: a fixed clock and a CMSDK UART. */
#include "board.h"

#define UART_DATA REGISTER(BOARD_UART_BASE + 0x00)
#define UART_STATE REGISTER(BOARD_UART_BASE + 0x04)
#define UART_CTRL REGISTER(BOARD_UART_BASE + 0x08)
#define UART_INTCLEAR REGISTER(BOARD_UART_BASE + 0x0C)
#define UART_BAUDDIV REGISTER(BOARD_UART_BASE + 0x10)

#define NVIC_ISER REGISTER(0xE000E100 + BOARD_UART_RECEIVE_IRQ / 32 * 4)
#define NVIC_ICER REGISTER(0xE000E180 + BOARD_UART_RECEIVE_IRQ / 32 * 4)
#define NVIC_ICPR REGISTER(0xE000E280 + BOARD_UART_RECEIVE_IRQ / 32 * 4)
#define NVIC_BIT (1U << BOARD_UART_RECEIVE_IRQ % 32)

enum { STATE_TX_FULL = 1, STATE_RX_FULL = 2, INTERRUPT_RX = 2 };
enum { CTRL_TX = 1, CTRL_RX = 2, CTRL_RX_INTERRUPT = 8 };

/* QEMU's UART receives some 10 KB a second. So where midge starts QEMU itself, it puts long frames here,
 * through the debug port, and wakes us with a delimiter. */
volatile struct {
    uint32_t count, taken;
    uint8_t bytes[BOARD_FRAME_BYTES];
} board_mailbox;

uint32_t board_init(void)
{
    UART_BAUDDIV = BOARD_CLOCK_HZ / BOARD_BAUD;
    UART_CTRL = CTRL_TX | CTRL_RX | CTRL_RX_INTERRUPT;
    (void)UART_DATA; /* makes QEMU look for bytes that came before the receiver was on */
    systick_start();
    return BOARD_CLOCK_HZ;
}

/* Keeps an idle emulator off the host's processor. The interrupt wakes the core but is never taken. */
static void sleep_until_received(void)
{
    __asm__ volatile("cpsid i" ::: "memory");
    UART_INTCLEAR = INTERRUPT_RX;
    NVIC_ICPR = NVIC_BIT;
    NVIC_ISER = NVIC_BIT;
    if (!(UART_STATE & STATE_RX_FULL)) {
        __asm__ volatile("wfi");
    }
    NVIC_ICER = NVIC_BIT;
    __asm__ volatile("dsb\n isb\n cpsie i" ::: "memory");
}

int board_read(void)
{
    uint32_t taken = board_mailbox.taken;
    if (taken < board_mailbox.count) {
        board_mailbox.taken = taken + 1;
        return board_mailbox.bytes[taken];
    }
    if (!(UART_STATE & STATE_RX_FULL)) {
        sleep_until_received();
    }
    return UART_STATE & STATE_RX_FULL ? (int)(UART_DATA & 0xFF) : -1;
}

void board_write(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        while (UART_STATE & STATE_TX_FULL) {
        }
        UART_DATA = bytes[i];
    }
}

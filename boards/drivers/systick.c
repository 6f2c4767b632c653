/* board_ticks from SysTick, whose 24 bits an interrupt extends to 32. Unlike the DWT's cycle counter,
 * it exists on the Cortex-M0+ and in QEMU. */
#include "board.h"

#define SYST_CSR REGISTER(0xE000E010)
#define SYST_RVR REGISTER(0xE000E014)
#define SYST_CVR REGISTER(0xE000E018)
#define ICSR REGISTER(0xE000ED04)

enum { CSR_ENABLE = 1, CSR_INTERRUPT = 2, CSR_CORE_CLOCK = 4, ICSR_SYSTICK_PENDING = 1 << 26 };
enum { PERIOD = 1 << 24 };

static volatile uint32_t ticks_at_last_wrap;

void systick_handler(void)
{
    ticks_at_last_wrap += PERIOD;
}

void systick_start(void)
{
    SYST_RVR = PERIOD - 1;
    SYST_CVR = 0;
    SYST_CSR = CSR_ENABLE | CSR_INTERRUPT | CSR_CORE_CLOCK;
}

uint32_t board_ticks(void)
{
    uint32_t base, remaining;
    do {
        base = ticks_at_last_wrap;
        remaining = SYST_CVR;
    } while ((ICSR & ICSR_SYSTICK_PENDING) || base != ticks_at_last_wrap);
    return base + (PERIOD - remaining) % PERIOD; /* the interrupt comes at 0, a tick before the reload */
}

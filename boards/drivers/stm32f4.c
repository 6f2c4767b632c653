/* STM32F4: the PLL from the internal 16 MHz oscillator, and USART2.
 *
 * Takes pll_p, pll_q, voltage_scale, overdrive, wait_states, apb1_divider, apb2_divider, uart_port (0 is A),
 * uart_tx_pin, uart_rx_pin and uart_function from [defines]. */
#include "stm32.h"

#define RCC_CR REGISTER(0x40023800)
#define RCC_PLLCFGR REGISTER(0x40023804)
#define RCC_CFGR REGISTER(0x40023808)
#define RCC_AHB1ENR REGISTER(0x40023830)
#define RCC_APB1ENR REGISTER(0x40023840)
#define FLASH_ACR REGISTER(0x40023C00)
#define PWR_CR REGISTER(0x40007000)
#define PWR_CSR REGISTER(0x40007004)
#define USART_SR REGISTER(0x40004400)
#define USART_DR REGISTER(0x40004404)
#define USART_BRR REGISTER(0x40004408)
#define USART_CR1 REGISTER(0x4000440C)
#define GPIO_BASE (0x40020000 + BOARD_UART_PORT * 0x400)

#define PLLCFGR_FIELDS 0x0F437FFFU /* Q, source, P, N and M */
#define APB_PRESCALER(divider) ((divider) == 1 ? 0U : (divider) == 2 ? 4U : (divider) == 4 ? 5U : 6U)

enum { HSI_HZ = 16000000, PLL_INPUT_HZ = 2000000 };
enum { GATE_USART2 = 17, GATE_PWR = 28 };
enum { PWR_VOLTAGE_SHIFT = 14, PWR_OVERDRIVE = 1 << 16, PWR_OVERDRIVE_SWITCH = 1 << 17 };
enum { SOURCE_PLL = 2, CR1_ENABLE = 1 << 13, SR_OVERRUN = 1 << 3 };

static bool start_overdrive(void)
{
    PWR_CR |= PWR_OVERDRIVE;
    if (!became_set(&PWR_CSR, PWR_OVERDRIVE)) {
        return false;
    }
    PWR_CR |= PWR_OVERDRIVE_SWITCH;
    return became_set(&PWR_CSR, PWR_OVERDRIVE_SWITCH);
}

/* After a failure the core and both buses run from the internal oscillator, as at reset. */
static bool start_full_clock(void)
{
    const uint32_t multiplier = BOARD_CLOCK_HZ / (PLL_INPUT_HZ / BOARD_PLL_P);
    open_gate(&RCC_APB1ENR, GATE_PWR);
    set_field(&PWR_CR, 3U << PWR_VOLTAGE_SHIFT, BOARD_VOLTAGE_SCALE << PWR_VOLTAGE_SHIFT);
    set_field(&RCC_PLLCFGR, PLLCFGR_FIELDS,
              BOARD_PLL_Q << 24 | (BOARD_PLL_P / 2 - 1) << 16 | multiplier << 6 | HSI_HZ / PLL_INPUT_HZ);
    RCC_CR |= CR_PLL_ON;
    if (!became_set(&RCC_CR, CR_PLL_READY) || (BOARD_OVERDRIVE && !start_overdrive()) || !set_wait_states(&FLASH_ACR)) {
        return false;
    }
    RCC_CFGR = APB_PRESCALER(BOARD_APB2_DIVIDER) << 13 | APB_PRESCALER(BOARD_APB1_DIVIDER) << 10;
    RCC_CFGR |= SOURCE_PLL;
    if (!became(&RCC_CFGR, CFGR_SWITCH_STATUS, SOURCE_PLL << 2)) {
        RCC_CFGR = 0;
        return false;
    }
    return true;
}

uint32_t board_init(void)
{
    FLASH_ACR |= ACR_PREFETCH_AND_CACHES;
    const bool full = start_full_clock();
    const uint32_t bus_hz = full ? BOARD_CLOCK_HZ / BOARD_APB1_DIVIDER : HSI_HZ;
    open_gate(&RCC_AHB1ENR, BOARD_UART_PORT);
    open_gate(&RCC_APB1ENR, GATE_USART2);
    connect_pin(GPIO_BASE, BOARD_UART_TX_PIN);
    connect_pin(GPIO_BASE, BOARD_UART_RX_PIN);
    USART_BRR = (bus_hz + BOARD_BAUD / 2) / BOARD_BAUD;
    USART_CR1 = CR1_ENABLE | UART_RECEIVE_AND_SEND;
    systick_start();
    return full ? BOARD_CLOCK_HZ : HSI_HZ;
}

int board_read(void)
{
    /* Reading the status and then the data also clears an overrun. */
    return USART_SR & (UART_RECEIVED | SR_OVERRUN) ? (int)(USART_DR & 0xFF) : -1;
}

void board_write(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count && became_set(&USART_SR, UART_CAN_SEND); i++) {
        USART_DR = bytes[i];
    }
}

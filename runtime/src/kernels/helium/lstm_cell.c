/* The cells of an integer LSTM. */
#include "../../maths/sigmoid_s16.h"
#include "../../micro/helium/lstm.h"
#include "../../records/helium_lstm.h"
#include "../elements.h"
#include "../lstm.h"

static bool is_right_shift(uint32_t shift)
{
    return shift >= 1 && shift <= 30;
}

static bool configure(const midge_net *net, const void *record)
{
    const midge_lstm_cell_s16 *op = record;
    return midge_is_element_size(op->output_bytes) && op->tanh_shift <= 31 && is_right_shift(op->input_right_shift) &&
           is_right_shift(op->output_right_shift) &&
           midge_constant(net, op->table, MIDGE_SIGMOID_ENTRIES, sizeof(uint16_t)) &&
           midge_lstm_fits(net, &op->base, sizeof(int16_t), op->output_bytes);
}

static void execute(const midge_net *net, const void *record)
{
    const midge_lstm_cell_s16 *op = record;
    const uint32_t units = op->base.units;
    midge_helium_cells job = {
        .from_input = midge_address(net, op->base.from_input),
        .from_hidden = midge_address(net, op->base.from_hidden),
        .cell = midge_address(net, op->base.cell),
        .output = midge_address(net, op->base.output),
        .hidden = midge_address(net, op->base.hidden),
        .table = midge_address(net, op->table),
        .units = units,
        .input_multiplier = op->input_multiplier,
        .input_shift = -op->input_right_shift,
        .cell_low = op->cell_low,
        .cell_high = op->cell_high,
        .tanh_multiplier = op->tanh_multiplier,
        .tanh_shift = -op->tanh_shift,
        .output_multiplier = op->output_multiplier,
        .output_shift = -op->output_right_shift,
        .output_zero = op->output_zero,
        .output_bytes = op->output_bytes,
    };
    for (uint32_t batch = 0; batch < op->base.batches; batch++) {
        midge_helium_update_cells(&job);
        job.from_input += 4 * units;
        job.from_hidden += 4 * units;
        job.cell += units;
        job.output = (uint8_t *)job.output + units * job.output_bytes;
        job.hidden = (uint8_t *)job.hidden + units * job.output_bytes;
    }
}

const midge_kernel midge_helium_lstm_cell_kernel = {MIDGE_KERNEL_HELIUM_LSTM_CELL, configure, execute};

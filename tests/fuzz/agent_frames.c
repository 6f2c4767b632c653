/* libFuzzer harness for the agent. The first byte picks how the rest reaches it:
 *   even  as it is, for the framing
 *   odd   as requests of the form (length, message), each in an intact frame, for the commands
 * A model is loaded beforehand if the environment's MIDGE_FUZZ_IMAGE names one. Whatever the agent sends
 * must be intact frames, and no guard byte may change. */
#include "../../firmware/agent/agent.h"
#include "../../firmware/agent/protocol.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STATUS_AT = 5, FRAME_BYTES = 200, MEMORY_BYTES = 1 << 14, WIRE_BYTES = 1 << 16 };

typedef struct {
    uint8_t bytes[WIRE_BYTES];
    size_t written, taken;
} wire;

static wire to_agent, to_host;
static uint8_t image[MEMORY_BYTES];
static size_t image_bytes;

static int take(wire *from)
{
    if (from->taken < from->written) {
        return from->bytes[from->taken++];
    }
    from->taken = from->written = 0;
    return -1;
}

static void put(wire *to, const uint8_t *bytes, size_t count)
{
    if (count > WIRE_BYTES - to->written) {
        abort();
    }
    memcpy(to->bytes + to->written, bytes, count);
    to->written += count;
}

static int agent_read(void)
{
    return take(&to_agent);
}

static int host_read(void)
{
    return take(&to_host);
}

static void agent_write(const uint8_t *bytes, size_t count)
{
    put(&to_host, bytes, count);
}

static void host_write(const uint8_t *bytes, size_t count)
{
    put(&to_agent, bytes, count);
}

static uint32_t no_clock(void)
{
    return 0;
}

static void serve_all(midge_agent *agent, midge_framer *host)
{
    while (to_agent.written != 0) {
        midge_agent_serve(agent);
        midge_span reply;
        while (to_host.taken != to_host.written) {
            if (midge_frame_receive(host, &reply) != MIDGE_FRAME_INTACT || reply.bytes[STATUS_AT] == AGENT_ERR_GUARD) {
                abort();
            }
        }
        to_host.taken = to_host.written = 0;
    }
}

static void read_image(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (file == NULL || (image_bytes = fread(image, 1, sizeof image, file)) == 0 || fclose(file) != 0) {
        abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* Objects of their own, so that the sanitizer sees an overrun of any. */
    static uint8_t memory[MEMORY_BYTES] __attribute__((aligned(MIDGE_ARENA_ALIGNMENT)));
    static uint8_t agent_buffer[FRAME_BYTES], host_buffer[WIRE_BYTES];
    if (size == 0 || size > WIRE_BYTES) {
        return 0;
    }
    if (image_bytes == 0 && getenv("MIDGE_FUZZ_IMAGE")) {
        read_image(getenv("MIDGE_FUZZ_IMAGE"));
    }

    midge_framer host = {host_read, host_write, host_buffer, sizeof host_buffer, 0};
    midge_agent agent = {.framer = {agent_read, agent_write, agent_buffer, sizeof agent_buffer, 0},
                         .workspace = {.kernels = midge_all_kernels, .memory = memory, .memory_bytes = MEMORY_BYTES},
                         .firmware = {.board = "fuzz"},
                         .clock = no_clock};
    midge_agent_start(&agent);
    memcpy(memory, image, sizeof memory);
    if (image_bytes != 0 && midge_workspace_load(&agent.workspace, image_bytes) != MIDGE_OK) {
        abort();
    }

    if (data[0] % 2 == 0) {
        host_write(data + 1, size - 1);
        serve_all(&agent, &host);
        return 0;
    }
    for (size_t at = 1; at < size && data[at] < size - at; at += 1U + data[at]) {
        midge_frame_send(&host, (midge_span){data + at + 1, data[at]}, (midge_span){NULL, 0});
        serve_all(&agent, &host);
    }
    return 0;
}

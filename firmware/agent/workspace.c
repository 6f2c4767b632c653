#include "workspace.h"

enum { GUARD_PATTERN = 0xC5 };

static size_t aligned(size_t bytes)
{
    return (bytes + MIDGE_ARENA_ALIGNMENT - 1) / MIDGE_ARENA_ALIGNMENT * MIDGE_ARENA_ALIGNMENT;
}

/* Takes `bytes` and a guard that begins right after them. Returns NULL if they do not fit. */
static uint8_t *take(midge_workspace *workspace, size_t bytes)
{
    size_t left = workspace->memory_bytes - workspace->used_bytes;
    if (bytes > left || aligned(bytes) + MIDGE_GUARD_BYTES > left ||
        workspace->guard_count == sizeof workspace->guards / sizeof workspace->guards[0]) {
        return NULL;
    }
    uint8_t *start = workspace->memory + workspace->used_bytes;
    workspace->used_bytes += aligned(bytes) + MIDGE_GUARD_BYTES;
    workspace->guards[workspace->guard_count++] = start + bytes;
    for (unsigned i = 0; i < MIDGE_GUARD_BYTES; i++) {
        start[bytes + i] = (uint8_t)(GUARD_PATTERN + i);
    }
    return start;
}

static midge_status bind_external_buffers(midge_workspace *workspace)
{
    midge_net *net = &workspace->net;
    midge_status status = MIDGE_OK;
    for (unsigned i = 0; i < workspace->header->input_count && status == MIDGE_OK; i++) {
        size_t bytes = midge_input_bytes(net, i);
        if (midge_input(net, i) == NULL) {
            status = midge_bind_input(net, i, take(workspace, bytes), bytes);
        }
    }
    for (unsigned i = 0; i < workspace->header->output_count && status == MIDGE_OK; i++) {
        size_t bytes = midge_output_bytes(net, i);
        if (midge_output(net, i) == NULL) {
            status = midge_bind_output(net, i, take(workspace, bytes), bytes);
        }
    }
    return status;
}

static midge_status load(midge_workspace *workspace, const void *image, size_t image_bytes)
{
    workspace->header = image;
    workspace->used_bytes = 0;
    workspace->guard_count = 0;
    if (take(workspace, workspace->flash_image ? 0 : aligned(image_bytes)) == NULL) {
        return MIDGE_ERR_ARENA;
    }
    if (image_bytes < sizeof(midge_header)) {
        return MIDGE_ERR_MODEL;
    }
    /* If there is no room for the arena, the loader still tells a damaged image from a large one. */
    size_t arena_bytes = workspace->header->arena_bytes;
    uint8_t *arena = workspace->lent_arena ? workspace->lent_arena : take(workspace, arena_bytes);
    midge_status status = midge_load(&workspace->net, image, image_bytes, workspace->kernels, arena, arena_bytes);
    return status == MIDGE_OK ? bind_external_buffers(workspace) : status;
}

void midge_workspace_start(midge_workspace *workspace)
{
    workspace->status = MIDGE_ERR_NOT_LOADED;
    if (workspace->flash_image) {
        workspace->status = load(workspace, workspace->flash_image, workspace->flash_image_bytes);
    }
}

midge_status midge_workspace_load(midge_workspace *workspace, size_t image_bytes)
{
    workspace->status = load(workspace, workspace->memory, image_bytes);
    return workspace->status;
}

bool midge_workspace_guards_intact(const midge_workspace *workspace)
{
    for (unsigned guard = 0; guard < workspace->guard_count; guard++) {
        for (unsigned i = 0; i < MIDGE_GUARD_BYTES; i++) {
            if (workspace->guards[guard][i] != (uint8_t)(GUARD_PATTERN + i)) {
                return false;
            }
        }
    }
    return true;
}

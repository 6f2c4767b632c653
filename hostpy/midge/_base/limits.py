"""Sizes past which input is refused, all far above what a Cortex-M can hold."""

MAX_MODEL_BYTES = 256 << 20
MAX_TENSOR_BYTES = 64 << 20
MAX_ARENA_BYTES = 128 << 20
MAX_IMAGE_BYTES = 128 << 20
MAX_LAYERS = 50_000
MAX_LOOP_STEPS = 4_096
MAX_RANK = 8

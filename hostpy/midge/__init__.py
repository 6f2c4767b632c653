"""midge: neural networks on Cortex-M, with the same bytes as on the host."""

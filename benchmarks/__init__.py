"""The benchmarks behind docs/performance.md. Run `python -m benchmarks --help` at the top of a checkout."""

"""The quantiser's techniques, which tools/ablate_quantiser.py turns off one at a time to measure them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Techniques:
    equalise: bool = True
    select_ranges: bool = True  # otherwise, the least and greatest value seen
    refit: bool = True
    compensate: bool = True
    search_scales: bool = True
    correct_bias: bool = True

"""Samples for a model's inputs, from files and arrays as users have them."""

from midge._data.calibration import check_calibration
from midge._data.dataset import Dataset
from midge._data.opening import Data, open_data
from midge._data.outputs import write_outputs

__all__ = ["Data", "Dataset", "check_calibration", "open_data", "write_outputs"]

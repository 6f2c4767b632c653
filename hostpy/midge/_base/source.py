"""A model file's content, complete in itself."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    name: str  # the file's name without its folder, for messages
    format: str  # "tflite", "circle" or "onnx"
    content: bytes  # an ONNX model's external data is inside

    @property
    def digest(self) -> bytes:
        """The model's hash, as a device reports it."""
        return hashlib.sha256(self.content).digest()[:8]

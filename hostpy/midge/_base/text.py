"""Showing text that came from a user's file."""


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shortened(text: str, length: int = 48) -> str:
    """The end of `text`, which is where converters' long tensor names differ."""
    return text if len(text) <= length else "..." + text[3 - length :]

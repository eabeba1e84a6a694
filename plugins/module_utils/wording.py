"""Holds the phrasing that several of the messages for people share."""


def counted(count: float, noun: str) -> str:
    """Returns a number with its noun, as in "1 CPU", "2 CPUs" or "0.25 CPUs"."""
    return f"1 {noun}" if count == 1 else f"{count:.12g} {noun}s"

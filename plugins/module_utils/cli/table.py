"""The tables that the commands print."""

from __future__ import annotations

from collections.abc import Iterator, Sequence


def lines(rows: Sequence[Sequence[str]], numbers_from: int | None = None) -> Iterator[str]:
    """The columns from `numbers_from` on are aligned to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    texts = len(widths) if numbers_from is None else numbers_from
    for row in cells:
        padded = (cell.ljust(widths[at]) if at < texts else cell.rjust(widths[at]) for at, cell in enumerate(row))
        yield "  ".join(padded).rstrip()


def printable(text: str) -> str:
    """What a user wrote must not break a line or steer the terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else "?" for char in text)

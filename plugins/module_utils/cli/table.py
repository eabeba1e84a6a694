"""Formats the tables that the commands print."""

from __future__ import annotations

from collections.abc import Iterator, Sequence


def lines(rows: Sequence[Sequence[str]], numbers_from: int | None = None) -> Iterator[str]:
    """Yields the rows as lines with aligned columns. The columns from `numbers_from` on are aligned to the right."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    left_aligned = len(widths) if numbers_from is None else numbers_from
    for row in cells:
        padded = (
            cell.ljust(widths[column]) if column < left_aligned else cell.rjust(widths[column])
            for column, cell in enumerate(row)
        )
        yield "  ".join(padded).rstrip()


def printable(text: str) -> str:
    """Returns the text with "?" for each unprintable character, so that it cannot break a line or steer a terminal."""
    return text if text.isprintable() else "".join(char if char.isprintable() else "?" for char in text)

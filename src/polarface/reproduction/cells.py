"""One measured figure, beside the one that a paper prints."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    """A figure at a row and column of a table. `printed` is None where the paper has none."""

    row: str
    column: str
    measured: float
    printed: float | None = None
    decimals: int = 2

    def __str__(self) -> str:
        beside = "" if self.printed is None else f" ({self.printed:g})"
        return f"{self.measured:.{self.decimals}f}{beside}"

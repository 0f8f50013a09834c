"""How the page writes figures and tables."""

import math
from collections.abc import Iterable, Sequence

from records import Row


def figure(value: float) -> str:
    """At least three significant digits, with no exponent."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value)))}f}"


def times(ratio: float) -> str:
    """A loss is bold."""
    text = f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.0f}x"
    return f"**{text}**" if round(ratio, 2) < 1 else text


def ratio(row: Row) -> str:
    """A dagger shows that heddle called cuBLAS."""
    return times(row.ratio) + "†" * row.uses_vendor if row["ratio"] else ""


def rate(row: Row, column: str = "rate", unit: float = 1) -> str:
    return figure(row.number(column) / unit) if row[column] else ""


def tera(row: Row, column: str = "rate") -> str:
    return rate(row, column, 1000)


def error(row: Row, column: str = "error") -> str:
    return f"{row.number(column):.1e}".replace("e-0", "e-").replace("0.0e+00", "0") if row[column] else ""


def duration(seconds: float) -> str:
    return f"{figure(seconds * 1e6)} µs" if seconds < 1e-3 else f"{figure(seconds * 1e3)} ms"


def kernel(row: Row) -> str:
    return f"`{row['kernel']}`"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])

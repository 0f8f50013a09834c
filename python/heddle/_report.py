"""Reads the counters of src/faces/preload/counters.hpp, and shows them as `heddle run --report` does."""

import ctypes
import mmap
import os
import struct
from typing import NamedTuple

HEADER_BYTES = 64
ROW = struct.Struct("Qqqddd8xi?3x48s16s64s")
BYTES = HEADER_BYTES + (ROW.size << 14)
HEADINGS = ("routine", "ran on", "calls", "seconds", "rate", "sizes", "why")


class Row(NamedTuple):
    """One routine's calls in one place, for one reason."""

    routine: str
    where: str
    calls: int
    seconds: float
    #: Operations a second, or bytes a second below level 3. It is 0 for calls that were too small to look at.
    rate: float
    #: The least and the greatest of the calls' longest sides.
    sizes: tuple[int, int]
    why: str
    counts_bytes: bool


class Report(NamedTuple):
    """Its rows have the longest first. It prints as a table."""

    rows: list[Row]
    #: The time in those calls, summed over threads and processes.
    seconds: float
    #: How long heddle has been on.
    run_seconds: float

    @property
    def share(self) -> float:
        return self.seconds / self.run_seconds if self.run_seconds > 0 else 0

    def _summary(self) -> str:
        if not self.rows:
            return "no BLAS or cuBLAS call was seen" + ("" if self.run_seconds > 0 else "; call heddle.enable() first")
        return f"these calls took {self.seconds:.2f} s, which is {self.share:.0%} of the run's {self.run_seconds:.2f} s"

    def __repr__(self) -> str:
        table = [HEADINGS, *map(cells_of, self.rows)] if self.rows else []
        width = max((len(cells[0]) for cells in table), default=0)
        lines = ["{:<{width}}  {:<8} {:>10} {:>10} {:>14}  {:<14}  {}".format(*cells, width=width) for cells in table]
        return "\n".join(f"heddle: {line}" for line in [*lines, self._summary()])

    def _repr_html_(self) -> str:
        from html import escape

        def line(tag: str, cells: tuple[str, ...]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        body = "".join(line("td", cells_of(row)) for row in self.rows)
        return f"<table>{line('th', HEADINGS)}{body}</table><p>heddle: {escape(self._summary())}</p>"


def cells_of(row: Row) -> tuple[str, ...]:
    if row.rate <= 0:
        rate = "-"
    elif row.counts_bytes:
        rate = f"{row.rate / 1e9:.1f} GB/s"
    else:
        rate = f"{row.rate / 1e12:.1f} TFLOP/s" if row.rate >= 1e12 else f"{row.rate / 1e9:.1f} GFLOP/s"
    least, most = row.sizes
    sizes = f"{least} to {most}" if least < most else str(most or "-")
    return (
        row.routine,
        row.where,
        str(row.calls),
        f"{row.seconds:.4f}" if row.seconds > 0 else "-",
        rate,
        sizes,
        row.why,
    )


class Counters:
    """Those of a parent that `address` names, or else new ones that this process owns."""

    def __init__(self, address: str) -> None:
        path, _, name = address.partition(" ")
        self._owner = None
        if os.path.exists(path) and os.path.islink(path) and os.readlink(path) == f"/memfd:{name} (deleted)":
            with open(path, "r+b") as inherited:
                self._memory = mmap.mmap(inherited.fileno(), BYTES)
            self.address = address
            return
        name = f"heddle-report-{os.urandom(8).hex()}"
        file = create_memory_file(name)
        os.ftruncate(file, BYTES)
        self._memory = mmap.mmap(file, BYTES)
        self._owner = os.getpid()
        self.address = f"/proc/{self._owner}/fd/{file} {name}"

    @property
    def is_owned(self) -> bool:
        return self._owner == os.getpid()

    @property
    def is_paused(self) -> bool:
        return self._memory[0] != 0

    def pause(self, is_paused: bool) -> None:
        self._memory[0] = is_paused

    def read(self, run_seconds: float) -> Report:
        groups: dict[tuple[str, str, str, bool], list[tuple[int, int, int, float, float]]] = {}
        seen = 0.0
        for calls, least, most, seconds, nested, work, _, counts_bytes, *names in ROW.iter_unpack(
            self._memory[HEADER_BYTES:]
        ):
            if calls > 0:
                routine, where, why = (name.rstrip(b"\0").decode() for name in names)
                groups.setdefault((routine, where, why, counts_bytes), []).append((calls, least, most, seconds, work))
                seen += seconds - nested
        rows = []
        for (routine, where, why, counts_bytes), shards in groups.items():
            calls, least, most, seconds, work = zip(*shards, strict=True)
            rate = sum(work) / sum(seconds) if sum(seconds) > 0 else 0
            sizes = min(filter(None, least), default=0), max(most)
            rows.append(Row(routine, where, sum(calls), sum(seconds), rate, sizes, why, counts_bytes))
        return Report(sorted(rows, key=lambda row: -row.seconds), seen, run_seconds)


def create_memory_file(name: str) -> int:
    """Some builds of Python lack os.memfd_create, since they are made for an older C library."""
    close_on_exec = 1
    file: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), close_on_exec)
    if file < 0:
        raise OSError(ctypes.get_errno(), "heddle cannot make room for its report")
    return file

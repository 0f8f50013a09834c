"""Reads the CSV files of one run of the bundle."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """One line of `heddle bench --format csv`."""

    cells: dict[str, str]

    def __getitem__(self, name: str) -> str:
        return self.cells[name]

    def number(self, name: str) -> float:
        return float(self.cells[name])

    @property
    def ratio(self) -> float:
        return self.number("ratio")

    @property
    def uses_vendor(self) -> bool:
        return "cublas" in self["kernel"]

    @property
    def shape(self) -> str:
        edges = " \N{MULTIPLICATION SIGN} ".join(self[edge] for edge in "mnk")
        batch = f", batch of {self['batch']}" if self["batch"] not in ("", "1") else ""
        return f"{self['type']} {self['transa']}{self['transb']} {edges}{batch}"


class Run:
    def __init__(self, folder: Path) -> None:
        self.jobs: dict[str, list[Row]] = {}
        for path in sorted(folder.glob("*.csv")):
            with path.open(newline="") as file:
                self.jobs[path.stem] = [Row(cells) for cells in csv.DictReader(file)]
            for line, row in enumerate(self.jobs[path.stem], 2):
                is_wrong = row.cells.get("verified") == "false" or row.cells.get("wrong", "0") != "0"
                if is_wrong or re.search("WRONG|,False,", row.cells.get("line", "")):
                    raise ValueError(f"{path}:{line} records a wrong result")

    def rows(self, job: str, **cells: object) -> list[Row]:
        """Those of a job that have the given cells. There must be some."""
        found = [row for row in self.jobs.get(job, []) if all(row[name] == str(cell) for name, cell in cells.items())]
        if not found:
            raise ValueError(f"{job}.csv has no row with {cells}" if cells else f"{job}.csv is missing or empty")
        return found

    def row(self, job: str, **cells: object) -> Row:
        return self.rows(job, **cells)[0]

    def printed(self, job: str, label: str, pattern: str = "(.+)") -> str:
        """The pattern's group, from what a program printed."""
        found = re.search(pattern, "\n".join(row["line"] for row in self.rows(job, label=label)))
        if not found:
            raise ValueError(f"{job}.csv has no line like '{pattern}' for '{label}'")
        return found[1]

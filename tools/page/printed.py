"""The page's parts that come from what programs printed. The template asks for each by its function's name."""

import csv
from statistics import geometric_mean

from markdown import duration, figure, table, times
from records import Run


def machine(run: Run) -> str:
    card, driver, power = run.printed("machine", "gpu").split(", ")
    return table(
        ["part", "what ran"],
        [
            ["heddle", run.printed("machine", "info", r"heddle (\S+)") + ", on " + run.printed("machine", "date")],
            [
                "compilers",
                run.printed("machine", "built", "(GNU.*|Clang.*)")
                + ", "
                + run.printed("machine", "built", "(NVIDIA.*)"),
            ],
            ["card", f"{card}, with a limit of {power} and driver {driver}"],
            ["host", run.printed("machine", "info", r"cpu +(.*)")],
            ["host BLAS", run.printed("machine", "info", r"host BLAS\n.*\n +(.*)")],
        ],
    )


def seed(run: Run) -> str:
    return run.printed("machine", "seed")


def dgemm_rate(run: Run, job: str, label: str, size: int) -> float:
    return float(run.printed(job, label, rf"\b{size}: +([\d.]+) GFLOP/s"))


def programs(run: Run) -> str:
    def faster(name: str, before: float, after: float) -> list[str]:
        return [name, f"{figure(before)} TFLOP/s", figure(after), times(after / before)]

    def shorter(name: str, job: str, label: str, unit: str, words: str) -> list[str]:
        pattern = rf"([\d.]+) {unit} {words}"
        before, after = (float(run.printed(job, label + side, pattern)) for side in ("without", "with"))
        return [name, f"{figure(before)} {unit}", f"{figure(after)} {unit}", times(before / after)]

    rows = []
    for size in (2048, 8192):
        rates = (dgemm_rate(run, "nvblas", label, size) / 1000 for label in ("nvblas", "with"))
        rows.append(faster(f"C, `dgemm_` on `malloc` memory at {size}, against NVBLAS", *rates))
    rows.append(shorter("PyTorch, a training step of three layers of 2048", "training", "train ", "ms", "a step"))
    rows.append(shorter("Fortran, 4 ranks of 4 threads, with start-up", "mpi", "", "s", "of wall time"))
    return table(["program", "without heddle", "under `heddle run`", "ratio"], rows)


def timed_programs(run: Run, label: str, job: str = "programs") -> dict[str, dict[str, str]]:
    lines = (row["line"] for row in run.rows(job, label=label) if row["line"].count(",") > 1)
    return {row["program"]: row for row in csv.DictReader(lines)}


def ratios_of(run: Run, label: str) -> dict[str, float]:
    return {name: float(row["ratio"]) for name, row in timed_programs(run, label).items()}


def whole_calls(run: Run, label: str, more_ratios: dict[str, str]) -> str:
    """`more_ratios` has a label for each further column."""
    ratios = {title: ratios_of(run, each) for title, each in {"ratio": label, **more_ratios}.items()}

    def cells(name: str, row: dict[str, str]) -> list[str]:
        before, after = (duration(float(row[f"{side}_seconds"])) for side in ("plain", "heddle"))
        return [name, row["size"], before, after, *(times(each[name]) for each in ratios.values())]

    means = [times(geometric_mean(each.values())) for each in ratios.values()]
    rows = [cells(name, row) for name, row in timed_programs(run, label).items()]
    header = ["program", "size", "without heddle", "under `heddle run`", *ratios]
    return table(header, [*rows, ["geometric mean", "", "", "", *means]])


def host_programs(run: Run) -> str:
    return whole_calls(run, "host 1", {"at an eighth of the size": "host 8"})


def gpu_programs(run: Run) -> str:
    return whole_calls(run, "gpu 1", {})


def enabled(run: Run) -> str:
    return "; ".join(
        f"{name} takes {duration(float(row['enable_seconds']))}, against {duration(float(row['heddle_seconds']))}"
        for name, row in timed_programs(run, "both", "enabled").items()
    )


def losses(run: Run) -> str:
    before, after = (run.printed("training", f"train {side}", r"to ([\d.]+),") for side in ("without", "with"))
    return f"{before} without heddle, and {after} with it"


def cosma(run: Run) -> str:
    seconds = [float(each) for each in run.printed("cosma", "with", "seconds: (.*)").split()]
    in_dgemm = float(run.printed("cosma", "with", r"heddle\[0\]: dgemm +cuda\S* +\d+ +([\d.]+)")) / len(seconds)
    rate = float(run.printed("cosma", "with", r"([\d.]+) GFLOP/s")) / 1000
    return table(
        ["TFLOP/s", "each product's seconds", "of those, the mean in `dgemm`"],
        [[figure(rate), ", ".join(map(figure, seconds)), figure(in_dgemm)]],
    )


def staying(run: Run) -> str:
    sizes = (8, 16, 32, 64, 100, 128, 256)
    shares = (
        dgemm_rate(run, "staying", "dgemm with", n) / dgemm_rate(run, "staying", "dgemm without", n) for n in sizes
    )
    return table(["size", *map(str, sizes)], [["ratio", *map(times, shares)]])

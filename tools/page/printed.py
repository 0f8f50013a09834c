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
    for library in ("NumPy", "Torch", "CuPy"):
        before, after = (f"{library.lower()} {side}" for side in ("without", "with"))
        version, kind = run.printed("arrays", after, r"\w+ (\S+ float\d+)").split()
        name = f"{library.replace('Torch', 'PyTorch')} {version.split('+')[0]}, {kind} `a @ b` at 8192"
        rows.append(
            faster(name, *(float(run.printed("arrays", side, r"([\d.]+) TFLOP/s")) for side in (before, after)))
        )
    for size in (2048, 8192):
        rates = (dgemm_rate(run, "nvblas", label, size) / 1000 for label in ("nvblas", "with"))
        rows.append(faster(f"C, `dgemm_` on `malloc` memory at {size}, against NVBLAS", *rates))
    rows.append(shorter("PyTorch, a training step of three layers of 2048", "arrays", "train ", "ms", "a step"))
    rows.append(shorter("Fortran, 4 ranks of 4 threads, with start-up", "mpi", "", "s", "of wall time"))
    return table(["program", "without heddle", "under `heddle run`", "ratio"], rows)


def timed_programs(run: Run, label: str) -> dict[str, dict[str, str]]:
    lines = (row["line"] for row in run.rows("programs", label=label) if row["line"].count(",") > 1)
    return {row["program"]: row for row in csv.DictReader(lines)}


def whole_calls(run: Run, label: str, smaller: str = "") -> str:
    rows = timed_programs(run, label)
    enabled = {name: row for name, row in rows.items() if row["enable_seconds"]}
    ratios = {
        "ratio": {name: float(row["ratio"]) for name, row in rows.items()},
        "by `heddle.enable()`": {
            name: float(row["plain_seconds"]) / float(row["enable_seconds"]) for name, row in enabled.items()
        },
    }
    if smaller:
        ratios["at an eighth of the size"] = {
            name: float(row["ratio"]) for name, row in timed_programs(run, smaller).items()
        }

    def cells(name: str) -> list[str]:
        before, after = (duration(float(rows[name][f"{side}_seconds"])) for side in ("plain", "heddle"))
        return [
            name,
            rows[name]["size"],
            before,
            after,
            *(times(each[name]) if name in each else "" for each in ratios.values()),
        ]

    means = [times(geometric_mean(each.values())) for each in ratios.values()]
    header = ["program", "size", "without heddle", "under `heddle run`", *ratios]
    return table(header, [*map(cells, rows), ["geometric mean", "", "", "", *means]])


def host_programs(run: Run) -> str:
    return whole_calls(run, "host 1", "host 8")


def gpu_programs(run: Run) -> str:
    return whole_calls(run, "gpu 1")


def losses(run: Run) -> str:
    before, after = (run.printed("arrays", f"train {side}", r"to ([\d.]+),") for side in ("without", "with"))
    return f"{before} without heddle, and {after} with it"


def scalapack(run: Run) -> str:
    names = {"without": "plain ScaLAPACK", "cpu": "`--device cpu --panel 1024`"}
    names |= {panel: f"`--panel {panel}`" for panel in ("256", "1024", "4096")}
    rates = {name: float(run.printed("scalapack", label, r"([\d.]+) GFLOP/s")) for label, name in names.items()}
    plain = rates[names["without"]]
    return table(["way", "GFLOP/s", "ratio"], ([name, figure(x), times(x / plain)] for name, x in rates.items()))


def staying(run: Run) -> str:
    sizes = (8, 16, 32, 64, 100, 128, 256)
    shares = (
        dgemm_rate(run, "staying", "dgemm with", n) / dgemm_rate(run, "staying", "dgemm without", n) for n in sizes
    )
    return table(["size", *map(str, sizes)], [["ratio", *map(times, shares)]])

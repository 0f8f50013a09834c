"""The page's pictures."""

import importlib
from pathlib import Path
from typing import Any

from printed import ratios_of
from records import Row, Run
from tables import TYPES, streamed

# Imported by name, so that checking the types needs no Matplotlib.
pyplot: Any = importlib.import_module("matplotlib.pyplot")

OWN, PEER, THIRD, FOURTH, CEILING = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#666666"
# The H100 SXM's nominal dense rates in TFLOP/s or TOP/s, and its memory's in TB/s.
PLAIN, HALVES, BYTES, MEMORY = 67, 989, 1979, 3.35
CEILINGS: dict[str, dict[str, float]] = {
    "f32": {"FP32 peak": PLAIN, "FP16 peak, over 3 products": HALVES / 3},
    "f64": {"FP64 peak": PLAIN, "INT8 peak, over 14 products": BYTES / 14},
    "f16": {"FP16 peak": HALVES},
    "i8": {"INT8 peak": BYTES},
}


def panels(rows: int, columns: int, height: float, **options: object) -> Any:
    return pyplot.subplots(rows, columns, figsize=(10, height), layout="constrained", squeeze=False, **options)[1].flat


def both_sides(axes: Any, rows: list[Row], across: str, unit: float) -> None:
    positions = [row.number(across) for row in rows]
    for name, column, colour, marker in (("heddle", "rate", OWN, "o"), ("cuBLAS", "peer_rate", PEER, "s")):
        axes.plot(positions, [row.number(column) / unit for row in rows], marker=marker, color=colour, label=name)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")


def products(run: Run) -> None:
    for axes, (kind, ceilings) in zip(panels(2, 2, 6.6), CEILINGS.items(), strict=True):
        both_sides(axes, sorted(run.rows("gemm", type=kind, math="auto"), key=lambda row: row.number("m")), "m", 1000)
        for name, height in ceilings.items():
            axes.axhline(height, color=CEILING, linestyle=":")
            axes.annotate(name, (256, height), (0, 3), textcoords="offset points", color=CEILING)
        unit = "TOP/s" if kind == "i8" else "TFLOP/s"
        axes.set(
            title=f"{kind} gemm on an H100", xlabel="m = n = k", ylabel=unit, ylim=(0, 1.12 * max(ceilings.values()))
        )
        axes.legend(loc="upper left", bbox_to_anchor=(0, 0.87), frameon=False)


def shapes(run: Run) -> None:
    ticks = (0.5, 0.7, 1, 2, 4, 8)
    for axes, kind in zip(grid := list(panels(2, 4, 5.4, sharex=True, sharey=True)), TYPES, strict=False):
        for job, name, style in (("shapes", "from the file", OWN), ("drawn", "drawn at random", "none")):
            rows = run.rows(job, type=kind)
            positions = [1e6 * row.number("peer_seconds") for row in rows]
            axes.scatter(positions, [row.ratio for row in rows], 22, facecolors=style, edgecolors=OWN, label=name)
        axes.axhline(1, color=PEER, label="cuBLAS")
        axes.set(title=kind, xscale="log", yscale="log")
        axes.set_yticks(ticks, [f"{tick}x" for tick in ticks])
        axes.minorticks_off()
        axes.tick_params(labelbottom=True)
    grid[-1].axis("off")
    grid[-1].legend(*grid[0].get_legend_handles_labels(), loc="center", frameon=False)
    pyplot.gcf().supxlabel("cuBLAS's time, µs")
    pyplot.gcf().supylabel("heddle's rate over cuBLAS's")


def solvers(run: Run) -> None:
    styles = {"f32": (OWN, "o"), "f64": (THIRD, "s"), "c64": (FOURTH, "^")}
    for axes, routine in zip(panels(1, 3, 3.4, sharey=True), ("potrf", "getrf", "geqrf"), strict=True):
        rows = run.rows("solvers", routine=routine)
        for kind in dict.fromkeys(row["type"] for row in rows):
            sizes, ratios = zip(*((row.number("n"), row.ratio) for row in rows if row["type"] == kind), strict=True)
            axes.plot(sizes, ratios, color=styles[kind][0], marker=styles[kind][1], label=kind)
        axes.axhline(1, color=PEER, label="cuSOLVER")
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set(title=routine, xlabel="n")
        axes.legend(frameon=False, loc="upper left")
    pyplot.gcf().supylabel("heddle's rate over cuSOLVER's")


def programs(run: Run) -> None:
    ticks = (1, 2, 4, 8, 16, 32)
    titles = {"host 1": "host arrays, against 16 cores", "gpu 1": "GPU arrays, against NVIDIA's libraries"}
    for axes, (label, title) in zip(panels(1, 2, 4.2, sharex=True), titles.items(), strict=True):
        ratios = ratios_of(run, label)
        bars = axes.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1, color=OWN)
        axes.bar_label(bars, [f"{ratio:.1f}x" for ratio in ratios.values()], padding=3)
        axes.invert_yaxis()
        axes.set(title=title, xscale="log", xlabel="speed-up under heddle run", xlim=(1, 80))
        axes.set_xticks(ticks, [f"{tick}x" for tick in ticks])
        axes.minorticks_off()


def calls(run: Run) -> None:
    titles = {"false": "one wait after 4096 calls", "true": "a wait after each call"}
    for axes, (each, title) in zip(panels(1, 2, 3.4, sharey=True), titles.items(), strict=True):
        cells = {"routine": "gemm", "names": "native", "batch": 1, "min_edge": "", "one_output": "false"}
        both_sides(axes, run.rows("calls", wait_each=each, **cells), "threads", 1)
        axes.set(title=f"32³ dgemm, {title}", xlabel="threads", ylabel="million calls a second", yscale="log")
        axes.yaxis.set_major_formatter("{x:g}")
    axes.legend(frameon=False)


def bandwidth(run: Run) -> None:
    (axes,) = panels(1, 1, 3.6)
    names, rows = zip(*streamed(run), strict=True)
    for name, column, colour, shift in (("heddle", "rate", OWN, -0.2), ("cuBLAS", "peer_rate", PEER, 0.2)):
        heights = [row.number(column) / 1000 for row in rows]
        axes.bar([position + shift for position in range(len(rows))], heights, 0.4, color=colour, label=name)
    axes.axhline(MEMORY, color=CEILING, linestyle=":", label="the memory's peak")
    axes.set_xticks(range(len(rows)), names)
    axes.set(ylabel="TB/s", ylim=(0, 4))
    axes.legend(ncols=3, loc="upper center", frameon=False)


def draw(run: Run, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    pyplot.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    for plot in (products, shapes, solvers, programs, calls, bandwidth):
        plot(run)
        pyplot.savefig(folder / f"{plot.__name__}.png", dpi=100, metadata={"Software": None})
        pyplot.close()

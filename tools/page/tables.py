"""The page's tables of `heddle bench`. The template asks for each by its function's name."""

from collections.abc import Callable
from statistics import geometric_mean

from markdown import duration, error, figure, kernel, rate, ratio, table, tera, times
from records import Row, Run

TYPES = ("f16", "bf16", "f32", "f64", "c32", "c64", "i8")
BLAS_TYPES = TYPES[2:6]


def contest(r: Row) -> list[str]:
    return [tera(r), tera(r, "peer_rate"), ratio(r), error(r), error(r, "peer_error")]


def contest_header(peer: str = "cuBLAS") -> list[str]:
    return ["heddle", peer, "ratio", "heddle's error", "cuBLAS's"]


def large_products(run: Run) -> str:
    def cells(r: Row) -> list[str]:
        kind = r["type"] + ("" if r["math"] == "auto" else f", `{r['math']}`")
        return [kind, r["m"], kernel(r), *contest(r)]

    rows = [r for r in run.rows("gemm") if r.number("m") >= 2048]
    rows.sort(key=lambda r: (r["math"], (*TYPES, "i32").index(r["type"]), r.number("m")))
    return table(["type", "size", "kernel", *contest_header()], map(cells, rows))


def small_products(run: Run) -> str:
    sizes = [r["m"] for r in run.rows("gemm", type="f64") if r.number("m") < 2048]
    kinds = ("f32", "f64", "f16", "i8")
    return table(["size", *sizes], ([t, *(ratio(run.row("gemm", type=t, m=m)) for m in sizes)] for t in kinds))


def own_products(run: Run) -> str:
    sizes = ("4096", "8192")
    rows = ([t, *(ratio(run.row("own_gemm", type=t, m=m)) for m in sizes)] for t in ("f16", "bf16", "i8"))
    return table(["size", *sizes], rows)


def prepared(run: Run) -> str:
    return table(["type", "size", *contest_header()], ([r["type"], r["m"], *contest(r)] for r in run.rows("prepared")))


def triangles(run: Run) -> str:
    rows = sorted(run.rows("triangles"), key=lambda r: r["type"])
    return table(["routine", "type", *contest_header()], ([r["routine"], r["type"], *contest(r)] for r in rows))


def guards(run: Run) -> str:
    def cells(r: Row) -> list[str]:
        graded = run.row("emulation", type=r["type"], m=r["m"], data="graded")
        return [r["type"], r["m"], kernel(r), error(r), error(r, "peer_error"), ratio(graded)]

    header = ["type", "size", "kernel", "positive: error", "cuBLAS's", "graded: ratio"]
    return table(header, map(cells, run.rows("emulation", data="positive")))


def structured(run: Run) -> str:
    names = {"relu": "half zeros", "dominant": "A + nI", "permutation": "a permutation"}
    rows = {name: run.row("emulation", data=data) for data, name in names.items()}
    return table(["A", *contest_header()], ([name, *contest(r)] for name, r in rows.items()))


def emulating_peer(run: Run) -> str:
    rows = run.rows("emulating")
    header = ["type", "size", *contest_header("cuBLAS, emulating")]
    return table(header, ([r["type"], r["m"], *contest(r)] for r in rows))


# Shorter calls are mostly the host's time, which varies too much to compare.
LONG_SECONDS = 20e-6


def shapes(run: Run) -> str:
    def cells(job: str, kind: str) -> list[object]:
        rows = run.rows(job, type=kind)
        return [
            f"{len(rows)}, {sum(r.uses_vendor for r in rows)}†",
            times(geometric_mean(r.ratio for r in rows)),
            times(min(r.ratio for r in rows if r.number("seconds") >= LONG_SECONDS)),
            times(geometric_mean(r.ratio for r in run.rows(f"own_{job}", type=kind))),
        ]

    columns = ["mean", "least", "own kernels' mean"]
    header = ["type", "file: shapes", *columns, "drawn: shapes", *columns]
    return table(header, ([t, *cells("shapes", t), *cells("drawn", t)] for t in TYPES))


def worst_rows(rows: list[Row], name: Callable[[Row], str]) -> list[list[str]]:
    long = [r for r in rows if r["ratio"] and r.number("seconds") >= LONG_SECONDS]
    return [[name(r), duration(r.number("seconds")), ratio(r)] for r in sorted(long, key=lambda r: r.ratio)[:8]]


def worst(run: Run, jobs: list[str], name: Callable[[Row], str]) -> str:
    sides = (worst_rows([r for job in jobs for r in run.rows(own + job)], name) for own in ("", "own_"))
    header = ["the worst by default", "time", "ratio", "by own kernels", "time", "ratio"]
    return table(header, (a + b for a, b in zip(*sides, strict=True)))


def worst_shapes(run: Run) -> str:
    return worst(run, ["shapes", "drawn"], lambda r: r.shape)


def worst_routines(run: Run) -> str:
    return worst(run, ["routines"], lambda r: f"{r['routine']} {r['type']} {r['n']}")


def standing_in(run: Run) -> str:
    def cells(own: Row) -> list[str]:
        default = run.row("sm80_auto", type=own["type"], m=own["m"])
        return [own["type"], own["m"], kernel(own), tera(own), ratio(own), kernel(default), ratio(default)]

    header = ["type", "size", "`HEDDLE_VENDOR=off`", "rate", "ratio", "by default", "ratio"]
    return table(header, map(cells, run.rows("sm80_off")))


def over_cublas(run: Run) -> str:
    return " and ".join(
        f"{tera(r)} TFLOP/s ({times(r.ratio)}) at {r['m']}" for r in run.rows("sm80_auto", type="f64")[-2:]
    )


def solvers(run: Run) -> str:
    sizes = sorted({r["n"] for r in run.rows("solvers")}, key=int)

    def cells(largest: Row) -> list[str]:
        rows = [run.row("solvers", routine=largest["routine"], type=largest["type"], n=n) for n in sizes]
        last = [duration(largest.number("seconds")), tera(largest), error(largest), error(largest, "peer_error")]
        return [largest["routine"], largest["type"], *map(ratio, rows), *last]

    header = ["routine", "type", *sizes, "time", "TFLOP/s", "error", "cuSOLVER's"]
    return table(header, map(cells, sorted(run.rows("solvers", n=sizes[-1]), key=lambda r: r["routine"])))


def solver_version(run: Run) -> str:
    return run.row("solvers")["peer_kernel"]


def stability(run: Run) -> str:
    kinds = ("signed", "graded", "hilbert", "gaussian")

    def cells(first: Row) -> list[str]:
        rows = [run.row("stability", routine=first["routine"], type=first["type"], data=kind) for kind in kinds]
        both = (f"{r.number('error') / r.number('peer_error'):.2f}, {ratio(r)}" for r in rows)
        return [first["routine"], first["type"], *both]

    return table(["routine", "type", *kinds], map(cells, run.rows("stability", data=kinds[0])))


def loop_name(r: Row) -> str:
    if r["routine"] == "scal-copy":
        return f"scal, wait, copy, wait, on {r['n']} floats"
    if r["routine"] == "handle":
        return "making and destroying a handle"
    name = f"dgemm, edges from {r['min_edge']} to {r['m']}" if r["min_edge"] else f"dgemm {r['m']}³"
    return (
        name
        + ", with a wait after each" * (r["wait_each"] == "true")
        + ", all into one C" * (r["one_output"] == "true")
    )


def loops(run: Run) -> str:
    def cells(r: Row) -> list[str]:
        same_loops = [t for t in run.rows("calls", names="rocblas", batch=1) if loop_name(t) == loop_name(r)]
        by_rocblas = next((ratio(t) for t in same_loops if t["threads"] == r["threads"]), "")
        return [loop_name(r), r["threads"], rate(r), rate(r, "peer_rate"), ratio(r), by_rocblas]

    header = ["loop", "threads", "heddle", "cuBLAS", "ratio", "by the rocBLAS names"]
    return table(header, map(cells, run.rows("calls", names="native", batch=1)))


def batches(run: Run) -> str:
    doubles, singles = (
        [r for r in run.rows("calls", names="native", type=t) if r["batch"] != "1"] for t in ("f64", "f32")
    )
    return table(
        ["strided batch of", "f64, millions a second", "ratio", "f32", "ratio"],
        ([f"{d['m']}³", rate(d), ratio(d), rate(s), ratio(s)] for d, s in zip(doubles, singles, strict=True)),
    )


def host_memory(run: Run) -> str:
    return table(
        ["type", "size", "memory", "heddle", "peer", "ratio"],
        ([r["type"], r["m"], r["memory"], tera(r), tera(r, "peer_rate"), ratio(r)] for r in run.rows("host")),
    )


def limited(run: Run) -> str:
    r = run.row("limit")
    return f"{tera(r)} TFLOP/s, which is {r.ratio:.0%}"


def sharing(run: Run) -> str:
    pageable, pinned = (run.rows("placement", placement="both", memory=kind) for kind in ("pageable", "pinned"))
    pairs = zip(pageable, pinned, strict=True)
    return table(["size", "pageable", "pinned"], ([a["m"], ratio(a), ratio(b)] for a, b in pairs))


def streamed(run: Run) -> list[tuple[str, Row]]:
    """Each routine that is bound by memory, by name, with cuBLAS as its peer."""
    rows = [r for r in [*run.rows("vectors"), *run.rows("streaming")] if r["peer_kernel"] != "memcpy"]
    return [(f"{r['routine']} {r['transa']}".strip(), r) for r in rows]


def bandwidths(run: Run) -> str:
    return table(
        ["routine", "heddle", "cuBLAS", "ratio"],
        ([name, rate(r), rate(r, "peer_rate"), ratio(r)] for name, r in streamed(run)),
    )


def card_copy(run: Run) -> str:
    return rate(run.row("vectors", routine="copy", peer_kernel="memcpy"), "peer_rate")


def routines(run: Run) -> str:
    cells: dict[str, dict[str, list[Row]]] = {}
    for r in run.rows("routines"):
        cells.setdefault(r["routine"], {}).setdefault(r["type"], []).append(r)

    def cell(sizes: list[Row]) -> str:
        if not sizes or sizes[-1]["ratio"]:
            return " ".join(map(ratio, sizes))
        unit = {"GB/s": "TB/s", "GFLOP/s": "TFLOP/s"}[sizes[-1]["unit"]]
        return f"{figure(sizes[-1].number('rate') / 1000)} {unit}"

    return table(
        ["routine", *BLAS_TYPES], ([name, *(cell(row.get(t, [])) for t in BLAS_TYPES)] for name, row in cells.items())
    )


def cpu(run: Run) -> str:
    return table(
        ["type", "heddle", "peer", "ratio"], ([r["type"], rate(r), r["peer_kernel"], ratio(r)] for r in run.rows("cpu"))
    )


def soak(run: Run) -> str:
    header = ["seconds", "calls", "wrong", "heap, MiB", "resident, MiB", "device, MiB"]
    return table(header, (list(r.cells.values()) for r in run.rows("soak")))


def peer_version(run: Run) -> str:
    return run.row("gemm")["peer_kernel"]

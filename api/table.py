"""The routine table. The C, Fortran, rocBLAS and drop-in faces, the benchmark and the tests all come from it."""

from model import Routine
from solvers import SOLVERS

ALL = "s d c z"
REAL = "s d"
COMPLEX = "c z"
XY = "x incx y* incy"
BOTH = "x* incx y* incy"


def level1() -> list[Routine]:
    def reduction(name: str, types: str, out: str = "result") -> Routine:
        return Routine(name, 1, types, f"n x incx {out}", f"{name}(x, {out})", typed={out: "real"}, work="n", terms="n")

    def dot(name: str, types: str, native: str) -> Routine:
        return Routine(name, 1, types, "n x incx y incy result", f"{native}(x, y, result)", work="2 * n", terms="n")

    def cells(*names: str) -> dict[str, str]:
        return {name: f"vec({name}, {5 if name == 'param' else 1}, 1)" for name in names}

    return [
        Routine("scal", 1, ALL, "n alpha x* incx", "scal(alpha, x)", work="2 * n"),
        Routine(
            "rscal", 1, "csscal:c zdscal:z", "n alpha x* incx", "scal(alpha, x)", typed={"alpha": "real"}, work="2 * n"
        ),
        Routine("copy", 1, ALL, f"n {XY}", "copy(x, y)", work="2 * n"),
        Routine("axpy", 1, ALL, f"n alpha {XY}", "axpy(alpha, x, y)", work="3 * n"),
        Routine(
            "axpby", 1, ALL, "n alpha x incx beta y* incy", "axpby(alpha, x, beta, y)", work="3 * n", in_rocblas=False
        ),
        Routine("swap", 1, ALL, f"n {BOTH}", "swap(x, y)", work="4 * n"),
        dot("dot", REAL, "dot"),
        dot("dotu", COMPLEX, "dot"),
        dot("dotc", COMPLEX, "dotc"),
        Routine(
            "dsdot",
            1,
            "dsdot:s",
            "n x incx y incy result",
            "dot(x, y, result)",
            typed={"result": "f64"},
            work="2 * n",
            terms="n",
            in_rocblas=False,
        ),
        Routine(
            "sdsdot",
            1,
            "sdsdot:s",
            "n alpha x incx y incy result",
            "sdsdot(alpha, x, y, result)",
            work="2 * n",
            in_rocblas=False,
        ),
        reduction("nrm2", "s d scnrm2:c dznrm2:z"),
        reduction("asum", "s d scasum:c dzasum:z"),
        reduction("iamax", "isamax:s idamax:d icamax:c izamax:z", "position"),
        reduction("iamin", "isamin:s idamin:d icamin:c izamin:z", "position"),
        Routine(
            "rot",
            1,
            "s d csrot:c zdrot:z",
            f"n {BOTH} cosine sine",
            "rot(x, y, cosine, sine)",
            typed={"cosine": "real", "sine": "real"},
            work="4 * n",
            normwise=True,
        ),
        Routine(
            "rotg",
            1,
            ALL,
            "a* b* c* s*",
            "rotg(a, b, c, s)",
            cells("a", "b", "c", "s"),
            {"c": "real"},
            work="4",
            direct=True,
            normwise=True,
        ),
        Routine("rotm", 1, REAL, f"n {BOTH} param", "rotm(x, y, param)", cells("param"), work="4 * n", normwise=True),
        Routine(
            "rotmg",
            1,
            REAL,
            "d1* d2* x1* y1 param*",
            "rotmg(d1, d2, x1, y1, param)",
            cells("d1", "d2", "x1", "y1", "param"),
            work="9",
            direct=True,
            normwise=True,
        ),
    ]


# For each storage of a square matrix: its extra size, its array, its view, and the elements in one triangle.
FULL = ("", "a lda", "full(a, n, n, lda)", "n * n / 2")
BAND = ("k", "a lda", "half_band(a, uplo, n, k, lda)", "n * (k + 1)")
PACKED = ("", "a", "packed_triangle(a, n)", "n * n / 2")
Storage = tuple[str, str, str, str]


def level2() -> list[Routine]:
    product = "gemv(alpha, a, x, beta, y)"

    def general(name: str, sizes: str, view: str, work: str) -> Routine:
        views = {
            "a": f"op(trans, {view})",
            "x": "vec(x, pick(trans, n, m), incx)",
            "y": "vec(y, pick(trans, m, n), incy)",
        }
        return Routine(
            name,
            2,
            ALL,
            f"trans m n {sizes} alpha a lda x incx beta y* incy",
            product,
            views,
            work=work,
            terms="pick(trans, n, m)",
        )

    def mirrored(name: str, types: str, storage: Storage) -> Routine:
        size, array, view, work = storage
        signature = f"uplo n {size} alpha {array} x incx beta y* incy"
        return Routine(name, 2, types, signature, product, {"a": f"herm(uplo, {view})"}, work=work, terms="n")

    def triangular(name: str, native: str, storage: Storage) -> Routine:
        size, array, view, work = storage
        views = {"a": f"op(trans, tri(uplo, diag, {view}))"}
        return Routine(
            name,
            2,
            ALL,
            f"uplo trans diag n {size} {array} x* incx",
            f"{native}(a, x)",
            views,
            work=work,
            terms="n",
            normwise=native == "trsv",
        )

    def outer(name: str, types: str, native: str) -> Routine:
        views = {"x": "vec(x, m, incx)", "a": "full(a, m, n, lda)"}
        return Routine(
            name, 2, types, "m n alpha x incx y incy a* lda", f"{native}(alpha, x, y, a)", views, work="2 * m * n"
        )

    def updates(name: str, types: str, storage: Storage) -> list[Routine]:
        array = storage[1].replace("a", "a*", 1)
        views = {"a": f"herm(uplo, {storage[2]})"}
        return [
            Routine(
                name,
                2,
                types,
                f"uplo n alpha x incx {array}",
                "syr(alpha, x, a)",
                views,
                {"alpha": "real"},
                work="n * n",
            ),
            Routine(
                name + "2", 2, types, f"uplo n alpha x incx y incy {array}", "syr2(alpha, x, y, a)", views, work="n * n"
            ),
        ]

    storages = (FULL, BAND, PACKED)
    return [
        general("gemv", "", "full(a, m, n, lda)", "m * n"),
        general("gbmv", "kl ku", "band(a, m, n, kl, ku, lda)", "n * (kl + ku + 1)"),
        *(mirrored(name, REAL, s) for name, s in zip(("symv", "sbmv", "spmv"), storages, strict=True)),
        *(mirrored(name, COMPLEX, s) for name, s in zip(("hemv", "hbmv", "hpmv"), storages, strict=True)),
        *(triangular(f"t{letter}mv", "trmv", s) for letter, s in zip("rbp", storages, strict=True)),
        *(triangular(f"t{letter}sv", "trsv", s) for letter, s in zip("rbp", storages, strict=True)),
        outer("ger", REAL, "ger"),
        outer("geru", COMPLEX, "ger"),
        outer("gerc", COMPLEX, "gerc"),
        *updates("syr", REAL, FULL),
        *updates("spr", REAL, PACKED),
        *updates("her", COMPLEX, FULL),
        *updates("hpr", COMPLEX, PACKED),
    ]


def level3() -> list[Routine]:
    abc = "alpha a lda b ldb beta c* ldc"
    product = "gemm(alpha, a, b, beta, c)"
    order = "by_side(side, m, n)"
    square = f"full(a, {order}, {order}, lda)"
    sided_work = f"m * n * {order}"

    def whole(*names: str) -> dict[str, str]:
        return {name: f"full({name}, m, n, ld{name})" for name in names}

    def sided(name: str, types: str, structure: str) -> Routine:
        call = "gemm(alpha, by_side(side, a, b), by_side(side, b, a), beta, c)"
        views = whole("b", "c") | {"a": f"{structure}(uplo, {square})"}
        return Routine(name, 3, types, f"side uplo m n {abc}", call, views, work=sided_work, terms=order)

    def rank_k(name: str, types: str, structure: str, refuses: str) -> list[Routine]:
        views = {x: f"general_op(trans, {x}, n, k, ld{x})" for x in "ab"} | {
            "c": f"{structure}(uplo, full(c, n, n, ldc))"
        }
        beta = {"beta": "real"} if structure == "herm" else {}
        alpha = {"alpha": "real"} if structure == "herm" else {}
        return [
            Routine(
                name + "k",
                3,
                types,
                "uplo trans n k alpha a lda beta c* ldc",
                "syrk(alpha, a, beta, c)",
                views,
                alpha | beta,
                refuses,
                "n * n * k / 2",
                "k",
            ),
            Routine(
                name + "2k",
                3,
                types,
                f"uplo trans n k {abc}",
                "syr2k(alpha, a, b, beta, c)",
                views,
                beta,
                refuses,
                "n * n * k",
                "2 * k",
            ),
        ]

    b_view = {"b": "general_op(transb, b, k, n, ldb)"}
    triangle = {"a": f"op(transa, tri(uplo, diag, {square}))"}
    by_triangle = "side uplo transa diag m n alpha a lda"
    return [
        Routine(
            "gemm",
            3,
            f"h {ALL}",
            f"transa transb m n k {abc}",
            product,
            whole("c") | b_view | {"a": "general_op(transa, a, m, k, lda)"},
            work="m * n * k",
            terms="k",
        ),
        Routine(
            "gemmt",
            3,
            ALL,
            f"uplo transa transb n k {abc}",
            product,
            b_view | {"a": "general_op(transa, a, n, k, lda)", "c": "sym(uplo, full(c, n, n, ldc))"},
            work="n * n * k / 2",
            terms="k",
        ),
        sided("symm", ALL, "sym"),
        sided("hemm", COMPLEX, "herm"),
        *rank_k("syr", ALL, "sym", "C"),
        *rank_k("her", COMPLEX, "herm", "T"),
        Routine(
            "trmm",
            3,
            ALL,
            f"{by_triangle} b ldb c* ldc",
            "trmm(side_of(side), alpha, a, b, c)",
            whole("b", "c") | triangle,
            work=f"{sided_work} / 2",
            terms=order,
        ),
        Routine(
            "trsm",
            3,
            ALL,
            f"{by_triangle} b* ldb",
            "trsm(side_of(side), alpha, a, b)",
            whole("b") | triangle,
            work=f"{sided_work} / 2",
            terms=order,
            normwise=True,
        ),
        Routine(
            "geam",
            3,
            ALL,
            "transa transb m n alpha a lda beta b ldb c* ldc",
            "geam(alpha, a, beta, b, c)",
            whole("c") | {x: f"general_op(trans{x}, {x}, m, n, ld{x})" for x in "ab"},
            work="m * n",
        ),
        Routine(
            "dgmm",
            3,
            ALL,
            "side m n a lda x incx c* ldc",
            "dgmm(side_of(side), a, x, c)",
            whole("a", "c") | {"x": f"vec(x, {order}, incx)"},
            work="m * n / 2",
        ),
    ]


ROUTINES = level1() + level2() + level3() + SOLVERS

"""LAPACK's part of the routine table. The signatures leave out the workspace, and an info that is always 0."""

from model import SOLVER_LEVEL, Routine

SQUARE = "full(a, n, n, lda)"
HERMITIAN = f"herm(uplo, {SQUARE})"
TRIANGLE = f"tri(uplo, diag, {SQUARE})"
GENERAL = "full(a, m, n, lda)"
SHORTER = "min(m, n)"
ORDER = "by_side(side, m, n)"

#: Multiply-adds.
CUBE = "n * n * n"
SOLVE = "1.0 * n * n * nrhs"
QR = f"{SHORTER} * {SHORTER} * (max(m, n) - {SHORTER} / 3.0)"


def solver(name: str, signature: str, a: str, work: str, least_work: str = "", **views: str) -> Routine:
    """The native routine takes the options that no view has absorbed, and then the arrays, in LAPACK's order."""
    words = [word.rstrip("*") for word in signature.split()]
    options = {"side": "side_of(side)", "trans": "operation_of(trans)"}
    arguments = [options[word] for word in words if word in options and word not in a.split("full")[0]]
    arguments += [word for word in words if word in ("a", "b", "c", "ipiv", "tau", "info")]
    unitary = name.replace("or", "un")
    return Routine(
        name,
        SOLVER_LEVEL,
        f"s d c{unitary}:c z{unitary}:z",
        signature,
        f"{name}({', '.join(arguments)})",
        {"a": a, "b": "full(b, n, nrhs, ldb)", "ipiv": "vec(ipiv, n, 1)"} | views,
        typed={"ipiv": "i32", "info": "i32"},
        work=work,
        least_work=least_work,
        in_rocblas=False,
    )


SOLVERS = [
    solver("getrf", "m n a* lda ipiv* info*", GENERAL, f"{QR} / 2", ipiv=f"vec(ipiv, {SHORTER}, 1)"),
    solver("getrs", "trans n nrhs a lda ipiv b* ldb", SQUARE, SOLVE),
    solver("gesv", "n nrhs a* lda ipiv* b* ldb info*", SQUARE, f"{CUBE} / 3 + {SOLVE}"),
    solver("getri", "n a* lda ipiv info*", SQUARE, f"{CUBE} * 2 / 3", "n"),
    solver("potrf", "uplo n a* lda info*", HERMITIAN, f"{CUBE} / 6"),
    solver("potrs", "uplo n nrhs a lda b* ldb", HERMITIAN, SOLVE),
    solver("posv", "uplo n nrhs a* lda b* ldb info*", HERMITIAN, f"{CUBE} / 6 + {SOLVE}"),
    solver("potri", "uplo n a* lda info*", HERMITIAN, f"{CUBE} / 3"),
    solver("trtri", "uplo diag n a* lda info*", TRIANGLE, f"{CUBE} / 6"),
    solver("trtrs", "uplo trans diag n nrhs a lda b* ldb info*", f"op(trans, {TRIANGLE})", f"{SOLVE} / 2"),
    solver("geqrf", "m n a* lda tau*", GENERAL, QR, "(m > 0 ? n : 0)", tau=f"vec(tau, {SHORTER}, 1)"),
    solver(
        "orgqr",
        "m n k a* lda tau",
        GENERAL,
        "k * (2.0 * m * n - 1.0 * (m + n) * k + 2.0 * k * k / 3)",
        "n",
        tau="vec(tau, k, 1)",
    ),
    solver(
        "ormqr",
        "side trans m n k a lda tau c* ldc",
        f"full(a, {ORDER}, k, lda)",
        f"k * (2.0 * {ORDER} - k) * by_side(side, n, m)",
        "by_side(side, n, m)",
        tau="vec(tau, k, 1)",
        c="full(c, m, n, ldc)",
    ),
    solver(
        "gels",
        "trans m n nrhs a* lda b* ldb info*",
        GENERAL,
        f"{QR} + (2.0 * max(m, n) - {SHORTER} / 2.0) * {SHORTER} * nrhs",
        f"{SHORTER} + max({SHORTER}, nrhs)",
        b="full(b, max(m, n), nrhs, ldb)",
    ),
]

"""The routines that only the rocBLAS, rocSOLVER and hipBLAS faces have. Their calls may use extra_routines.hpp."""

from dataclasses import replace

from model import Routine
from solvers import SOLVERS, TRIANGLE
from table import ALL, BOTH, COMPLEX, ROUTINES

TABLE = {routine.name: routine for routine in ROUTINES}


def like(name: str, original: str, types: str, call: str = "") -> Routine:
    return replace(TABLE[original], name=name, types=types, call=call or TABLE[original].call)


def complex_symmetric(name: str) -> Routine:
    real = TABLE[name]
    views = {"a": real.views["a"].replace("herm", "sym")}
    return replace(real, name=f"complex_{name}", types=f"c{name}:c z{name}:z", views=views, typed={})


def without_pivots(routine: Routine, name: str) -> Routine:
    words = " ".join(word for word in routine.signature.split() if not word.startswith("ipiv"))
    return replace(routine, name=name, types=ALL, signature=words, call=routine.call.replace("ipiv", "no_pivoting"))


BLAS = [
    like("haxpy", "axpy", "haxpy:h"),
    like("any_dot", "dot", "hdot:h bfdot:b", "dot_in_any_type(x, y, result)"),
    Routine(
        "complex_rot", 1, "crot:c zrot:z", f"n {BOTH} cosine sine", "rot(x, y, cosine, sine)", typed={"cosine": "real"}
    ),
    *(complex_symmetric(name) for name in ("symv", "syr", "syr2", "spr")),
    like("syrkx", "syr2k", ALL, "gemm(alpha, a, transposed(b), beta, c)"),
    like("herkx", "her2k", COMPLEX, "gemm(alpha, a, adjoint(b), beta, c)"),
    Routine(
        "inverse_triangle",
        3,
        " ".join(f"{letter}trtri:{letter}" for letter in ALL.split()),
        "uplo diag n a lda c* ldc",
        "invert_triangle(a, c)",
        {"a": TRIANGLE, "c": "full(c, n, n, ldc)"},
    ),
]

#: These have no typed names, and serve the _ex functions.
UNTYPED = [
    like("any_dotc", "dotc", "", "dotc_in_any_type(x, y, result)"),
    like("any_nrm2", "nrm2", "", "nrm2_in_any_type(x, result)"),
    like("any_rot", "rot", "", "rot_in_any_type(x, y, cosine, sine)"),
]

GETRI_OUT_OF_PLACE = replace(
    TABLE["getri"],
    name="getri_outofplace",
    types=ALL,
    signature="n a lda ipiv b* ldb info*",
    call="getri_out_of_place(a, ipiv, b, info)",
    views=TABLE["getri"].views | {"b": "full(b, n, n, ldb)"},
)
MORE_SOLVERS = [
    without_pivots(TABLE["getrf"], "getrf_npvt"),
    without_pivots(TABLE["getri"], "getri_npvt"),
    GETRI_OUT_OF_PLACE,
    without_pivots(GETRI_OUT_OF_PLACE, "getri_npvt_outofplace"),
]

ROCSOLVER = [routine for routine in SOLVERS if routine.name != "trtrs"] + MORE_SOLVERS
#: rocSOLVER has a second name for the unblocked form of each of these.
UNBLOCKED = {"getrf": "getf2", "potrf": "potf2", "geqrf": "geqr2", "gqr": "g2r", "mqr": "m2r"}
UNBATCHED = ("orgqr", "ormqr")

EXTRAS = BLAS + UNTYPED + MORE_SOLVERS

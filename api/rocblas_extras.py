"""Writes the rocBLAS functions that have no BLAS name, in each of their forms and integer widths."""

from collections.abc import Iterator
from itertools import product

from c_faces import ROCBLAS, Function, arguments
from model import Form, Kind, Parameter, Routine
from rocblas_table import BLAS, TABLE, UNTYPED

OWN = {routine.name: routine for routine in BLAS + UNTYPED}
#: The routine behind each _ex function, but for gemm.
EXTENDED = {"axpy": TABLE["axpy"], "scal": TABLE["scal"], "dotc": OWN["any_dotc"], "trsm": TABLE["trsm"]}
EXTENDED |= {name: OWN[f"any_{name}"] for name in ("dot", "nrm2", "rot")}


def type_parameter(routine: Routine, p: Parameter) -> str:
    if routine.level == 3:
        return "execution_type"
    return "cs_type" if p.name in ("cosine", "sine") else f"{p.name}_type"


def extended(name: str, routine: Routine, form: Form, suffix: str, integer: str) -> tuple[str, str]:
    """At level 1, a type follows each untyped pointer."""
    typed = Function(ROCBLAS, routine, name, "f32", form, integer)
    declared = ["rocblas_handle handle"]
    members = {}
    for p in routine.parameters(form):
        kind = f"type_of({type_parameter(routine, p)})"
        if not p.is_array and p.kind not in (Kind.SCALAR, Kind.RESULT):
            declared.append(typed.declare(p))
            members[p.member] = p.name
            continue
        declared.append(f"{'const ' * p.is_read_only}void* {p.name}")
        if routine.level == 1 and p.name != "cosine":
            declared.append(f"rocblas_datatype {type_parameter(routine, p)}")
        batch = form.batch(p.name) if p.is_array else "{}"
        members[p.member] = f"{{{p.name}, {kind}}}" if p.kind is Kind.SCALAR else f"array({p.name}, {kind}, {batch})"
    if name == "trsm":
        # The inverses of A's diagonal blocks would only save time.
        declared += ["const void* inverses", f"{integer} inverses_size"]
        declared += ["rocblas_stride stride_inverses"] * (form is Form.STRIDED)
    given = arguments("type_of(execution_type)", members)
    may_be_real = str(name in ("scal", "rot")).lower()
    return (
        f"rocblas_status rocblas_{name}{form.value}_ex{suffix}({', '.join(declared)}, rocblas_datatype execution_type)",
        f"return forward_ex(handle, routines::{routine.name}, type_of(execution_type), {may_be_real}, {given});",
    )


def gemm_ex(form: Form, suffix: str, integer: str) -> tuple[str, str]:
    def declared(x: str) -> str:
        stride = f", rocblas_stride stride_{x}" if form is Form.STRIDED else ""
        return f"{'void' if x == 'd' else 'const void'}* {x}, rocblas_datatype {x}_type, {integer} ld{x}{stride}"

    def passed(x: str) -> str:
        return f"array({x}, type_of({x}_type), {form.batch(x)})"

    count = "" if form is Form.PLAIN else f"{integer} batch_count, "
    signature = (
        f"rocblas_status rocblas_gemm{form.value}_ex{suffix}(rocblas_handle handle, rocblas_operation transa, "
        f"rocblas_operation transb, {integer} m, {integer} n, {integer} k, const void* alpha, {declared('a')}, "
        f"{declared('b')}, const void* beta, {declared('c')}, {declared('d')}, {count}rocblas_datatype compute_type, "
        "rocblas_gemm_algo algo, int32_t solution_index, uint32_t flags)"
    )
    members = {name: name for name in ("transa", "transb", "m", "n", "k", "lda", "ldb")}
    members |= {name: f"{{{name}, type_of(compute_type)}}" for name in ("alpha", "beta")}
    members |= {"a": passed("a"), "b": passed("b"), "c": passed("d"), "ldc": "ldd"}
    return signature, f"return gemm_ex(handle, {arguments('type_of(a_type)', members)}, {passed('c')}, ldc);"


def copies(suffix: str, integer: str) -> Iterator[tuple[str, str]]:
    shapes = {
        "vector": (
            f"{integer} n, {integer} elem_size, const void* x, {integer} incx, void* y, {integer} incy",
            "1, n, elem_size, x, incx, y, incy",
        ),
        "matrix": (
            f"{integer} rows, {integer} cols, {integer} elem_size, "
            f"const void* a, {integer} lda, void* b, {integer} ldb",
            "rows, cols, elem_size, a, lda, b, ldb",
        ),
    }
    timings = (("", "", "nullptr, true"), ("_async", ", hipStream_t stream", "stream, false"))
    for verb, (what, (declared, passed)), (timing, stream, order) in product(("set", "get"), shapes.items(), timings):
        signature = f"rocblas_status rocblas_{verb}_{what}{timing}{suffix}({declared}{stream})"
        yield signature, f"return copy_matrix({passed}, {order});"


def functions() -> Iterator[tuple[str, str]]:
    """Each one's signature and body."""
    for suffix, integer in ROCBLAS.integers.items():
        yield from (gemm_ex(form, suffix, integer) for form in Form)
        yield from (extended(*each, form, suffix, integer) for each, form in product(EXTENDED.items(), Form))
        yield from copies(suffix, integer)

"""Writes the rocBLAS functions that have no BLAS name, in each of their forms and integer widths."""

from collections.abc import Iterator
from itertools import product

from c_faces import ROCBLAS
from model import Form


def gemm_ex(form: Form, suffix: str, integer: str) -> tuple[str, str]:
    def declared(x: str) -> str:
        stride = f", rocblas_stride stride_{x}" if form is Form.STRIDED else ""
        return f"{'void' if x == 'd' else 'const void'}* {x}, rocblas_datatype {x}_type, {integer} ld{x}{stride}"

    def passed(x: str) -> str:
        batch = {Form.PLAIN: "", Form.BATCHED: "batch_count, 0, true", Form.STRIDED: f"batch_count, stride_{x}"}
        return f"{{{x}, {x}_type, ld{x}, {{{batch[form]}}}}}"

    count = "" if form is Form.PLAIN else f"{integer} batch_count, "
    signature = (
        f"rocblas_status rocblas_gemm{form.value}_ex{suffix}(rocblas_handle handle, rocblas_operation transa, "
        f"rocblas_operation transb, {integer} m, {integer} n, {integer} k, const void* alpha, {declared('a')}, "
        f"{declared('b')}, const void* beta, {declared('c')}, {declared('d')}, {count}rocblas_datatype compute_type, "
        "rocblas_gemm_algo algo, int32_t solution_index, uint32_t flags)"
    )
    operands = ", ".join(passed(x) for x in "abcd")
    call = f"gemm_ex(handle, {{transa, transb, m, n, k, alpha, beta, {operands}, compute_type}})"
    return (
        signature,
        f"static_cast<void>(algo), static_cast<void>(solution_index), static_cast<void>(flags); return {call};",
    )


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
        yield from copies(suffix, integer)

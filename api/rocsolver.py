"""Writes the functions of the rocSOLVER face."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from c_faces import ROCBLAS, Function
from model import REAL_TYPE, Form, Kind, Parameter
from rocblas_table import ROCSOLVER, UNBATCHED, UNBLOCKED

FACE = replace(ROCBLAS, types=ROCBLAS.types | {"i32": "rocblas_int"})
#: A batch's pivots and tau lie a stride apart, even where its matrices are given by pointers.
ALWAYS_STRIDED = ("ipiv", "tau")


class Solver(Function):
    def parameters(self) -> list[Parameter]:
        parameters = []
        for p in self.routine.parameters(self.form):
            if p.name == "stride_tau":
                continue
            # rocSOLVER leaves const off the matrices that it only reads.
            parameters.append(replace(p, kind=Kind.OUTPUT) if p.is_array else p)
            if p.name in ALWAYS_STRIDED and self.form is not Form.PLAIN:
                parameters.append(Parameter(f"stride_{p.name}", Kind.STRIDE))
        return parameters

    def declare(self, p: Parameter) -> str:
        return f"{self.face.types[self.element]}* tau" if p.name == "tau" else super().declare(p)

    def value(self, p: Parameter) -> str:
        if p.name not in ALWAYS_STRIDED or self.form is Form.PLAIN:
            return super().value(p)
        return f"array({p.name}, Type::{self.routine.type_of(p, self.element)}, {{batch_count, stride_{p.name}}})"


def eigensolver(name: str, element: str, form: Form) -> tuple[str, str]:
    real = REAL_TYPE.get(element, element)

    def stride(x: str, wanted: bool) -> str:
        return f", rocblas_stride stride_{x}" if wanted else ""

    is_batch = form is not Form.PLAIN
    signature = (
        f"rocblas_status rocsolver_{name}{form.value}(rocblas_handle handle, rocblas_evect evect, rocblas_fill uplo, "
        f"rocblas_int n, {FACE.types[element]}*{' const*' if form is Form.BATCHED else ''} a, "
        f"rocblas_int lda{stride('a', form is Form.STRIDED)}, {FACE.types[real]}* d{stride('d', is_batch)}, "
        f"{FACE.types[real]}* e{stride('e', is_batch)}, rocblas_int* info{', rocblas_int batch_count' * is_batch})"
    )
    values = f"array(d, Type::{real}{', {batch_count, stride_d}' * is_batch})"
    matrix = f"array(a, Type::{element}, {form.batch('a')})"
    return signature, f"return eigensolve(handle, evect, uplo, n, {matrix}, lda, {values}, info);"


def functions() -> Iterator[tuple[str, str]]:
    """Each one's signature and body."""
    for routine in ROCSOLVER:
        forms = [Form.PLAIN] if routine.name in UNBATCHED else list(Form)
        for (name, element), form in product(routine.variants(), forms):
            for alias in [name, *(name.replace(*pair) for pair in UNBLOCKED.items() if pair[0] in name)]:
                function = Solver(FACE, routine, f"rocsolver_{alias}{form.value}", element, form, "rocblas_int")
                yield function.signature(), function.body()
    names = {"ssyev": "f32", "dsyev": "f64", "cheev": "c32", "zheev": "c64"}
    for (name, element), method, form in product(names.items(), ("", "d"), Form):
        yield eigensolver(name + method, element, form)

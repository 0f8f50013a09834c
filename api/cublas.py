"""Writes the functions of the cuBLAS interposer, but for cublasLtMatmul."""

from collections.abc import Iterator
from itertools import product

from c_faces import wrap
from model import Form
from vendor_routines import functions as other_functions

#: cudaDataType's codes.
TYPES = {"H": 2, "S": 0, "D": 1, "C": 4, "Z": 5}
FORMS = {Form.PLAIN: "", Form.BATCHED: "Batched", Form.STRIDED: "StridedBatched"}
INTEGERS = {"": "int", "_64": "std::int64_t"}


def parameters(form: Form, integer: str, names_types: bool) -> dict[str, str]:
    """Each one's type, by the name of its member of CublasGemm."""

    def matrix(name: str) -> dict[str, str]:
        return (
            {name: "void*"}
            | ({f"{name}_type": "int"} if names_types else {})
            | {f"ld{name}": integer}
            | ({f"stride_{name}": "std::int64_t"} if form is Form.STRIDED else {})
        )

    first = {"handle": "void*", "transa": "int", "transb": "int"} | dict.fromkeys("mnk", integer)
    operands = {"alpha": "void*"} | matrix("a") | matrix("b") | {"beta": "void*"} | matrix("c")
    return first | operands | ({} if form is Form.PLAIN else {"batch": integer})


def function(name: str, form: Form, arguments: dict[str, str], element: int | None = None) -> str:
    values = {argument: argument for argument in arguments if argument != "algorithm"}
    if element is not None:
        values |= {f"{matrix}_type": str(element) for matrix in "abc"}
    if form is Form.BATCHED:
        values["by_pointers"] = "true"
    members = ", ".join(f".{member} = {value}" for member, value in sorted(values.items()))
    return (
        wrap(f"HEDDLE_INTERPOSED int {name}({', '.join(f'{kind} {each}' for each, kind in arguments.items())}) {{")
        + f'  static constinit Symbol symbol{{"{name}", true}};\n'
        + wrap(f"const CublasGemm described{{{members}}};", "  ")
        + wrap(f"return enter(symbol, HEDDLE_CALLER, described, {', '.join(arguments)});", "  ")
        + "}\n\n"
    )


def functions() -> Iterator[str]:
    for (form, batched), (width, integer) in product(FORMS.items(), INTEGERS.items()):
        for letter, element in TYPES.items():
            version = "_v2" if form is Form.PLAIN and letter != "H" else ""
            yield function(
                f"cublas{letter}gemm{batched}{version}{width}", form, parameters(form, integer, False), element
            )
        typed = parameters(form, integer, True)
        yield function(f"cublasGemm{batched}Ex{width}", form, typed | {"compute": "int", "algorithm": "int"})
        if form is Form.PLAIN:
            yield from (function(f"cublas{letter}gemmEx{width}", form, typed) for letter in "SC")


def source() -> str:
    body = "".join([*functions(), *other_functions()])
    return f'#include "faces/preload/cublas.hpp"\n\nusing namespace heddle::preload;\n\n{body}'

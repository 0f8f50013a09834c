"""Writes the interposer's functions for cuSOLVER, and for those of cuBLAS's routines that solvers use beside gemm."""

from collections.abc import Iterator

from c_faces import wrap
from model import Kind, Routine
from table import ROUTINES

CUBLAS = ("trsm", "syrk", "herk")
#: What comes between the routine's own arguments and info. getrf alone has its workspace before its pivots.
CUSOLVER = {"getrf": "", "getrs": "", "potrf": "work lwork", "potrs": "", "geqrf": "work lwork", "orgqr": "work lwork"}
#: The 64-bit generic functions. Each word that starts with "type" is a cudaDataType.
BUFFERS = "type_compute on_device device_bytes on_host host_bytes info"
GENERIC = {
    "getrf": f"m n type a lda ipiv {BUFFERS}",
    "getrs": "trans n nrhs type a lda ipiv type_b b ldb info",
    "potrf": f"uplo n type a lda {BUFFERS}",
    "potrs": "uplo n nrhs type a lda type_b b ldb info",
    "geqrf": f"m n type a lda type_tau tau {BUFFERS}",
}
#: cudaDataType's codes.
TYPES = {"f32": 0, "f64": 1, "c32": 4, "c64": 5}


def function(name: str, routine: Routine, arguments: list[str], element: str, is_wide: bool) -> str:
    """`element` is an expression for the type's code."""
    kinds = {p.name: p.kind for p in routine.parameters()}

    def c_type(word: str) -> str:
        if kinds.get(word) is Kind.NUMBER:
            return "std::int64_t" if is_wide else "int"
        if word.endswith("_bytes"):
            return "std::size_t"
        return "int" if kinds.get(word) is Kind.OPTION or word == "lwork" or word.startswith("type") else "void*"

    values = ", ".join(f"{{.{'address' if c_type(word) == 'void*' else 'number'} = {word}}}" for word in kinds)
    info = "info" if "info" in arguments else "nullptr"
    described = f'"{routine.name}", handle, {element}, {str(is_wide).lower()}, {info}, {{{{{values}}}}}'
    declared = ", ".join(f"{c_type(word)} {word}" for word in arguments)
    return (
        wrap(f"HEDDLE_INTERPOSED int {name}({declared}) {{")
        + f'  static constinit Symbol symbol{{"{name}", true}};\n'
        + wrap(f"const VendorRoutine described{{{described}}};", "  ")
        + wrap(f"return enter(symbol, HEDDLE_CALLER, described, {', '.join(arguments)});", "  ")
        + "}\n\n"
    )


def typed_functions(routine: Routine) -> Iterator[str]:
    own = [p.name for p in routine.parameters() if p.name != "info"]
    for typed_name, element in routine.variants():
        name, code = typed_name.capitalize(), str(TYPES[element])
        if routine.name in CUBLAS:
            for width in ("", "_64"):
                yield function(f"cublas{name}_v2{width}", routine, ["handle", *own], code, bool(width))
        else:
            rest = [*own[:-1], "work", "ipiv"] if routine.name == "getrf" else own + CUSOLVER[routine.name].split()
            yield function(f"cusolverDn{name}", routine, ["handle", *rest, "info"], code, False)


def functions() -> Iterator[str]:
    for routine in ROUTINES:
        if routine.name in CUBLAS or routine.name in CUSOLVER:
            yield from typed_functions(routine)
        if routine.name in GENERIC:
            words = GENERIC[routine.name].split()
            is_uniform = " && ".join(f"{word} == type" for word in words if word.startswith("type_"))
            element = f"{is_uniform} ? type : VendorRoutine::mixed_types"
            yield function(f"cusolverDnX{routine.name}", routine, ["handle", "params", *words], element, True)

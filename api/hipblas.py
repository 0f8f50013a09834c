"""Writes hipBLAS's functions, each of which calls rocBLAS's or rocSOLVER's."""

import re
from collections.abc import Iterable, Iterator
from itertools import product

from c_faces import wrap
from model import Form

TYPES = {
    "rocblas_handle": "hipblasHandle_t",
    "rocblas_operation": "hipblasOperation_t",
    "rocblas_fill": "hipblasFillMode_t",
    "rocblas_diagonal": "hipblasDiagType_t",
    "rocblas_side": "hipblasSideMode_t",
    "rocblas_pointer_mode": "hipblasPointerMode_t",
    "rocblas_atomics_mode": "hipblasAtomicsMode_t",
    "rocblas_math_mode": "hipblasMath_t",
    "rocblas_gemm_algo": "hipblasGemmAlgo_t",
    "rocblas_datatype": "int",
    "rocblas_int": "int",
    "rocblas_stride": "hipblasStride",
    "rocblas_half": "hipblasHalf",
    "rocblas_bfloat16": "hipblasBfloat16",
    "rocblas_float_complex": "hipblasComplex",
    "rocblas_double_complex": "hipblasDoubleComplex",
}

#: Each parameter's type, by its name.
Parameters = dict[str, str]


def parse(signature: str) -> tuple[str, Parameters]:
    head, _, rest = signature.partition("(")
    declarations = (each.rpartition(" ") for each in rest.removesuffix(")").split(", "))
    return head.split()[-1], {name: kind for kind, _, name in declarations}


def hip_name(name: str) -> str:
    words = name.removesuffix("_handle").split("_")[1:]
    return "hipblas" + "".join("_64" if word == "64" else word.capitalize() for word in words)


def call(name: str, parameters: Parameters, given: dict[str, str]) -> str:
    """`given` replaces some arguments."""
    first_type = next((each for each in ("x_type", "a_type") if each in parameters), "")

    def argument(name: str, kind: str) -> str:
        value = given.get(name, name)
        if kind == "rocblas_datatype":
            return f"heddle_hipblas_type({value}, {first_type or value})"
        return f"({kind}){value}" if "rocblas_" in kind else value

    return f"{name}({', '.join(argument(*each) for each in parameters.items())})"


def define(name: str, parameters: Parameters, result: str) -> str:
    declared = ", ".join(f"{kind} {each}" for each, kind in parameters.items())
    declared = re.sub(r"rocblas_\w+", lambda word: TYPES[word[0]], declared)
    text = wrap(f"static inline hipblasStatus_t {name}({declared}) {{") + wrap(f"return {result};", "  ") + "}\n"
    if "Complex" in declared or "Ex" in name:
        text += f"#define {name.removesuffix('_64')}_v2{'_64' * name.endswith('_64')} {name}\n"
    return text


def forwarder(signature: str) -> str:
    name, parameters = parse(signature)
    given = {}
    if "d_type" in parameters:
        given = {"d": "(void*)c", "d_type": "c_type", "ldd": "ldc", "stride_d": "stride_c"}
        given |= {"solution_index": "0", "flags": "0"}
    own = {each: kind for each, kind in parameters.items() if each not in given}
    return define(hip_name(name), own, f"heddle_hipblas_status({call(name, parameters, given)})")


def settings() -> Iterator[str]:
    yield "rocblas_create_handle(rocblas_handle* handle)"
    yield "rocblas_destroy_handle(rocblas_handle handle)"
    yield "rocblas_set_workspace(rocblas_handle handle, void* memory, size_t bytes)"
    kinds = {"stream": "hipStream_t"} | {
        f"{each}_mode": f"rocblas_{each}_mode" for each in ("pointer", "atomics", "math")
    }
    for name, kind in kinds.items():
        yield f"rocblas_set_{name}(rocblas_handle handle, {kind} value)"
        yield f"rocblas_get_{name}(rocblas_handle handle, {kind}* value)"


def solvers(signatures: Iterable[str]) -> Iterator[str]:
    """hipBLAS's LU is of square matrices, and takes null pivots for none. Its other forms of batch have no stride."""
    known = dict(parse(signature) for signature in signatures)
    for letter, form in product("sdcz", Form):

        def solver(name: str, letter: str = letter, form: Form = form) -> tuple[str, Parameters]:
            full = f"rocsolver_{letter}{name}{form.value}"
            return full, known[full]

        given = {"m": "n"} | ({"stride_ipiv": "n"} if form is Form.BATCHED else {})
        pairs = {"getrf": ("getrf", "getrf_npvt"), "getri": ("getri_outofplace", "getri_npvt_outofplace")}
        for name, (pivoted, plain) in pairs.items():
            if name == "getri" and form is not Form.BATCHED:
                continue
            own = {each: kind for each, kind in solver(pivoted)[1].items() if each not in given}
            either = f"ipiv ? {call(*solver(pivoted), given)} : {call(*solver(plain), given)}"
            yield define(hip_name(solver(name)[0]), own, f"heddle_hipblas_status({either})")

        # The host's info says only whether the arguments were good.
        name, parameters = solver("getrs")
        own = {each: kind for each, kind in parameters.items() if each not in (*given, "batch_count")}
        own |= {"info": "int*"} | ({} if form is Form.PLAIN else {"batch_count": "int"})
        checked = f"heddle_hipblas_status_with_info({call(name, parameters, given)}, info)"
        yield define(hip_name(name), own, f"info ? {checked} : HIPBLAS_STATUS_INVALID_VALUE")


def header(rocblas: Iterable[str], rocsolver: Iterable[str]) -> str:
    """From the signatures of the functions that it calls."""
    wanted = [signature for signature in (*settings(), *rocblas) if "gemmt" not in signature]
    return "#pragma once\n\n" + "".join(map(forwarder, wanted)) + "".join(solvers(rocsolver))

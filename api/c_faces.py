"""Writes the typed functions of the C API and of the rocBLAS face."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from flat import fields
from model import OPTIONS, Form, Kind, Parameter, Routine


@dataclass(frozen=True)
class Face:
    prefix: str
    #: C types, by heddle's name for an element type or an option.
    types: dict[str, str]
    #: The integer type that goes with each suffix.
    integers: dict[str, str]
    stride: str


C_API = Face(
    "heddle",
    {"f16": "heddle_f16", "f32": "float", "f64": "double", "c32": "heddle_c32", "c64": "heddle_c64", "i32": "int32_t"}
    | {option: f"heddle_{option}" for option in OPTIONS.values()},
    {"": "int64_t"},
    "int64_t",
)
ROCBLAS = Face(
    "rocblas",
    {
        "f16": "rocblas_half",
        "bf16": "rocblas_bfloat16",
        "f32": "float",
        "f64": "double",
        "c32": "rocblas_float_complex",
        "c64": "rocblas_double_complex",
    }
    | {
        "transpose": "rocblas_operation",
        "triangle": "rocblas_fill",
        "diagonal": "rocblas_diagonal",
        "side": "rocblas_side",
    },
    {"": "rocblas_int", "_64": "int64_t"},
    "rocblas_stride",
)


@dataclass(frozen=True)
class Function:
    face: Face
    routine: Routine
    name: str
    element: str
    form: Form
    integer: str

    def parameters(self) -> list[Parameter]:
        return self.routine.parameters(self.form)

    def declare(self, p: Parameter) -> str:
        if p.kind is Kind.OPTION:
            return f"{self.face.types[OPTIONS[p.name]]} {p.name}"
        plain = {
            Kind.NUMBER: self.integer,
            Kind.COUNT: self.integer,
            Kind.STRIDE: self.face.stride,
            Kind.POSITION: f"{self.integer}*",
        }
        if p.kind in plain:
            return f"{plain[p.kind]} {p.name}"
        const = "const " if p.is_read_only else ""
        pointers = " const*" if p.is_array and self.form is Form.BATCHED else ""
        return f"{const}{self.face.types[self.routine.type_of(p, self.element)]}*{pointers} {p.name}"

    def signature(self) -> str:
        prefix = self.face.prefix
        parameters = [f"{prefix}_handle handle", *(self.declare(p) for p in self.parameters())]
        return f"{prefix}_status {self.name}({', '.join(parameters)})"

    def value(self, p: Parameter) -> str:
        element = f"Type::{self.routine.type_of(p, self.element)}"
        if p.kind is Kind.SCALAR:
            return f"{{{p.name}, {element}}}"
        if p.kind is Kind.POSITION:
            return "positions(position)"
        if p.kind is Kind.RESULT or p.is_indices:
            return f"array({p.name}, {element})"
        if not p.is_array:
            return p.name
        return f"array({p.name}, {element}, {self.form.batch(p.name)})"

    def body(self) -> str:
        if self.routine.direct and self.form is Form.PLAIN:
            call = self.routine.call.replace("(", "(native, ", 1)
            return f"return with_native(handle, __func__, [&](const heddle::Handle& native) {{ heddle::{call}; }});"
        given = arguments(f"Type::{self.element}", {p.member: self.value(p) for p in self.routine.parameters()})
        return f"return forward(handle, __func__, routines::{self.routine.name}, {given});"


def arguments(element: str, members: dict[str, str]) -> str:
    """A flat::Arguments."""
    values = ", ".join(f".{name} = {members[name]}" for name in fields() if name in members)
    return f"{{.type = {element}, {values}}}"


def functions(face: Face, routines: list[Routine]) -> Iterator[tuple[str, str]]:
    """Each one's signature and body."""
    for routine in routines:
        for (name, element), form, (suffix, integer) in product(routine.variants(), Form, face.integers.items()):
            function = Function(face, routine, f"{face.prefix}_{name}{form.value}{suffix}", element, form, integer)
            yield function.signature(), function.body()


def wrap(line: str, indent: str = "") -> str:
    return textwrap.fill(line, 120, initial_indent=indent, subsequent_indent=indent + "    ") + "\n"


def header(members: list[tuple[str, str]]) -> str:
    return "#pragma once\n\n" + "".join(wrap(f"HEDDLE_C_API {signature};") for signature, _ in members)


def source(members: list[tuple[str, str]], support: str) -> str:
    text = "".join(wrap(signature + " {") + wrap(body, "  ") + "}\n\n" for signature, body in members)
    return f'#include "{support}"\n\nusing namespace heddle::flat;\nusing heddle::Type;\n\n{text}'

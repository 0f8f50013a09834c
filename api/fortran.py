"""Writes the generic routines of the Fortran module, as two files that src/faces/fortran/heddle.f90 includes."""

from collections.abc import Iterator
from dataclasses import dataclass

from model import OPTIONS, Form, Kind, Parameter, Routine
from table import ROUTINES

TYPES = {
    "f32": "real(c_float)",
    "f64": "real(c_double)",
    "c32": "complex(c_float_complex)",
    "c64": "complex(c_double_complex)",
    "i32": "integer(c_int32_t)",
}
# Routines that Fortran can tell apart by their types, and so gives one name.
SHARED_NAMES = {"rscal": "scal", "dotu": "dot", "geru": "ger"}


def joined(items: list[str]) -> str:
    return ", &\n        ".join(", ".join(items[at : at + 4]) for at in range(0, len(items), 4))


@dataclass(frozen=True)
class Procedure:
    routine: Routine
    name: str
    element: str
    form: Form

    @property
    def generic(self) -> str:
        return f"heddle_{SHARED_NAMES.get(self.routine.name, self.routine.name)}{self.form.value}"

    def declare(self, p: Parameter) -> str:
        plain = {
            Kind.OPTION: "character, intent(in)",
            Kind.NUMBER: "integer, intent(in)",
            Kind.COUNT: "integer, intent(in)",
            Kind.STRIDE: "integer(c_int64_t), intent(in)",
        }
        if p.kind in plain:
            return f"{plain[p.kind]} :: {p.name}"
        element = "integer(c_int64_t)" if p.kind is Kind.POSITION else TYPES[self.routine.type_of(p, self.element)]
        intent = "in" if p.is_read_only else "inout"
        return f"{element}, intent({intent}), target :: {p.name}{'' if p.kind is Kind.SCALAR else '(..)'}"

    def text(self) -> str:
        parameters = self.routine.parameters(self.form)
        numbers = (Kind.NUMBER, Kind.COUNT, Kind.STRIDE)

        def c_type(p: Parameter) -> str:
            return (
                "integer(c_int)"
                if p.kind is Kind.OPTION
                else "integer(c_int64_t)"
                if p.kind in numbers
                else "type(c_ptr)"
            )

        def passed(p: Parameter) -> str:
            if p.kind is Kind.OPTION:
                return f"{OPTIONS[p.name]}_code({p.name})"
            return f"int({p.name}, c_int64_t)" if p.kind in numbers else f"c_loc({p.name})"

        names = joined(["handle", *(p.name for p in parameters)])
        arrays = [p.name for p in parameters if p.is_array or p.is_indices or p.kind in (Kind.RESULT, Kind.POSITION)]
        lines = [
            f"integer function {self.name}({names}) result(status)",
            "  type(heddle_handle), intent(in) :: handle",
            *(f"  {self.declare(p)}" for p in parameters),
            "  interface",
            f"    integer(c_int) function forward({names}) &",
            f"        bind(c, name='heddle_{self.name}')",
            "      import",
            "      type(c_ptr), value :: handle",
            *(f"      {c_type(p)}, value :: {p.name}" for p in parameters),
            "    end function",
            "  end interface",
            *(f"  if (has_gaps({name}, '{name}', status)) return" for name in arrays),
            f"  status = forward({joined(['handle%pointer', *(passed(p) for p in parameters)])})",
            "end function",
        ]
        return "\n".join(lines) + "\n\n"


def procedures() -> Iterator[Procedure]:
    for routine in ROUTINES:
        for name, element in routine.variants():
            if element in TYPES:
                yield from (Procedure(routine, name + form.value, element, form) for form in (Form.PLAIN, Form.STRIDED))


def interfaces() -> str:
    generics: dict[str, list[str]] = {}
    for procedure in procedures():
        generics.setdefault(procedure.generic, []).append(procedure.name)
    return "".join(
        f"public :: {name}\ninterface {name}\n  module procedure {joined(members)}\nend interface\n\n"
        for name, members in generics.items()
    )


def bodies() -> str:
    return "".join(procedure.text() for procedure in procedures())

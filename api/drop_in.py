"""Writes the functions of the drop-in BLAS and LAPACK, in every spelling."""

from collections.abc import Iterator
from dataclasses import dataclass

from c_faces import wrap
from drivers import drivers
from model import SOLVER_LEVEL, Kind, Parameter, Routine
from table import ROUTINES

NOT_IN_BLAS = ("geam", "dgmm")
#: Netlib took gemmt in under another name.
ALIASES = {"gemmt": "gemmtr"}
C_TYPES = {"f32": "float", "f64": "double", "c32": "Pair<float>", "c64": "Pair<double>"}


@dataclass(frozen=True)
class Spelling:
    pattern: str
    cblas: bool
    wide: bool


# OpenBLAS's 64-bit builds add "64_", and Netlib's "_64". The wheels of NumPy and SciPy put "scipy_" in front.
SPELLINGS = [
    *(
        Spelling(prefix + pattern + suffix, cblas, bool(suffix))
        for prefix in ("", "scipy_")
        for pattern, cblas in (("{}_", False), ("cblas_{}", True))
        for suffix in ("", "64_")
    ),
    Spelling("cblas_{}_64", True, True),
]


@dataclass(frozen=True)
class Function:
    routine: Routine
    typed_name: str
    element: str
    spelling: Spelling

    def is_complex(self, p: Parameter) -> bool:
        return self.routine.type_of(p, self.element).startswith("c")

    def by_sub(self) -> bool:
        """CBLAS gives a complex result through a last argument."""
        return self.spelling.cblas and any(
            p.kind is Kind.RESULT and self.is_complex(p) for p in self.routine.parameters()
        )

    def type_of(self, p: Parameter) -> str:
        if self.spelling.cblas and p.kind in (Kind.OPTION, Kind.NUMBER):
            return "Word"
        if self.spelling.cblas and (p.kind is Kind.SCALAR or p.name == "y1") and not self.is_complex(p):
            return C_TYPES[self.routine.type_of(p, self.element)]
        return "void*"

    def returned(self) -> str:
        last = self.routine.parameters()[-1]
        if last.kind is Kind.RESULT and not self.by_sub():
            return C_TYPES[self.routine.type_of(last, self.element)]
        return "Word" if last.kind is Kind.POSITION else "void"

    def arguments(self) -> dict[str, str]:
        """Each one's type, by its name."""
        parameters = self.routine.parameters()
        if self.routine.level == SOLVER_LEVEL:
            names = [p.name for p in parameters if p.name != "info"]
            return dict.fromkeys([*names, *(["work", "lwork"] if self.routine.least_work else []), "info"], "void*")
        if self.routine.name == "trmm":
            parameters = parameters[:-2]  # BLAS's works in place.
        elif self.returned() != "void":
            parameters = parameters[:-1]
        found = {"layout": "Word"} if self.spelling.cblas and self.routine.level > 1 else {}
        found |= {p.name: self.type_of(p) for p in parameters}
        # A BLAS in Intel's convention takes the result's address first, so there is one more to pass on.
        return found | ({"spare": "void*"} if self.returned().startswith("Pair") else {})

    def sizes(self) -> list[int]:
        names = list(self.arguments())
        if "n" not in names:
            return [-1, -1, -1]
        rows = "m" if "m" in names else "n"
        depth = next((size for size in ("nrhs", "k") if size in names), rows)
        return [names.index(size) for size in (rows, "n", depth)]

    def text(self, name: str) -> str:
        symbol = self.spelling.pattern.format(name + ("_sub" if self.by_sub() else ""))
        arguments = self.arguments()
        flags = f"{self.spelling.cblas}, {self.spelling.wide}, {self.routine.level}".lower()
        sizes = ", ".join(str(position) for position in self.sizes())
        rest = f", sizeof({C_TYPES[self.element]})" if self.routine.name == "copy" else ""
        members = f'{{"{symbol}"}}, "{self.typed_name}", {flags}, {{{sizes}}}{rest}'
        return definition(self.returned(), symbol, arguments, members)


def definition(result: str, symbol: str, arguments: dict[str, str], members: str) -> str:
    enter = "enter<Word>" if result == "void" else f"return enter<{result}>"
    declared = ", ".join(f"{kind} {argument}" for argument, kind in arguments.items())
    return (
        wrap(f"HEDDLE_INTERPOSED {result} {symbol}({declared}) {{")
        + f"  static constinit BlasSymbol symbol{{{members}}};\n"
        + wrap(f"{enter}(symbol, HEDDLE_CALLER, {', '.join(arguments)});", "  ")
        + "}\n\n"
    )


def driver_functions() -> Iterator[str]:
    for name, parameters in drivers():
        rows = parameters.index("m" if "m" in parameters else "n")
        sizes = f"{{{rows}, {parameters.index('n')}, {rows}}}"
        for spelling in SPELLINGS:
            if not spelling.cblas:
                symbol = spelling.pattern.format(name)
                flags = f"false, {str(spelling.wide).lower()}, {SOLVER_LEVEL}"
                members = f'{{"{symbol}"}}, "{name}", {flags}, {sizes}, 0, "{" ".join(parameters)}"'
                yield definition("void", symbol, dict.fromkeys(parameters, "void*"), members)


def functions() -> Iterator[str]:
    for routine in ROUTINES:
        for name, element in routine.variants():
            if routine.name in NOT_IN_BLAS or element not in C_TYPES:
                continue
            for spelling in SPELLINGS:
                if spelling.cblas and routine.level == SOLVER_LEVEL:
                    continue
                function = Function(routine, name, element, spelling)
                yield function.text(name)
                if routine.name in ALIASES:
                    yield function.text(name[0] + ALIASES[routine.name])


def source() -> str:
    definitions = "".join([*functions(), *driver_functions()])
    return f'#include "faces/preload/blas.hpp"\n\nusing namespace heddle::preload;\n\n{definitions}'

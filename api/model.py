"""What an entry of the routine table means."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

REAL_TYPE = {"c32": "f32", "c64": "f64"}
LETTER_TYPES = {"h": "f16", "b": "bf16", "s": "f32", "d": "f64", "c": "c32", "z": "c64"}
OPTIONS = {"trans": "transpose", "transa": "transpose", "transb": "transpose"}
OPTIONS |= {"uplo": "triangle", "diag": "diagonal", "side": "side"}
# Every call fills in the whole of flat::Arguments, so the rarer names borrow members that their routines lack.
BORROWED = {"cosine": "alpha", "sine": "beta", "d1": "a", "d2": "b", "x1": "x", "y1": "y", "s": "x"}
BORROWED |= {"param": "c", "result": "c", "position": "c", "nrhs": "kl", "ipiv": "x", "tau": "y", "info": "c"}
#: LAPACK's routines come after the three levels of BLAS.
SOLVER_LEVEL = 4


class Kind(Enum):
    OPTION = "option"
    NUMBER = "number"
    SCALAR = "scalar"
    INPUT = "input"
    OUTPUT = "output"
    RESULT = "result"
    POSITION = "position"
    #: Pivots or info. Those of a batch's items follow one another, in every form.
    INPUT_INDICES = "input_indices"
    OUTPUT_INDICES = "output_indices"
    STRIDE = "stride"
    COUNT = "count"


class Form(Enum):
    """Each value is the suffix of a function's name."""

    PLAIN = ""
    BATCHED = "_batched"
    STRIDED = "_strided_batched"

    def batch(self, array: str) -> str:
        """That array's heddle::Batch, from the function's parameters."""
        return {Form.PLAIN: "{}", Form.BATCHED: "{batch_count, 0, true}"}.get(self, f"{{batch_count, stride_{array}}}")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind

    @property
    def member(self) -> str:
        """Its position in flat::Arguments."""
        return BORROWED.get(self.name, self.name)

    @property
    def is_array(self) -> bool:
        return self.kind in (Kind.INPUT, Kind.OUTPUT)

    @property
    def is_indices(self) -> bool:
        return self.kind in (Kind.INPUT_INDICES, Kind.OUTPUT_INDICES)

    @property
    def is_read_only(self) -> bool:
        return self.kind in (Kind.SCALAR, Kind.INPUT, Kind.INPUT_INDICES)


@dataclass(frozen=True)
class Routine:
    name: str
    level: int
    #: The typed names: letters to put before `name`, or "name:letter" for irregular ones.
    types: str
    #: The BLAS parameters, in order. Their names say what they are; a * marks an array that is written.
    signature: str
    #: The native call, less its handle. Each array's name stands for its view.
    call: str
    #: How to view each array, in the words of src/faces/flat/views.hpp. By default, as a vector of n elements.
    views: dict[str, str] = field(default_factory=dict)
    #: Scalars, arrays or results whose type is not the routine's: "real" for its real type, or a type.
    typed: dict[str, str] = field(default_factory=dict)
    #: The transpose that complex types refuse.
    refuses: str = ""
    #: For the benchmark: elements moved, or at level 3 multiply-adds.
    work: str = "0"
    #: For the error bound: the terms in each sum. With `normwise`, the bound is relative to the largest result.
    terms: str = "2"
    normwise: bool = False
    in_rocblas: bool = True
    #: Its plain form is so little work that it passes its pointers straight to the native routine.
    direct: bool = False
    #: If LAPACK's routine takes a workspace, its least length.
    least_work: str = ""

    def variants(self) -> Iterator[tuple[str, str]]:
        """Each typed name, with its type."""
        for word in self.types.split():
            name, _, letter = word.rpartition(":")
            yield name or letter + self.name, LETTER_TYPES[letter]

    def type_of(self, parameter: Parameter, routine_type: str) -> str:
        wanted = self.typed.get(parameter.name, routine_type)
        return REAL_TYPE.get(routine_type, routine_type) if wanted == "real" else wanted

    def parameters(self, form: Form = Form.PLAIN) -> list[Parameter]:
        """A stride follows its array and that array's step. The count comes last, but for a result."""
        plain = [self._parse(word) for word in self.signature.split()]
        if form is Form.PLAIN:
            return plain
        parameters = list(plain)
        for array in (p for p in plain if p.is_array and form is Form.STRIDED):
            own = (array.name, f"ld{array.name}", f"inc{array.name}")
            last = max(at for at, p in enumerate(parameters) if p.name in own)
            parameters.insert(last + 1, Parameter(f"stride_{array.name}", Kind.STRIDE))
        has_result = plain[-1].kind in (Kind.RESULT, Kind.POSITION)
        parameters.insert(len(parameters) - has_result, Parameter("batch_count", Kind.COUNT))
        return parameters

    def view(self, name: str) -> str:
        return self.views.get(name, f"vec({name}, n, inc{name})")

    def _parse(self, word: str) -> Parameter:
        name = word.rstrip("*")
        if name in OPTIONS:
            return Parameter(name, Kind.OPTION)
        if re.fullmatch(r"[mnk]|k[lu]|nrhs|ld.|inc.", name):
            return Parameter(name, Kind.NUMBER)
        if name in ("alpha", "beta", "cosine", "sine"):
            return Parameter(name, Kind.SCALAR)
        if name in ("result", "position"):
            return Parameter(name, Kind(name))
        if name in ("ipiv", "info"):
            return Parameter(name, Kind.OUTPUT_INDICES if word.endswith("*") else Kind.INPUT_INDICES)
        return Parameter(name, Kind.OUTPUT if word.endswith("*") else Kind.INPUT)

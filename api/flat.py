"""Writes the untyped layer that every face forwards to, and the catalog that describes it."""

import re

from model import OPTIONS, Kind, Parameter, Routine
from rocblas_table import EXTRAS
from table import ROUTINES

FIELD_TYPES = {Kind.OPTION: "Index", Kind.NUMBER: "Index", Kind.SCALAR: "Scalar"}


def fields() -> dict[str, str]:
    """The members of Arguments, in order, with their types."""
    found = {p.member: FIELD_TYPES.get(p.kind, "Array") for routine in ROUTINES for p in routine.parameters()}
    return dict(sorted(found.items()))


def renamed(expression: str, names: dict[str, str]) -> str:
    return re.sub(r"\b[a-z]\w*\b(?!\()", lambda word: names.get(word[0], word[0]), expression)


def in_arguments(expression: str, routine: Routine) -> str:
    return renamed(expression, {p.name: f"p.{p.member}" for p in routine.parameters()})


def view_of(parameter: Parameter, routine: Routine) -> str:
    if parameter.kind is Kind.POSITION:
        return f"position_slot(p.{parameter.member}, p.first_index)"
    if parameter.is_indices:
        return f"indices(p.{parameter.member})"
    if parameter.kind is Kind.RESULT:
        return f"vec(p.{parameter.member}, 1, 1)"
    return in_arguments(routine.view(parameter.name), routine)


def native_call(routine: Routine) -> str:
    """With the arguments in `p`."""
    values = {p.name: f"p.{p.member}" if p.kind in FIELD_TYPES else view_of(p, routine) for p in routine.parameters()}
    return "heddle::" + renamed(routine.call, values).replace("(", "(handle, ", 1)


def header() -> str:
    members = "".join(f"  {kind} {name}{'{}' if kind == 'Array' else ' = 0'};\n" for name, kind in fields().items())
    routines = "".join(f"extern const Routine {routine.name};\n" for routine in ROUTINES + EXTRAS)
    return f"""#pragma once

#include "faces/flat/views.hpp"

namespace heddle::flat {{

/// The arguments of any routine, by their BLAS names. api/model.py says where the rarer ones go.
struct Arguments {{
  Type type = Type::f32;
  int first_index = 0;
{members}
  /// Calls f for each array.
  template <class F>
  void arrays(F f) {{
    for (Array* each : {{{", ".join(f"&{name}" for name, kind in fields().items() if kind == "Array")}}}) f(*each);
  }}
}};

namespace routines {{
{routines}}}  // namespace routines

}}  // namespace heddle::flat
"""


def definition(routine: Routine) -> str:
    parameters = routine.parameters()
    names = {p.name for p in parameters}
    checks = "".join(
        f'      check_option(Option::{OPTIONS[p.name]}, "{p.name}", p.{p.name});\n'
        for p in parameters
        if p.kind is Kind.OPTION
    )
    if routine.refuses:
        checks += f"      refuse_for_complex(p.type, p.trans, '{routine.refuses}');\n"
    flags = ", ".join(str(name in names).lower() for name in ("incx", "incy", "lda"))
    return f"""const Routine {routine.name}{{
    {routine.level}, {flags},
    []([[maybe_unused]] const Arguments& p) {{
{checks}    }},
    [](const Handle& handle, const Arguments& p) {{
      {native_call(routine)};
    }}}};

"""


def source(routines: list[Routine], *headers: str) -> str:
    """`headers` declare the native routines."""
    body = "".join(definition(routine) for routine in routines)
    includes = "".join(f"#include <{header}>\n" for header in headers)
    return f"""{includes}
#include "flat_routines.hpp"

namespace heddle::flat::routines {{

{body}}}  // namespace heddle::flat::routines
"""


def catalog_entry(routine: Routine) -> str:
    def describe(p: Parameter) -> str:
        shape = in_arguments(routine.view(p.name), routine)
        has_shape = p.is_array or p.name in routine.views
        view = f"[](const Arguments& p) {{ return as_matrix({shape}); }}" if has_shape else "nullptr"
        typed = routine.typed.get(p.name, "")
        return f'        {{"{p.name}", Kind::{p.kind.value}, &Arguments::{p.member}, "{typed}", {view}}},\n'

    def number(kind: str, expression: str) -> str:
        return f"[]([[maybe_unused]] const Arguments& p) -> {kind} {{ return {in_arguments(expression, routine)}; }}"

    variants = ", ".join(f'{{"{name}", Type::{element}}}' for name, element in routine.variants())
    return f"""      {{"{routine.name}", &routines::{routine.name}, {routine.level}, {{{variants}}}, {{
{"".join(describe(p) for p in routine.parameters())}       }},
       '{routine.refuses or " "}', {str(routine.normwise).lower()}, {str(routine.in_rocblas).lower()},
       {number("double", "1.0 * " + routine.work)},
       {number("Index", routine.terms)},
       {number("Index", routine.least_work) if routine.least_work else "nullptr"}}},
"""


def catalog() -> str:
    return f"""#include "faces/flat/catalog.hpp"

namespace heddle::catalog {{

using namespace flat;

const std::vector<Entry>& entries() {{
  static const auto& all = *new std::vector<Entry>{{
{"".join(catalog_entry(routine) for routine in ROUTINES)}  }};
  return all;
}}

}}  // namespace heddle::catalog
"""

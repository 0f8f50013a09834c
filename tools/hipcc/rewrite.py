"""Turns preprocessed HIP into C++ over hip/detail/cpu_kernels.h. Every line keeps its file and number."""

import re
from collections.abc import Iterator

from source import DIRECTIVE, KEYWORDS, Function, Source

Edit = tuple[int, int, str]

LAUNCH = re.compile(r"(operator\s*)?<<<")
LAUNCH_END = re.compile(r">>>\s*\(|[(\[{]|[;)}]")
VOLATILE_NAME = re.compile(r"\bvolatile\b[\w\s:<>*&]*?\b(\w+)\s*[=\[,;)]")
# The standard library has the same word inside attributes, so it cannot be a macro.
NOINLINE = re.compile(r"\b__noinline__\b(?!\s*[,)\]])")
ASSIGNMENT = re.compile(r"\s*(?:[-+*/%&|^]|<<|>>)?=(?!=)")


def insertion(position: int, text: str) -> Edit:
    return position, position, text


def launches(source: Source) -> Iterator[Edit]:
    """`f<<<sizes>>>(x)` becomes `f(x), launch(sizes)`. A malformed one is left for the compiler to report."""
    for start in LAUNCH.finditer(source.code):
        end = None if start[1] else LAUNCH_END.search(source.code, start.end())
        while end and end[0] in "([{":
            end = LAUNCH_END.search(source.code, source.partner(end.start()) + 1)
        if not end or len(end[0]) == 1:
            continue
        sizes = source.text[start.end() : end.start()]
        lines_alone = "\n".join(line if DIRECTIVE.match(line) else "" for line in sizes.split("\n"))
        yield start.start(), end.start() + len(">>>"), lines_alone
        on_one_line = DIRECTIVE.sub("", sizes).replace("\n", " ")
        yield insertion(source.partner(end.end() - 1) + 1, f", static_cast<void>(::heddle_hip_launch({on_one_line}))")


def shared_variables(source: Source) -> Iterator[Edit]:
    """One of the system's threads runs all of a block, so its own variables are the block's."""
    for keyword in re.finditer(r"\b__shared__\b", source.code):
        yield *keyword.span(), "thread_local"
        start, end = source.statement_around(keyword.start())
        external = re.compile(r"\bextern\b").search(source.code, start, end)
        array = re.compile(r"(\w+)\s*\[\s*\]").search(source.code, keyword.end(), end)
        if external and array:
            yield *external.span(), "static"
            has_rows = source.code[array.end() : end].lstrip().startswith("[")
            yield *array.span(), f"(*const {array[1]})" if has_rows else f"*const {array[1]}"
            yield insertion(end, " __attribute__((unused)) = ::heddle_hip::DynamicShared()")


def volatile_stores(source: Source, function: Function) -> Iterator[Edit]:
    """Code that passes values within a warp through `volatile` counts on its lanes running in step."""
    names = VOLATILE_NAME.findall(source.code, function.start, function.closing)
    if not names:
        return
    stores = re.compile(rf"(?:[;{{}})]|\belse\b)\s*\b({'|'.join(names)})\s*\[")
    for store in stores.finditer(source.code, function.opening, function.closing):
        after = source.partner(store.end() - 1) + 1
        while source.code[after] == "[":
            after = source.partner(after) + 1
        assignment = ASSIGNMENT.match(source.code, after)
        end = source.next_outside_brackets(after, ";")
        if assignment and source.code[end] == ";":
            step = "::heddle_hip::lockstep("
            line = source.marker_for(store.start(1)).split()[1]
            yield insertion(store.start(1), f"{step}{line}), ")
            yield insertion(assignment.end(), f" {step}(")
            yield insertion(end, f"), {line}), {step}{line})")


def with_device_bodies(host: Source, device: Source) -> Source:
    """Gives device functions the bodies that they have when __HIP_DEVICE_COMPILE__ is defined."""

    def outermost(source: Source) -> dict[tuple[str, str], Function]:
        found = {}
        end = -1
        for f in source.functions():
            if f.start > end:
                found[source.marker_for(f.start), " ".join(source.code[f.start : f.opening].split())] = f
                end = f.closing
        return found

    others = outermost(device)
    edits = []
    for place, own in outermost(host).items():
        if not (other := others.get(place)):
            continue
        body = device.text[other.opening : other.closing + 1]
        plain = host.text[own.opening : own.closing + 1]
        if body.split() == plain.split():
            continue
        if "__host__" in own.keywords:
            body = f"{{ if (::heddle_hip_in_kernel()) {body} else {host.marker_for(own.opening)}{plain} }}"
        edits.append((own.opening, own.closing + 1, body + host.marker_for(own.closing)))
    return Source(host.edited(edits))


def rewritten(source: Source, warp_size: int) -> str:
    edits: list[Edit] = [(*keyword.span(), " " * len(keyword[0])) for keyword in KEYWORDS.finditer(source.code)]
    edits += [(*word.span(), "") for word in NOINLINE.finditer(source.code)]
    edits += [*launches(source), *shared_variables(source)]
    functions = list(source.functions())
    # A lambda's stores are also those of the function around it.
    edits += {edit: None for function in functions for edit in volatile_stores(source, function)}
    kernels = [function for function in functions if "__global__" in function.keywords]
    for kernel in kernels:
        edits.append(
            (kernel.opening, kernel.opening + 1, "{ ::heddle_hip::set_kernel(__func__, [=]() mutable -> void {")
        )
        edits.append((kernel.closing, kernel.closing + 1, "}); }"))
    note = f"static void heddle_note_kernels() {{ heddle_hip_program_has_cpu_kernels({warp_size}); }}\n"
    return source.edited(edits) + (f"__attribute__((constructor(101))) {note}" if kernels else "")

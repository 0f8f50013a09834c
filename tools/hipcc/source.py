"""Finds its way in preprocessed C++, without parsing it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
NOT_CODE = re.compile(
    DIRECTIVE.pattern
    + r'|R"(?P<fence>[^\s()\\"]{0,16})\((?s:.*?)\)(?P=fence)"'
    + r'|"(?:[^"\\\n]|\\.)*"'
    + r"|(?P<number>\b\d\w*(?:'\w+)+)"
    + r"|'(?:[^'\\\n]|\\.)+'",
    re.MULTILINE,
)
LINE_MARKER = re.compile(r'^# (\d+) "((?:[^"\\]|\\.)*)"(.*)\n', re.MULTILINE)
PUNCTUATION = re.compile(r"[(\[{}\]);]")
KEYWORDS = re.compile(r"\b__(?:global|device|host)__\b")


@dataclass(frozen=True)
class Function:
    """A definition or a lambda that runs on the device. Its positions are of its first keyword and its two braces."""

    start: int
    opening: int
    closing: int
    keywords: frozenset[str]


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        #: The text with blanks for its literals and directives, at the same positions.
        self.code = NOT_CODE.sub(lambda found: found["number"] or " " * len(found[0]), text)

    def next_outside_brackets(self, start: int, wanted: str) -> int:
        """The first of those marks, or the bracket that closes an outer one, or the end."""
        depth = 0
        for mark in PUNCTUATION.finditer(self.code, start):
            if depth == 0 and mark[0] in wanted + ")]}":
                return mark.start()
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
        return len(self.code)

    def partner(self, opening: int) -> int:
        return self.next_outside_brackets(opening + 1, "")

    def statement_around(self, position: int) -> tuple[int, int]:
        start = position
        while start > 0 and self.code[start - 1] not in ";{}":
            start -= 1
        return start, self.next_outside_brackets(position, ";")

    def functions(self) -> Iterator[Function]:
        opening = -1
        for keyword in KEYWORDS.finditer(self.code):
            if keyword.start() < opening:
                continue
            opening = self.next_outside_brackets(keyword.end(), "{;")
            head = self.code[keyword.start() : opening]
            keywords = frozenset(KEYWORDS.findall(head))
            if self.code[opening : opening + 1] == "{" and ")" in head and keywords != {"__host__"}:
                yield Function(keyword.start(), opening, self.partner(opening), keywords)

    @cached_property
    def _markers(self) -> list[re.Match[str]]:
        return list(LINE_MARKER.finditer(self.text))

    def marker_for(self, position: int) -> str:
        """A directive that gives what follows it the file and line of that position."""
        marker = self._markers[bisect_right(self._markers, position, key=re.Match.end) - 1]
        line = int(marker[1]) + self.text.count("\n", marker.end(), position)
        return f'\n# {line} "{marker[2]}"\n'

    def own_files(self) -> set[str]:
        """Those that are not the system's headers."""
        return {marker[2] for marker in self._markers if "3" not in marker[3]}

    def edited(self, edits: list[tuple[int, int, str]]) -> str:
        """Each edit replaces the text from one position to another. They do not overlap."""
        pieces = []
        done = 0
        for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [self.text[done:start], replacement]
            done = end
        return "".join(pieces) + self.text[done:]

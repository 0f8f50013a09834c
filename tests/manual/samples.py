"""Keeps the manual true.

usage: samples.py check SOURCE   every sample is in a file that the tests build and run, every link leads somewhere,
                                 and every function and class of the C++ API is named
       samples.py run DOCS       runs the `sh` samples, beside a copy of the examples

A `bash` sample is not run here, since it needs a GPU, root, a file of the reader's or a whole build.
"""

import pathlib
import re
import subprocess
import sys

SUFFIXES = {"cpp": ".cpp", "c": ".c", "fortran": ".f90", "cmake": "CMakeLists.txt", "python": ".py"}
BUILT = ("examples", "tests/manual", "tests/openmp", "tests/package", "tests/python")


def pages(root):
    return [root / "README.md", *sorted(root.glob("docs/*.md"))]


def samples(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def squeezed(code):
    return "".join(code.split())


def unbuilt_samples(root):
    files = [path for folder in BUILT for path in (root / folder).rglob("*") if path.is_file()]
    for page in pages(root):
        for language, code in samples(page):
            if language in ("", "sh", "bash"):
                continue
            texts = [squeezed(path.read_text()) for path in files if path.name.endswith(SUFFIXES[language])]
            if not any(all(squeezed(part) in text for part in code.split("\n\n")) for text in texts):
                yield f"{page.name}: no test or example has this sample:\n{code}"


def broken_links(root):
    for page in pages(root):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists():
                yield f"{page.name}: {path} does not exist"
            elif anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                if anchor not in (re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles):
                    yield f"{page.name}: {target.name} has no heading for #{anchor}"


def unnamed_parts_of_the_api(root):
    headers = "".join(path.read_text() for path in root.glob("include/heddle/*.hpp"))
    public = re.sub(
        r"namespace detail \{.*?\}  // namespace detail|//.*?$", "", headers, flags=re.DOTALL | re.MULTILINE
    )
    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in pages(root))))
    names = re.findall(r"^(?:  )?(?:\[\[nodiscard\]\] )?\w[\w:<>&*, ]* [&*]?([a-z]\w*)\(.*[;{}]$", public, re.MULTILINE)
    names += re.findall(r"^class (?:HEDDLE_API )?(\w+)", public, re.MULTILINE)
    for name in sorted(set(names) - words - {"volatile"}):
        yield f"the manual never names {name}"


def main(action, root):
    if action == "run":
        for page in pages(root):
            for language, code in samples(page):
                if language == "sh":
                    subprocess.run(["bash", "-euxo", "pipefail", "-c", code], check=True)
        return 0
    faults = [*unbuilt_samples(root), *broken_links(root), *unnamed_parts_of_the_api(root)]
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], pathlib.Path(sys.argv[2])))

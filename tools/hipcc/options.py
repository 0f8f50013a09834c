"""Reads hipcc's command line."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

#: The flags whose value may be the next word.
TAKE_VALUE = shlex.split(
    "-o -x -I -D -U -L -l -u -z -T -MF -MT -MQ -include -imacros -isystem -iquote -idirafter -isysroot -Xlinker "
    "-Xassembler -Xpreprocessor -mllvm -Xclang -Xoffload-linker -Xarch_device --param --offload-arch --rocm-path"
)
#: These only steer AMD's code generator or its runtime's choice of libraries.
IGNORED = re.compile(
    r"-(mllvm|Xclang|Xoffload-linker|Xarch_|Xopenmp-target|march=gfx|fopenmp-targets=amdgcn|fopenmp-version|Rpass)"
    r"|-m(no-)?(unsafe-fp-atomics|xnack|sram|cumode|code-object|amdgpu)|-f(no-)?(gpu|hip|cuda|offload-uniform|openmp-target-)"
    r"|--(hip-|rocm-|(cuda|offload)-host-only|gpu-max|offload-compress|no-offload|rtlib|driver-mode)|--?(unwindlib|parallel-jobs)"
    r"|-(nogpulib|Qunused-arguments|fcolor-diagnostics|W(no-)?unused-command-line-argument)$"
)
REFUSED = ("--genco", "--cuda-device-only", "--offload-device-only", "-emit-llvm")
FOR_LINKER = re.compile(r"-(l|L|Wl,|Xlinker|u$|z$|T|shared$|static|rdynamic|pie$|no-pie$|s$|fuse-ld|nostdlib)")
CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
LANGUAGES = {".hip": "hip", ".cu": "hip", ".c": "c", ".s": "assembler", ".S": "assembler-with-cpp"}


class UsageError(Exception):
    pass


@dataclass(frozen=True)
class SourceFile:
    path: str
    language: str


#: A flag, with its value if that is another word.
Flag = tuple[str, ...]


@dataclass
class Options:
    #: What the linker gets, in order.
    inputs: list[SourceFile | Flag] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)
    output: str = ""
    #: The flag that stops before the link.
    stop: str = ""
    #: "cpu", "gpu" or "".
    target: str = ""
    nvidia_chips: list[str] = field(default_factory=list)
    warp_size: int = 64
    relocatable: bool = False

    @property
    def sources(self) -> list[SourceFile]:
        return [each for each in self.inputs if isinstance(each, SourceFile)]

    def has(self, *starts: str) -> bool:
        return any(flag[0].startswith(starts) for flag in self.flags)

    def add_chips(self, names: str) -> None:
        for name in names.split(","):
            if re.fullmatch(r"sm_\d+[af]?", name):
                self.nvidia_chips.append(name)
            elif re.match(r"gfx1\d(\d\d|-)", name):
                self.warp_size = 32
            elif not name.startswith("gfx") and name != "native":
                raise UsageError(f"the architecture '{name}' is none of gfxNNN, sm_NN and native")


def expanded(words: list[str]) -> list[str]:
    """With the words of each @FILE in its place."""
    return [
        each
        for word in words
        for each in (expanded(shlex.split(Path(word[1:]).read_text())) if word.startswith("@") else [word])
    ]


def parse(words: list[str], cxx_is_hip: bool) -> Options:
    options = Options()
    languages = LANGUAGES | dict.fromkeys(CXX_SUFFIXES, "hip" if cxx_is_hip else "c++")
    language = "none"
    chosen_warp = 0
    rest = iter(expanded(words))
    for word in rest:
        flag: Flag = (word, next(rest, "")) if word in TAKE_VALUE else (word,)
        if flag[-1] == "":
            raise UsageError(f"{word or 'an argument'} has no value")
        value = flag[1] if len(flag) > 1 else word.partition("=")[2] if word.startswith("--") else word[2:]
        if word == "-" or not word.startswith("-"):
            kind = languages.get(Path(word).suffix) if language == "none" else language
            options.inputs.append(SourceFile(word, kind) if kind else flag)
        elif word in REFUSED:
            raise UsageError(f"{word} asks for AMD's own code, which heddle cannot make")
        elif word in ("--cpu", "--gpu"):
            options.target = word[2:]
        elif word in ("--warp-size=32", "--warp-size=64", "-mwavefrontsize64"):
            chosen_warp = int(word[-2:])
        elif word.startswith(("--offload-arch", "--amdgpu-target", "--cuda-gpu-arch")):
            options.add_chips(value)
        elif word == "-fgpu-rdc":
            options.relocatable = True
        elif word in ("-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"):
            options.stop = options.stop if word == "-c" and options.stop else word
        elif word.startswith("-o"):
            options.output = value
        elif word.startswith("-x"):
            language = "hip" if value in ("cu", "cuda") else value
        elif FOR_LINKER.match(word):
            options.inputs.append(flag)
        elif not IGNORED.match(word):
            options.flags.append(("-fopenmp",) if word.startswith("-fopenmp=") else flag)
    options.warp_size = chosen_warp or options.warp_size
    if options.stop and options.output and len(options.sources) > 1:
        raise UsageError(f"-o with {options.stop} takes one source file")
    return options

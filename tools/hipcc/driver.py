"""heddle-hipcc. Under other names it is hipconfig, and the clang++ that CMake's HIP language looks for."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from options import Options, SourceFile, UsageError, parse
from toolchain import Toolchain

HELP = """usage: heddle-hipcc [--cpu | --gpu] [--warp-size=32|64] [hipcc's flags] FILE...

Builds a HIP program against heddle. Its kernels are built for the GPU if this machine has one and nvcc, or if
--offload-arch names an NVIDIA chip. Otherwise they are built for the CPU and the check device.

  HEDDLE_HIP_TARGET   cpu or gpu, where the command line does not say
  HEDDLE_CXX          the host compiler (c++)
  HEDDLE_NVCC         CUDA's compiler (nvcc)"""

CMAKE_PROBES = ("CMakeHIPCompilerId.hip", "CMakeHIPCompilerABI.hip", "testHIPCompiler.hip")


def hip_version(rocm: Path) -> str:
    header = (rocm / "include/hip/hip_version.h").read_text()
    return ".".join(re.findall(r"#define HIP_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)", header))


def hipconfig(rocm: Path, words: list[str]) -> None:
    answers = {
        ("--version", "-v"): hip_version(rocm),
        ("--path", "-p", "--rocmpath", "-R"): str(rocm),
        ("--hipclangpath", "-l"): str(rocm / "llvm/bin"),
        ("--platform", "-P"): "amd",
        ("--compiler", "-c"): "clang",
        ("--cpp_config", "-C"): f"-D__HIP_PLATFORM_AMD__ -I{rocm / 'include'}",
    }
    for word in words:
        answer = next((answer for names, answer in answers.items() if word in names), None)
        if answer is None:
            raise UsageError(f"hipconfig answers {', '.join(names[0] for names in answers)}, but not {word}")
        print(answer, end="")
    if not words:
        print("\n".join(f"{names[0][2:]}: {answer}" for names, answer in answers.items()))


def answer_cmake(rocm: Path, options: Options) -> None:
    """CMake's HIP language takes only clang. It tells one by these macros, and reads the rest from the output of -v."""
    if any(Path(file.path).name in CMAKE_PROBES for file in options.sources):
        numbers = {"__clang__": 1, "__clang_major__": 19, "__clang_minor__": 0, "__clang_patchlevel__": 0}
        options.flags += [(f"-D{name}={number}",) for name, number in numbers.items()]
        options.target = "cpu"
    if options.has("-v"):
        print(f"Found HIP installation: {rocm}, version {hip_version(rocm)}\n -target-cpu gfx90a ", file=sys.stderr)


def build(rocm: Path, options: Options, scratch: Path) -> None:
    tools = Toolchain(rocm, options, scratch)
    if not options.inputs:
        if options.has("--version"):
            print(f"HIP version: {hip_version(rocm)} (heddle, for the {'GPU' if tools.for_gpu else 'CPU'})", flush=True)
        tools.run([tools.cxx, *(word for flag in options.flags for word in flag)])
    elif options.stop:
        for file in options.sources:
            default = Path(file.path).stem + ".o" if options.stop == "-c" else ""
            tools.compile(file, options.stop, options.output or default)
    else:
        inputs: list[str] = []
        for each in options.inputs:
            if isinstance(each, SourceFile):
                inputs.append(str(scratch / f"{len(inputs)}-{Path(each.path).stem}.o"))
                tools.compile(each, "-c", inputs[-1])
            else:
                inputs += each
        tools.link(inputs)


def main() -> None:
    name, words = Path(sys.argv[0]).name, sys.argv[1:]
    rocm = Path(sys.argv[0]).resolve().parents[1]
    try:
        if name == "hipconfig":
            hipconfig(rocm, words)
        elif words in ([], ["--help"], ["-h"]):
            print(HELP)
        else:
            options = parse(words, cxx_is_hip=not name.endswith("clang++"))
            answer_cmake(rocm, options)
            with tempfile.TemporaryDirectory(prefix="heddle-hipcc-") as scratch:
                build(rocm, options, Path(scratch))
    except subprocess.CalledProcessError as failure:
        sys.exit(max(failure.returncode, 1))
    except (UsageError, OSError) as error:
        sys.exit(f"heddle-hipcc: {error}")

"""The compilers that do the work, and the steps of a build."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from options import Flag, Options, SourceFile, UsageError
from rewrite import rewritten, with_device_bodies
from source import Source

PREPROCESSOR_FLAGS = ("-I", "-D", "-U", "-include", "-imacros", "-isystem", "-iquote", "-idirafter", "-M", "-Wp,")
NVCC_FLAGS = ("-I", "-D", "-U", "-include", "-isystem", "-MD", "-MMD", "-MF", "-MT", "-MP")


def words(flags: Iterable[Flag]) -> list[str]:
    return [word for flag in flags for word in flag]


def has_gpu() -> bool:
    return Path("/dev/nvidiactl").exists() or Path("/dev/dxg").exists()


class Toolchain:
    def __init__(self, rocm: Path, options: Options, scratch: Path) -> None:
        self.rocm = rocm
        self.options = options
        self.scratch = scratch
        # CXX is not read, since a Makefile often sets it to hipcc itself.
        self.cxx = os.environ.get("HEDDLE_CXX") or "c++"
        self.nvcc = shutil.which(os.environ.get("HEDDLE_NVCC") or "nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
        target = options.target or os.environ.get("HEDDLE_HIP_TARGET") or ("gpu" if options.nvidia_chips else "")
        if target not in ("cpu", "gpu", ""):
            raise UsageError(f"HEDDLE_HIP_TARGET is '{target}', but must be cpu or gpu")
        if target == "gpu" and not self.nvcc:
            raise UsageError("a build for the GPU needs nvcc: put it on PATH, or name it in HEDDLE_NVCC")
        self.for_gpu = target == "gpu" or (not target and has_gpu() and bool(self.nvcc))
        self.misses_gpu = not target and has_gpu() and not self.nvcc

    def run(self, command: list[str]) -> None:
        if self.options.has("-v"):
            print(shlex.join(command), file=sys.stderr)
        subprocess.run(command, check=True)

    @cached_property
    def offload_flags(self) -> list[str]:
        """OpenMP's target regions go to an NVIDIA GPU if GCC has its compiler for that."""
        if not self.options.has("-fopenmp") or self.options.has("-foffload"):
            return []
        query = [self.cxx, "-print-prog-name=accel/nvptx-none/mkoffload"]
        if not subprocess.run(query, capture_output=True, text=True, check=False).stdout.startswith("/"):
            return []
        chip = "-foffload-options=nvptx-none=-misa=sm_80"
        return ["-foffload=nvptx-none", chip, "-foffload-options=-lm", "-fcf-protection=none", "-fno-stack-protector"]

    def compile(self, file: SourceFile, stop: str, output: str) -> None:
        """`output` is empty for the compiler's own choice."""
        flags = [*self.options.flags, ("-isystem", str(self.rocm / "include"))]
        if self.options.has("-MD", "-MMD") and output and stop != "-E":
            flags += [] if self.options.has("-MF") else [("-MF", str(Path(output).with_suffix(".d")))]
            flags += [] if self.options.has("-MT", "-MQ") else [("-MT", output)]
        ending = [stop, *(["-o", output] if output else [])]
        if file.language != "hip":
            own = [flag for flag in flags if file.language != "c" or "++" not in flag[0]]
            self.run([self.cxx, *self.offload_flags, *words(own), "-x", file.language, file.path, *ending])
            return
        # HIP's headers need C++14, and hipcc optimises unless it is told not to.
        flags = [(re.sub(r"^--?std=(\w+\+\+)(11|0x)$", r"-std=\g<1>14", flag[0]), *flag[1:]) for flag in flags]
        flags = [("-O3",), *flags, ("-include", str(self.rocm / "include/hip/hip_common.h"))]
        (self._compile_for_gpu if self.for_gpu else self._compile_for_cpu)(file.path, flags, ending)

    def _compile_for_cpu(self, path: str, flags: list[Flag], ending: list[str]) -> None:
        warp = self.options.warp_size
        macros = ["-D__HIPCC__", "-D__HIP__", f"-DHEDDLE_CPU_KERNELS={warp}", f"-D__AMDGCN_WAVEFRONT_SIZE={warp}"]
        preprocess = [self.cxx, *macros, *words(flags), "-x", "c++", path]
        if ending[0] in ("-E", "-M", "-MM"):
            self.run([*preprocess, *ending])
            return
        expanded = self.scratch / f"{Path(path).stem}.ii"

        def preprocessed(*more: str) -> Source:
            self.run([*preprocess, *more, "-E", "-o", str(expanded)])
            return Source(expanded.read_text("latin-1"))

        source = preprocessed()
        own_files = (Path(os.fsdecode(name.encode("latin-1"))) for name in source.own_files())
        own_texts = (file.read_bytes() for file in own_files if file.is_file() and self.rocm not in file.parents)
        if any(b"__HIP_DEVICE_COMPILE__" in text for text in own_texts):
            source = with_device_bodies(source, preprocessed("-D__HIP_DEVICE_COMPILE__"))
        expanded.write_text(rewritten(source, warp), "latin-1")
        # The comments that mark a fallthrough are gone, and `#pragma unroll` is only a hint.
        quiet = ["-Wno-implicit-fallthrough", "-Wno-unknown-pragmas", "-Wno-misleading-indentation"]
        rest = words(flag for flag in flags if not flag[0].startswith(PREPROCESSOR_FLAGS))
        self.run([self.cxx, *self.offload_flags, *rest, *quiet, str(expanded), *ending])

    def _chips(self) -> list[str]:
        if not self.options.nvidia_chips and has_gpu():
            return ["-arch=native"]
        numbers = [chip.removeprefix("sm_") for chip in self.options.nvidia_chips] or ["80", "90"]
        return [f"-gencode=arch=compute_{each},code=[sm_{each},compute_{each}]" for each in numbers]

    def _nvcc(self) -> list[str]:
        return [str(self.nvcc), "-ccbin", self.cxx, *self._chips()]

    def _compile_for_gpu(self, path: str, flags: list[Flag], ending: list[str]) -> None:
        command = [*self._nvcc(), "--expt-relaxed-constexpr", "--extended-lambda", "-x", "cu", path]
        command += ["-rdc=true"] * self.options.relocatable
        # GCC's offloading cannot carry the assembly that would otherwise hold the kernels.
        command += ["-Xfatbin", "--no-asm"] * bool(self.offload_flags)
        for flag in [*flags, *((each,) for each in self.offload_flags)]:
            # nvcc takes a comma to separate values.
            escaped = [word.replace(",", "\\,") for word in flag]
            if flag[0].startswith(NVCC_FLAGS):
                command += escaped
            elif flag[0].startswith(("-std=", "--std=")):
                command.append(flag[0].replace("gnu", "c"))
            elif "pedantic" not in flag[0] and flag[0] != "-v":
                command += [f"-Xcompiler={word}" for word in escaped]
        if ending[0] == "-fsyntax-only":
            ending = ["-c", "-o", str(self.scratch / "unused.o")]
        self.run([*command, *ending])

    def link(self, inputs: list[str]) -> None:
        libraries = self.rocm / "lib"
        ending = [f"-L{libraries}", "-Xlinker", f"-rpath={libraries}", "-lamdhip64", "-pthread"]
        if self.for_gpu:
            cuda = Path(str(self.nvcc)).resolve().parents[1]
            ending += [
                *(f"-L{each.parent}" for each in cuda.glob("lib*/libcudart_static.a")),
                "-lcudart_static",
                "-ldl",
                "-lrt",
            ]
            if self.options.relocatable:
                joined = str(self.scratch / "device_code.o")
                objects = [word for word in inputs if word.endswith((".o", ".a"))]
                self.run([*self._nvcc(), "-Xcompiler=-fPIC", "-dlink", *objects, "-o", joined])
                inputs = [joined, *inputs]
        if self.misses_gpu:
            print("heddle-hipcc: there is a GPU but no nvcc, so kernels will run on the CPU", file=sys.stderr)
        # GCC's table of target regions is not position-independent.
        fixed = ["-no-pie"] * (bool(self.offload_flags) and "-shared" not in inputs)
        flags = words(flag for flag in self.options.flags if not flag[0].startswith(PREPROCESSOR_FLAGS))
        self.run(
            [self.cxx, *self.offload_flags, *fixed, *flags, *inputs, *ending, "-o", self.options.output or "a.out"]
        )

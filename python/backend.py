"""scikit-build-core's backend, with CUDA's compiler from NVIDIA's own wheels on a machine that has none."""

import importlib.util
import os
import shutil
from pathlib import Path

from scikit_build_core import build
from scikit_build_core.build import build_sdist, get_requires_for_build_sdist, prepare_metadata_for_build_wheel

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

Settings = dict[str, list[str] | str] | None
TOOLKIT = "cuda-toolkit[nvcc,crt,nvvm,cudart,cccl,nvtx]==13.0.*"


def needs_toolkit() -> bool:
    """HEDDLE_CUDA may be OFF for a wheel with no kernels, or WHEELS to pass over the machine's own compiler."""
    choice = os.environ.get("HEDDLE_CUDA", "").upper()
    folders = [*os.get_exec_path(), os.environ.get("CUDA_HOME", "/usr/local/cuda") + "/bin", "/usr/local/cuda/bin"]
    has_own = "CUDACXX" in os.environ or shutil.which("nvcc", path=os.pathsep.join(folders)) is not None
    return choice == "WHEELS" or (choice != "OFF" and not has_own)


def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    return [*build.get_requires_for_build_wheel(config_settings), *([TOOLKIT] if needs_toolkit() else [])]


def build_wheel(wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None) -> str:
    settings = dict(config_settings or {})
    if os.environ.get("HEDDLE_CUDA", "").upper() == "OFF":
        settings["cmake.define.HEDDLE_CUDA"] = "OFF"
    elif needs_toolkit():
        toolkit = importlib.util.find_spec("nvidia") and importlib.util.find_spec("nvidia.cu13")
        if not toolkit or not toolkit.submodule_search_locations:
            raise RuntimeError(
                f"nvcc was not found. Install {TOOLKIT}, or set HEDDLE_CUDA=OFF to build for the CPU alone."
            )
        folder = Path(next(iter(toolkit.submodule_search_locations)))
        settings["cmake.define.CMAKE_CUDA_COMPILER"] = str(folder / "bin/nvcc")
        # The wheels have lib where nvcc expects lib64, and no libcudart.so for CMake to find.
        settings["cmake.define.CUDA_CUDART"] = str(folder / "lib/libcudart.so.13")
        os.environ["LIBRARY_PATH"] = os.pathsep.join(
            filter(None, [str(folder / "lib"), os.environ.get("LIBRARY_PATH")])
        )
    name: str = build.build_wheel(wheel_directory, settings, metadata_directory)
    return name

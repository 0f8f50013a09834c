"""Reads any library's array by DLPack or the buffer protocol, and makes new ones like it."""

import ctypes
import math
import sys
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_ssize_t, c_uint8, c_uint16, c_void_p, py_object
from typing import Any, NamedTuple

#: In the order of heddle::Type.
TYPES = ("float16", "bfloat16", "float32", "float64", "complex64", "complex128")
BUFFER_FORMATS = {"e": "float16", "f": "float32", "d": "float64", "Zf": "complex64", "Zd": "complex128"}
DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
DLPACK_HOSTS = (1, 3)
DLPACK_GPUS = (2, 13)
LEGACY_STREAM = 1


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("kind", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_int64),
    )


class PyBuffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("rest", c_ssize_t * 10))


# Prototypes of its own leave ctypes.pythonapi as other modules have set it.
capsule_pointer = ctypes.PYFUNCTYPE(POINTER(DLTensor), py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
get_buffer = ctypes.PYFUNCTYPE(c_int32, py_object, POINTER(PyBuffer), c_int32)(("PyObject_GetBuffer", ctypes.pythonapi))
release_buffer = ctypes.PYFUNCTYPE(None, POINTER(PyBuffer))(("PyBuffer_Release", ctypes.pythonapi))


class View(NamedTuple):
    data: int
    dtype: str
    shape: tuple[int, ...]
    #: In elements.
    strides: tuple[int, ...]
    #: CUDA's number, or None for host memory.
    gpu: int | None
    #: It keeps the memory alive.
    owner: object


def dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def gpu_of(array: Any) -> int | None:
    kind, number = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (DLPACK_HOSTS[0], 0)
    if kind not in DLPACK_HOSTS + DLPACK_GPUS:
        raise ValueError(f"heddle cannot reach the device that holds this {type(array).__name__}")
    return int(number) if kind in DLPACK_GPUS else None


def library_of(array: Any) -> Any:
    return sys.modules.get(type(array).__mro__[-2].__module__.partition(".")[0])


def current_stream(array: Any) -> int | None:
    """The CUDA stream on which the array's library now works, if it is on a GPU and that library says."""
    gpu, library = gpu_of(array), library_of(array)
    if gpu is not None and library.__name__ == "torch":
        return int(library.cuda.current_stream(gpu).cuda_stream)
    return int(library.cuda.get_current_stream(gpu).ptr) if gpu is not None and library.__name__ == "cupy" else None


def buffer_of(array: Any) -> memoryview | None:
    try:
        return memoryview(array) if gpu_of(array) is None else None
    except (TypeError, BufferError):
        return None


def address_of(buffer: memoryview) -> int:
    with_strides_and_format = 0x1C
    get_buffer(buffer, described := PyBuffer(), with_strides_and_format)
    address: int = described.data or 0
    release_buffer(described)
    return address


def view_of(array: Any, stream: int | None) -> View:
    """Work that the array's library has begun on it comes before later work on `stream`."""
    if (buffer := buffer_of(array)) is not None:
        name = BUFFER_FORMATS.get(buffer.format.lstrip("@=<"), str(getattr(array, "dtype", buffer.format)))
        if name in TYPES and buffer.format[0] in ">!":
            name = "big-endian " + name
        # A stride of 0 stands for one that is no whole number of elements.
        strides = tuple(0 if step % buffer.itemsize else step // buffer.itemsize for step in buffer.strides or ())
        return View(address_of(buffer), name, buffer.shape or (), strides, None, buffer)
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"a {type(array).__name__} is no array: it has neither DLPack nor the buffer protocol")
    # PyTorch may keep a sign beside the data, and DLPack would lose it.
    if hasattr(array, "resolve_neg"):
        array = array.resolve_conj().resolve_neg()
    gpu = gpu_of(array)
    # The capsule is borrowed and not consumed, so its own destructor releases the array.
    capsule = array.__dlpack__() if gpu is None else array.__dlpack__(stream=stream or LEGACY_STREAM)
    tensor = capsule_pointer(capsule, b"dltensor").contents
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = tuple(tensor.strides[: tensor.ndim]) if tensor.strides else dense_strides(shape)
    name = f"{DLPACK_KINDS.get(tensor.kind, 'another type of ')}{tensor.bits}"
    return View((tensor.data or 0) + tensor.byte_offset, name, shape, strides, gpu, capsule)


def empty_like(array: Any, shape: tuple[int, ...]) -> Any:
    """A C-ordered array of the same library, type and device. A plain buffer gets a memoryview."""
    if hasattr(array, "new_empty"):
        return array.new_empty(shape)
    if hasattr(array, "__array_namespace__"):
        return array.__array_namespace__().empty(shape, dtype=array.dtype, device=array.device)
    if hasattr(array, "dtype") and hasattr(library_of(array), "empty"):
        return library_of(array).empty(shape, dtype=array.dtype)
    if (buffer := buffer_of(array)) is None:
        raise TypeError(f"heddle cannot make a new {type(array).__name__} for the result")
    code: Any = buffer.format.lstrip("@=<")
    return memoryview(bytearray(math.prod(shape) * buffer.itemsize)).cast(code, shape)


def dense_copy(view: View, array: Any, stream: int | None) -> View:
    if isinstance(view.owner, memoryview):
        copy = memoryview(bytearray(view.owner))
        return view._replace(data=address_of(copy), strides=dense_strides(view.shape), owner=copy)
    made = empty_like(array, view.shape)
    made[...] = array
    return view_of(made, stream)

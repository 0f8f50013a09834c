"""Products and solves on any library's arrays, with no interposition."""

import ctypes
import functools
from typing import Any, TypeVar

from heddle._exchange import TYPES, View, current_stream, dense_copy, empty_like, view_of
from heddle._native import library_path

Array = TypeVar("Array")
Shape = tuple[int, int, int]
ERRORS = {1: ValueError, 2: ValueError, 3: ValueError, 4: MemoryError}


class LinAlgError(ValueError):
    """A matrix is singular, or is not positive definite."""


class Batch(ctypes.Structure):
    """This and Call are those of src/faces/python/arrays.cpp."""

    _fields_ = tuple(
        (name, ctypes.c_int64) for name in ("data", "type", "rows", "cols", "ld", "is_row_major", "count", "stride")
    )


class Call(ctypes.Structure):
    _fields_ = (
        *((name, Batch) for name in "abc"),
        *((name, ctypes.c_int64) for name in ("stream", "is_on_gpu", "must_wait", "failed_item", "info")),
    )


@functools.cache
def library() -> ctypes.CDLL:
    opened = ctypes.CDLL(library_path("libheddle.so.0"))
    opened.heddle_last_error.restype = ctypes.c_char_p
    return opened


def batch_of(view: View, shape: Shape, count: int) -> Batch | None:
    """`shape` is the view's with axes of length 1 added. None means that BLAS cannot express its strides."""
    steps = iter(step for length, step in zip(view.shape, view.strides, strict=True) if length != 1)
    items, rows, cols = shape
    stride, row_step, col_step = (next(steps) if length != 1 else 0 for length in shape)
    is_empty = 0 in shape
    for is_row_major, inner, step, outer, ld in (
        (1, cols, col_step, rows, row_step),
        (0, rows, row_step, cols, col_step),
    ):
        ld = max(inner, 1) if outer == 1 or is_empty else ld
        if is_empty or ((inner == 1 or step == 1) and ld >= inner and (items == 1 or stride > 0)):
            return Batch(view.data, TYPES.index(view.dtype), rows, cols, ld, is_row_major, count, stride)
    return None


class Operands:
    """The arrays of one call, which have one type and one device."""

    def __init__(self, routine: str, *arrays: Any) -> None:
        self._routine = routine
        self._arrays = arrays
        self._stream = current_stream(arrays[0])
        self._views = [view_of(array, self._stream) for array in arrays]
        self.shapes = [view.shape for view in self._views]
        types = TYPES if routine == "matmul" else TYPES[2:]
        if len(dtypes := {view.dtype for view in self._views}) > 1 or not dtypes <= set(types):
            found = " and ".join(view.dtype for view in self._views)
            raise TypeError(f"{routine} takes arrays of one type among {', '.join(types)}, but got {found}")
        if len({view.gpu for view in self._views}) > 1:
            raise ValueError(f"{routine}: the arrays are on different devices")
        self.require(all(1 <= len(shape) <= 3 for shape in self.shapes), "an array must have 1, 2 or 3 dimensions")

    def require(self, holds: bool, rule: str) -> None:
        if not holds:
            raise ValueError(f"{self._routine}: {rule}, but the shapes are {' and '.join(map(str, self.shapes))}")

    def run(self, shapes: list[Shape], matrix: tuple[int, int], kept: tuple[int, ...]) -> tuple[Any, Call]:
        """Each of the result's items is such a matrix. Its shape keeps only some of those two sides."""
        counts = {shape[0] for shape in shapes} - {1}
        self.require(len(counts) <= 1, "the batches must have one length")
        count = max(counts, default=1)
        result = empty_like(self._arrays[0], ((count,) if max(map(len, self.shapes)) == 3 else ()) + kept)
        made = view_of(result, self._stream)
        if made.gpu != self._views[0].gpu:
            raise ValueError(f"{self._routine}: the arrays are not on their library's current device")
        is_on_gpu = made.gpu is not None
        call = Call(stream=self._stream or 0, is_on_gpu=is_on_gpu, must_wait=self._stream is None)
        if 0 in (count, *matrix):
            return result, call
        call.c = batch_of(made, (count, *matrix), count)
        for at, (name, shape) in enumerate(zip("ab", shapes, strict=False)):
            if batch_of(self._views[at], shape, count) is None:
                self._views[at] = dense_copy(self._views[at], self._arrays[at], self._stream)
            setattr(call, name, batch_of(self._views[at], shape, count))
        if status := getattr(library(), f"heddle_python_{self._routine}")(ctypes.byref(call)):
            raise ERRORS.get(status, RuntimeError)(library().heddle_last_error().decode())
        return result, call


def as_batch(shape: tuple[int, ...], is_row: bool = False) -> Shape:
    if len(shape) == 1 and not is_row:
        return 1, shape[0], 1
    items, rows, cols = (1, 1, *shape)[-3:]
    return items, rows, cols


def square_shape(operands: Operands) -> Shape:
    shape = operands.shapes[0]
    operands.require(len(shape) > 1 and shape[-1] == shape[-2], "A must be square")
    return as_batch(shape)


def failed_matrix(operands: Operands, call: Call) -> str:
    return (
        f"matrix {call.failed_item} of the batch"
        if len(operands.shapes[0]) == 3 and operands.shapes[0][0] > 1
        else "the matrix"
    )


def matmul(a: Array, b: Any) -> Array:
    """a @ b, for vectors, matrices and batches of matrices."""
    operands = Operands("matmul", a, b)
    left, right = as_batch(operands.shapes[0], is_row=True), as_batch(operands.shapes[1])
    operands.require(left[2] == right[1], "A must have as many columns as B has rows")
    matrix = left[1], right[2]
    kept = tuple(side for side, shape in zip(matrix, operands.shapes, strict=True) if len(shape) > 1)
    result: Array = operands.run([left, right], matrix, kept)[0]
    return result


def solve(a: Array, b: Any) -> Array:
    """The x for which a @ x is b, by LU with partial pivoting. It raises LinAlgError if a is singular."""
    operands = Operands("solve", a, b)
    left, right = square_shape(operands), as_batch(operands.shapes[1])
    operands.require(left[2] == right[1], "A and B must have the same number of rows")
    result: Array
    result, call = operands.run([left, right], right[1:], operands.shapes[1][-2:])
    if call.info != 0:
        raise LinAlgError(f"solve: {failed_matrix(operands, call)} is singular")
    return result


def cholesky(a: Array) -> Array:
    """The lower triangle L for which L times its adjoint is a. Only a's lower triangle is used."""
    operands = Operands("cholesky", a)
    shape = square_shape(operands)
    result: Array
    result, call = operands.run([shape], shape[1:], shape[1:])
    if call.info != 0:
        raise LinAlgError(
            f"cholesky: {failed_matrix(operands, call)} is not positive definite, from row {call.info - 1}"
        )
    return result

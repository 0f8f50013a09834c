import array
import ctypes
import functools
import itertools
import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import heddle
from heddle._arrays import library

TYPES = [np.float32, np.float64, np.complex64, np.complex128]
LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": lambda x: np.ascontiguousarray(x.swapaxes(-1, -min(x.ndim, 2))).swapaxes(-1, -min(x.ndim, 2)),
    "padded": lambda x: np.concatenate([x, np.full_like(x, np.nan)], -1)[..., : x.shape[-1]],
    "strided": lambda x: np.stack([x, np.full_like(x, np.nan)], -1)[..., 0],
    "reversed": lambda x: x[..., ::-1].copy()[..., ::-1],
}


def draw(shape, dtype, seed):
    parts = np.random.default_rng(seed).normal(size=(2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def wide(x):
    return np.asarray(x).astype(np.clongdouble)


def frozen(x):
    x.flags.writeable = False
    return x


@pytest.mark.parametrize("dtype", [*TYPES, np.float16])
def test_matmul_is_within_the_bound_in_every_shape_and_layout(dtype):
    shapes = [(7,), (1, 7), (5, 7), (3, 5, 7), (1, 5, 7), (0, 7)], [(7,), (7, 1), (7, 4), (3, 7, 4)]
    for seed, (left, right, lay_a, lay_b) in enumerate(itertools.product(*shapes, LAYOUTS.values(), LAYOUTS.values())):
        a, b = frozen(lay_a(draw(left, dtype, seed))), frozen(lay_b(draw(right, dtype, seed + 1)))
        found, exact = heddle.matmul(a, b), wide(a) @ wide(b)
        assert found.dtype == dtype and found.shape == exact.shape
        assert (abs(found - exact) <= (2 * 7 + 8) * np.finfo(dtype).eps * (abs(wide(a)) @ abs(wide(b)))).all()
    assert np.array_equal(heddle.matmul(np.ones((2, 0), dtype), np.ones((0, 3), dtype)), np.zeros((2, 3)))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("n", [1, 40])
def test_solve_and_cholesky_are_backward_stable(dtype, n):
    epsilon = np.finfo(dtype).eps
    for seed, (batch, right, lay) in enumerate(
        itertools.product([(), (2,)], [(n,), (n, 3), (2, n, 1)], LAYOUTS.values())
    ):
        a, b = frozen(lay(draw((*batch, n, n), dtype, seed))), frozen(lay(draw(right, dtype, seed + 1)))
        x = wide(heddle.solve(a, b))
        x, b = (x[..., None], b[..., None]) if len(right) == 1 else (x, b)
        assert abs(a @ x - b).max() <= (3 * n + 8) * epsilon * (abs(a) @ abs(x)).max()

        definite = (wide(a) @ wide(a).conj().swapaxes(-1, -2) + np.eye(n)).astype(np.complex128)
        definite = (definite if a.dtype.kind == "c" else definite.real).astype(dtype)
        factor = wide(heddle.cholesky(frozen(lay(np.where(np.tri(n, dtype=bool), definite, np.nan).astype(dtype)))))
        adjoint = factor.conj().swapaxes(-1, -2)
        assert not np.triu(factor, 1).any()
        assert (abs(factor @ adjoint - definite) <= (n + 8) * epsilon * (abs(factor) @ abs(adjoint))).all()


def test_an_ordinary_array_is_not_copied():
    a = np.ones((600, 1000))[:, :900].T
    tracemalloc.start()
    heddle.matmul(a, np.ones(600))
    assert tracemalloc.get_traced_memory()[1] < a.nbytes / 10
    tracemalloc.stop()


def test_a_plain_buffer_gives_a_memoryview():
    square = memoryview(array.array("d", [1, 3, 2, 2])).cast("B").cast("d", (2, 2))
    assert heddle.solve(square, array.array("d", [4, 4])).tolist() == [1, 1]
    assert heddle.matmul(square, (ctypes.c_double * 2)(1, 1)).tolist() == [4, 4]


class Tensor:
    """It has only DLPack. If `is_on_gpu`, its memory is a check device's."""

    def __init__(self, values, is_on_gpu):
        self.values, self.is_on_gpu, self.streams = values, is_on_gpu, []
        if is_on_gpu:
            memory = ctypes.c_void_p()
            assert (
                library().heddle_allocate(ctypes.byref(memory), check_stream(), ctypes.c_size_t(values.nbytes), 0) == 0
            )
            self.values = np.frombuffer((ctypes.c_byte * values.nbytes).from_address(memory.value)).reshape(
                values.shape
            )
            transfer(self.values, values)

    def __dlpack_device__(self):
        return (2 if self.is_on_gpu else 1), 0

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.values.__dlpack__()

    def new_empty(self, shape):
        return Tensor(np.full(shape, np.nan), self.is_on_gpu)

    def tolist(self):
        return (transfer(np.empty(self.values.shape), self.values) if self.is_on_gpu else self.values).tolist()


@functools.cache
def check_stream():
    stream = ctypes.c_void_p()
    assert library().heddle_stream_create(ctypes.byref(stream), b"check") == 0
    return stream


def transfer(to, source):
    addresses = ctypes.c_void_p(to.ctypes.data), ctypes.c_void_p(source.ctypes.data)
    assert library().heddle_transfer(check_stream(), *addresses, ctypes.c_size_t(to.nbytes)) == 0
    return to


@pytest.mark.parametrize("is_on_gpu", [False, True])
def test_dlpack_arrays_give_their_own_kind(is_on_gpu):
    a, b = Tensor(np.array([[4.0, 2], [2, 5]]), is_on_gpu), Tensor(np.array([6.0, 7]), is_on_gpu)
    assert heddle.matmul(a, b).tolist() == [38, 47]
    assert heddle.solve(a, b).tolist() == [1, 1]
    assert heddle.cholesky(a).tolist() == [[2, 0], [1, 2]]
    assert a.tolist() == [[4, 2], [2, 5]] and set(a.streams) == {1 if is_on_gpu else None}
    with pytest.raises(ValueError, match="different devices"):
        heddle.matmul(a, Tensor(np.ones(2), not is_on_gpu))


def test_a_sign_that_pytorch_keeps_beside_the_data_counts():
    negated = Tensor(np.ones(2), False)
    negated.resolve_conj = lambda: negated
    negated.resolve_neg = lambda: Tensor(-negated.values, False)
    assert heddle.matmul(np.ones(2), negated) == -2


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: heddle.matmul([[1.0]], np.ones(1)), TypeError, "a list is no array"),
        (lambda: heddle.matmul(np.ones(2), np.ones(2, "f")), TypeError, "got float64 and float32"),
        (lambda: heddle.matmul(np.ones(2, int), np.ones(2, int)), TypeError, "got int64"),
        (lambda: heddle.cholesky(np.ones((1, 1), ">f8")), TypeError, ">f8"),
        (lambda: heddle.cholesky(np.ones((1, 1), "e")), TypeError, "got float16"),
        (lambda: heddle.matmul(np.ones((2, 3)), np.ones(2)), ValueError, r"as many columns.*\(2, 3\) and \(2,\)"),
        (lambda: heddle.matmul(np.ones((2, 1, 1)), np.ones((3, 1, 1))), ValueError, "one length"),
        (lambda: heddle.cholesky(np.ones((1, 1, 1, 1))), ValueError, "1, 2 or 3 dimensions"),
        (lambda: heddle.solve(np.ones((2, 3)), np.ones(2)), ValueError, "square"),
        (lambda: heddle.solve(np.ones((2, 2)), np.ones(2)), heddle.LinAlgError, "the matrix is singular"),
        (lambda: heddle.cholesky(np.array([[[1.0]], [[-1]]])), heddle.LinAlgError, "matrix 1 of the batch is not"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_all_this_holds_on_a_check_device():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-p",
        "no:cacheprovider",
        __file__,
        "-k",
        "stable or (bound and float64)",
    ]
    subprocess.run(command, env=os.environ | {"HEDDLE_DEVICE": "check", "HEDDLE_PLACEMENT": "gpu"}, check=True)

"""The wheel on a GPU, with PyTorch, CuPy and JAX. It is skipped where they have none."""

import os

import numpy as np
import pytest

import heddle

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"


def converters(name):
    if name == "torch":
        return lambda x: torch.from_numpy(x).cuda(), lambda x: x.cpu().numpy()
    library = pytest.importorskip(name)
    return library.asarray, library.asnumpy if name == "cupy" else np.asarray


@pytest.mark.parametrize("name", ["numpy", "torch", "cupy", "jax.numpy"])
def test_each_librarys_arrays_give_a_product_and_a_solve_of_their_own_kind(name):
    there, back = converters(name)
    n = 1100
    a, b = np.random.default_rng(1).normal(size=(2, n, n)).astype(np.float32)
    definite = a + a.T + np.float32(n) * np.eye(n, dtype=np.float32)
    given = there(a)
    results = heddle.matmul(given.T, there(b)), heddle.solve(given, there(b)), heddle.cholesky(there(definite))
    assert {type(result) for result in results} == {type(given)}
    product, x, factor = (back(result).astype(float) for result in results)
    a, b, unit = a.astype(float), b.astype(float), 2.0**-24
    assert (abs(product - a.T @ b) <= (n + 8) * unit * (abs(a.T) @ abs(b))).all()
    assert abs(a @ x - b).max() <= (3 * n + 8) * unit * (abs(a) @ abs(x)).max()
    assert (abs(factor @ factor.T - definite) <= (n + 8) * unit * (abs(factor) @ abs(factor.T))).all()
    assert np.array_equal(back(given), a)


def test_a_product_takes_its_place_on_the_current_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        a = torch.zeros(700, 700, device="cuda")
        # Loading a kernel or growing a pool may wait, so only the second round counts.
        for _ in range(2):
            product = None
            torch.cuda._sleep(10**9)
            a += 1
            product = heddle.matmul(a, a)
        assert not torch.cuda.current_stream().query()
        assert (product == 4 * 700).all()


def test_enable_moves_the_large_calls_of_libraries_that_were_imported_before(run):
    run(
        """
        import numpy as np, torch
        n = 4096
        a = np.random.default_rng(2).normal(size=(n, n))
        single = torch.from_numpy(a).float().cuda()
        with heddle.enable():
            product, x, (values, vectors) = a @ a, np.linalg.solve(a, a[:, 0]), np.linalg.eigh(a + a.T)
            squared = single @ single
        moved = {row.routine for row in heddle.report().rows if row.where == "cuda:0"}
        assert {"dgemm", "dgesv", "dsyevd"} < moved, heddle.report()
        row, wide = a[0].astype(np.longdouble), single.double()
        assert (abs(product[0] - row @ a) <= (n + 8) * 2**-53 * (abs(row) @ abs(a))).all()
        assert abs(a @ x.astype(np.longdouble) - a[:, 0]).max() <= 3 * n * 2**-53 * (abs(a) @ abs(x)).max()
        assert abs((a + a.T) @ vectors[:, 0] - values[0] * vectors[:, 0]).max() <= n * 2**-53 * abs(values).max()
        assert ((squared - wide @ wide).abs() <= (n + 8) * 2**-24 * (wide.abs() @ wide.abs())).all()
        """,
        "default",
    )

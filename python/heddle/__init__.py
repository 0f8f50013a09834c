"""Sends the large linear algebra of NumPy, SciPy, scikit-learn, PyTorch, CuPy and JAX to heddle's GPU kernels."""

from heddle._arrays import LinAlgError, cholesky, matmul, solve
from heddle._report import Report, Row
from heddle._switch import disable, enable, report

__all__ = ["LinAlgError", "Report", "Row", "cholesky", "disable", "enable", "matmul", "report", "solve"]


def load_ipython_extension(_shell: object) -> None:
    """For `%load_ext heddle`."""
    enable()


def unload_ipython_extension(_shell: object) -> None:
    disable()

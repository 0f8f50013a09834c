"""Prints what the Python module costs a program that it cannot speed up."""

import importlib
import statistics
import subprocess
import sys
import timeit

import heddle

IMPORT = "import time; start = time.perf_counter(); import heddle; print(time.perf_counter() - start)"
CALLS = 20_000


def main() -> None:
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(21)]
    print(f"import heddle: {1e3 * statistics.median(imports):.1f} ms")
    a, b = importlib.import_module("numpy").random.default_rng(0).normal(size=(2, 8, 8))
    timer = timeit.Timer("a @ b", globals={"a": a, "b": b})
    plain, ratios = [], []
    for _ in range(101):
        plain.append(timer.timeit(CALLS))
        with heddle.enable():
            ratios.append(timer.timeit(CALLS) / plain[-1])
    nanoseconds = 1e9 * statistics.median(plain) / CALLS
    print(f"8 by 8 product: {nanoseconds:.0f} ns, and {statistics.median(ratios):.3f} times that with heddle on")


if __name__ == "__main__":
    main()

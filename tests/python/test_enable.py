import json
import re
import sys
from pathlib import Path

import pytest

# Sums of small integers are exact, and NumPy multiplies integers itself.
PRODUCT = """
        import numpy as np
        whole = np.random.default_rng(1).integers(-9, 9, (2, 70, 70))
        a, b = whole.astype(float)

        def multiply(*_):
            assert np.array_equal(a @ b, whole[0] @ whole[1])
"""


def test_importing_loads_no_library(run):
    run("""
        import sys
        assert not any(name in open("/proc/self/maps").read() for name in ("libheddle", "libcuda"))
        assert "numpy" not in sys.modules
        """)


@pytest.mark.parametrize("device", ["cpu", "check:0"])
@pytest.mark.parametrize("first", ["heddle.enable()", "import numpy, scipy.linalg", "heddle.report(); import numpy"])
def test_libraries_are_reached_whenever_they_were_imported(run, first, device):
    run(
        f"""
        {first}
        heddle.enable()
        import scipy.linalg
        {PRODUCT}
        multiply()
        definite = a @ a.T + 70 * np.eye(70)
        for solve in np.linalg.solve, lambda m, r: scipy.linalg.cho_solve(scipy.linalg.cho_factor(m), r):
            x = solve(definite, b).astype(np.longdouble)
            assert abs(definite @ x - b).max() <= 70 * 2**-52 * (abs(definite) @ abs(x)).max()
        assert [calls(name, "{device}") for name in ("dgemm", "dgesv", "dpotrs")] == [1, 1, 1], heddle.report()
        """,
        device,
    )


def test_the_manuals_two_lines_work(run):
    run(f"""
        import heddle

        heddle.enable()
        {PRODUCT}
        multiply()
        assert calls("dgemm", "check:0") == 1
        """)


def test_a_library_that_binds_lazily_is_reached(run):
    run(f"""
        import os, sys
        sys.setdlopenflags(os.RTLD_LAZY)
        {PRODUCT}
        for count in 1, 2:
            with heddle.enable():
                multiply()
            multiply()
            assert calls("dgemm", "check:0") == count
        """)


@pytest.mark.parametrize(
    "runner", [(sys.executable,), ("heddle", "run", "--", sys.executable)], ids=["plain", "preloaded"]
)
def test_disable_undoes_it_and_a_block_restores_the_state(run, runner):
    run(
        f"""{PRODUCT}
        def is_on():
            before = calls("dgemm", "check:0")
            multiply()
            return calls("dgemm", "check:0") > before

        with heddle.enable():
            assert is_on()
        assert is_on() == {len(runner) > 1}
        heddle.disable()
        assert not is_on()
        with heddle.enable():
            with heddle.enable():
                pass
            assert is_on()
        assert not is_on()
        heddle.enable()
        with heddle.enable():
            pass
        assert is_on()
        """,
        runner=runner,
    )


def test_switching_is_safe_while_threads_compute_and_import(run):
    run(f"""{PRODUCT}
        from concurrent.futures import ThreadPoolExecutor
        with ThreadPoolExecutor(4) as pool:
            work = [pool.submit(__import__, "scipy.linalg"), *(pool.submit(multiply) for _ in range(600))]
            while not work[-1].done():
                with heddle.enable():
                    multiply()
            for each in work:
                each.result()
        seen = calls("dgemm", "check:0")
        multiply()
        assert calls("dgemm", "check:0") == seen > 0
        """)


def test_children_and_joblibs_workers_follow_the_parent(run):
    run(f"""{PRODUCT}
        import multiprocessing, joblib

        def added_by(work):
            before = calls("dgemm", "check:0")
            work()
            return calls("dgemm", "check:0") - before

        def in_joblib():
            joblib.Parallel(2)(joblib.delayed(multiply)() for _ in range(3))

        if __name__ == "__main__":
            assert added_by(in_joblib) == 0
            heddle.enable()
            pools = [multiprocessing.get_context(method).Pool(1) for method in ("fork", "spawn")]
            jobs = [in_joblib, *(lambda pool=pool: pool.map(multiply, range(3)) for pool in pools)]
            assert list(map(added_by, jobs)) == [3, 3, 3]
            heddle.disable()
            assert list(map(added_by, jobs)) == [0, 0, 0]
        """)


def test_no_openmp_runtime_is_added(run):
    run("""
        import numpy as np
        from sklearn.kernel_ridge import KernelRidge
        runtimes = lambda: {line.split()[-1] for line in open("/proc/self/maps") if "omp" in line.split("/")[-1][:7]}
        x = np.random.default_rng(2).normal(size=(300, 5))
        fit = lambda: KernelRidge(kernel="rbf").fit(x, x[:, 0]).predict(x)
        expected, before = fit(), runtimes()
        with heddle.enable():
            # The kernel's condition number is at most 301.
            assert abs(fit() - expected).max() < 301 * 300 * 2**-52 * abs(expected).max()
        heddle.matmul(x, x.T)
        assert calls("dpotrf", "check:0") + calls("dposv", "check:0") == 1 and runtimes() == before
        """)


@pytest.mark.parametrize("limit", [1, 2])
def test_threadpoolctl_limits_heddles_threads_too(run, limit):
    run(
        f"""
        import glob, os, numpy as np, threadpoolctl
        a = np.ones((1500, 1500))
        heddle.enable()
        with threadpoolctl.threadpool_limits({limit}):
            assert (a @ np.ones((1500, 20)) == 1500).all()
            assert [pool["num_threads"] for pool in threadpoolctl.threadpool_info()] == [{limit}]
        names = [open(path).read() for path in glob.glob("/proc/self/task/*/comm")]
        assert len(os.sched_getaffinity(0)) < 2 or names.count("heddle-copy\\n") == {limit - 1}, names
        """,
        OMP_NUM_THREADS="2",
    )


def test_errstate_sees_an_overflow_on_the_gpu(run):
    run("""
        import numpy as np, pytest
        a = np.full((70, 70), 1e200)
        with heddle.enable(), np.errstate(all="raise"):
            np.ones_like(a) @ a
            with pytest.raises(FloatingPointError, match="overflow"):
                a @ a.copy()
        assert calls("dgemm", "check:0") == 2
        """)


def test_the_report_says_where_and_why_as_the_command_does(run):
    script = """
        import numpy as np
        for n in 8, 8, 20, 1500:
            np.ones((n, n)) @ np.ones((n, n))
        np.ones(5) @ np.ones(5)
        np.linalg.solve(np.eye(1500), np.eye(1500))
        """
    tables = [
        run(script, None, runner, HEDDLE_DEVICE="cpu", OMP_NUM_THREADS="1")
        for runner in (
            (sys.executable, "-m", "heddle", "--report"),
            ("heddle", "run", "--report", "--", sys.executable),
        )
    ]
    for table in tables:
        assert re.search(r"dgemm +cpu +1 +[\d.]+ +[\d.]+ GFLOP/s +1500 +no GPU is in use", table), table
        assert re.search(r"dgemm +cpu +3 +[\d.]+ +- +8 to 20 +it is too small", table), table
        assert re.search(r"ddot +cpu +1 .* 5 +levels 1 and 2", table), table
        assert re.search(r"dgesv +cpu +1 .* 1500 +no GPU is in use", table), table
        assert 0 < int(re.search(r"which is (\d+)% of", table)[1]) <= 100
    assert tables[0].splitlines()[0] == tables[1].splitlines()[0]


def test_the_report_is_data_and_says_when_the_gpu_is_full(run):
    script = f"""{PRODUCT}
        assert "call heddle.enable()" in repr(heddle.report())
        with heddle.enable():
            multiply()
        report = heddle.report()
        [row] = report.rows
        assert (row.routine, row.where, row.calls, row.sizes) == ("dgemm", "cpu", 1, (70, 70))
        assert row.why == "the GPU is full"
        assert 0 < report.share <= 1 and report.seconds == row.seconds and "<td>dgemm</td>" in report._repr_html_()
        """
    assert "dgemm runs on the CPU instead" in run(script, warns=True, HEDDLE_MEMORY_LIMIT="1K")


def test_a_script_gets_its_arguments_and_folder(run, tmp_path):
    (tmp_path / "beside.py").write_text("import sys\nprint(sys.argv[1:])")
    assert "[]" in run("import beside", runner=(sys.executable, "-m", "heddle"))
    assert "['--report', '/" in run("", runner=(sys.executable, "-m", "heddle", tmp_path / "beside.py", "--report"))


def test_the_notebook_runs(run):
    pytest.importorskip("IPython")
    notebook = json.loads((Path(__file__).parents[2] / "examples/notebook.ipynb").read_text())
    cells = ["".join(cell["source"]) for cell in notebook["cells"] if cell["cell_type"] == "code"]
    printed = run(
        f"""
        from IPython import InteractiveShell
        for cell in {cells!r}:
            InteractiveShell.instance().run_cell(cell).raise_error()
        """,
        None,
    )
    assert re.search(r"dgemm +(cpu +1 .*no GPU is in use|cuda:0 +1 )", printed), printed

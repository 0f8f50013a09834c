"""Times whole calls of NumPy, SciPy, scikit-learn and GPU libraries, plainly and under `heddle run`, and checks each.

usage: programs.py host|gpu|NAME[,NAME...] [DIVISOR] [OPTION...]

The sizes are divided by DIVISOR, and the options go to `heddle run`. The option --enable adds a third run,
which calls heddle.enable() once the libraries are imported. The timed calls know nothing of heddle.
"""

import importlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from subprocess import PIPE
from typing import Any, NamedTuple

# The libraries are imported by name, so that only those asked for need be installed.
module: Callable[[str], Any] = importlib.import_module
np = module("numpy")


class Work(NamedTuple):
    call: Callable[[], Any]
    #: A normwise backward error of the call's result, in units of the machine epsilon.
    error: Callable[[Any], float]


def normal(*shape: int) -> Any:
    return np.random.default_rng(sum(shape)).standard_normal(shape)


def definite(n: int) -> Any:
    a = normal(n, n)
    a = a + a.T
    a[np.diag_indices(n)] += 4 * n**0.5
    return a


def on_host(x: Any) -> Any:
    return x.detach().cpu().numpy() if hasattr(x, "cpu") else x.get() if hasattr(x, "get") else np.asarray(x)


def gap(left: list[Any], right: list[Any]) -> float:
    """How far two products of matrices differ on one vector, by sums that use no BLAS."""

    def applied(factors: list[Any]) -> tuple[Any, float]:
        x = normal(factors[-1].shape[1])
        size = float(np.linalg.norm(x))
        for a in reversed(factors):
            x = np.einsum("ij,j->i", a, x, dtype=np.float64)
            size *= float(np.sqrt(np.einsum("ij,ij", a, a, dtype=np.float64) / min(a.shape)))
        return x, size

    left, right = ([on_host(a) for a in factors] for factors in (left, right))
    (x, x_size), (y, y_size) = applied(left), applied(right)
    return float(np.linalg.norm(x - y) / (x_size + y_size) / np.finfo(left[0].dtype).eps)


def product(a: Any, multiply: Callable[[Any, Any], Any] = lambda a, b: a @ b) -> Work:
    b = a + 1
    return Work(lambda: multiply(a, b), lambda c: gap([a, b], [c]))


def solution(a: Any, b: Any, solve: Callable[[Any, Any], Any]) -> Work:
    return Work(lambda: solve(a, b), lambda x: gap([a, x], [b]))


def cholesky(a: Any, factor: Callable[[Any], Any]) -> Work:
    return Work(lambda: factor(a), lambda lower: gap([lower, lower.T], [a]))


def qr(a: Any, factor: Callable[[Any], Any]) -> Work:
    return Work(lambda: factor(a), lambda factors: gap(list(factors), [a]))


def numpy_work(name: str, n: int) -> Work:
    linalg = np.linalg
    a = definite(n) if name in ("cholesky", "eigh") else normal(n, n)
    return {
        "matmul": lambda: product(a),
        "solve": lambda: solution(a, normal(n, 1), linalg.solve),
        "inv": lambda: solution(a, np.eye(n), lambda a, _: linalg.inv(a)),
        "cholesky": lambda: cholesky(a, linalg.cholesky),
        "qr": lambda: qr(a, linalg.qr),
        "eigh": lambda: Work(lambda: linalg.eigh(a), lambda r: gap([r[1] * r[0], r[1].T], [a])),
        "svd": lambda: Work(lambda: linalg.svd(a), lambda r: gap([r[0] * r[1], r[2]], [a])),
    }[name]()


def scipy_work(name: str, n: int) -> Work:
    linalg = module("scipy.linalg")
    if name == "lu_solve":
        return solution(normal(n, n), normal(n, 64), lambda a, b: linalg.lu_solve(linalg.lu_factor(a), b))
    if name == "cho_solve":
        return solution(definite(n), normal(n, 64), lambda a, b: linalg.cho_solve(linalg.cho_factor(a), b))
    # The exponential of a skew-symmetric matrix is orthogonal, and commutes with it.
    a = (normal(n, n) - normal(n, n).T) / n**0.5
    return Work(lambda: linalg.expm(a), lambda e: max(gap([e, e.T], [np.eye(n)]), gap([a, e], [e, a])))


def sklearn_work(name: str, n: int) -> Work:
    if name == "pca":
        x = normal(2 * n, n)
        centred = x - x.mean(axis=0)

        def eigenvector_error(model: Any) -> float:
            v = model.components_.T
            return gap([centred.T, centred, v], [v * model.singular_values_**2])

        return Work(lambda: module("sklearn.decomposition").PCA().fit(x), eigenvector_error)
    x, y = normal(n, 8), normal(n, 1)
    squares = (x * x).sum(axis=1)
    kernel = np.exp(-0.5 * (squares + squares[:, None] - 2 * np.einsum("ik,jk->ij", x, x))) + 0.1 * np.eye(n)
    if name == "kernel_ridge":
        ridge = module("sklearn.kernel_ridge").KernelRidge(alpha=0.1, kernel="rbf", gamma=0.5)
        return solution(kernel, y, lambda _, y: ridge.fit(x, y).dual_coef_)
    process = module("sklearn.gaussian_process").GaussianProcessRegressor(alpha=0.1, optimizer=None)
    return solution(kernel, y, lambda _, y: process.fit(x, y).alpha_.reshape(n, 1))


def training_step(n: int) -> Work:
    torch = module("torch")
    layers = [torch.nn.Linear(n, n, bias=False, device="cuda") for _ in range(2)]
    x = torch.randn(n, n, device="cuda")

    def step() -> tuple[Any, Any]:
        hidden = layers[0](x).relu()
        y = layers[1](hidden)
        for layer in layers:
            layer.zero_grad()
        (y.square().sum() / 2).backward()
        return y, hidden

    return Work(step, lambda r: gap([r[0].T, r[1]], [layers[1].weight.grad]))


def gpu_work(library: str, name: str, n: int) -> Work:
    if name == "train":
        return training_step(n)
    name, bits = name[:-2], name[-2:]
    arrays = module("jax.numpy" if library == "jax" else library)

    dtype = getattr(arrays, "float" + bits)

    def drawn(*shape: int) -> Any:
        if library == "torch":
            return arrays.randn(shape, dtype=dtype, device="cuda")
        if library == "jax":
            return module("jax").random.normal(module("jax").random.key(sum(shape)), shape, dtype)
        return arrays.random.default_rng(sum(shape)).standard_normal(shape, dtype)

    a = drawn(n, n)
    if name == "cholesky":
        a = a + a.T + arrays.diag(4 * n**0.5 + 0 * a[0])
    return {
        "matmul": lambda: product(a, lambda a, b: arrays.matmul(a, b, precision="highest")),
        "solve": lambda: solution(a, drawn(n, 1), arrays.linalg.solve),
        "cholesky": lambda: cholesky(a, arrays.linalg.cholesky),
        "qr": lambda: qr(a, arrays.linalg.qr),
    }[name]()


HOST_WORK = {"numpy": numpy_work, "scipy": scipy_work, "sklearn": sklearn_work}
SETS = {
    "host": {f"numpy.{name}": 8192 for name in ("matmul", "solve", "inv", "cholesky")}
    | {"numpy.qr": 4096, "numpy.eigh": 4096, "numpy.svd": 2048, "scipy.lu_solve": 8192, "scipy.cho_solve": 8192}
    | {"scipy.expm": 4096, "sklearn.pca": 2048, "sklearn.kernel_ridge": 8000, "sklearn.gaussian_process": 8000},
    "gpu": dict.fromkeys(
        [f"torch.{name}" for name in ("solve32", "solve64", "cholesky32", "cholesky64", "qr32", "train")]
        + ["cupy.solve64", "jax.matmul32", "jax.cholesky32"],
        16384,
    ),
}


def measure(program: str, n: int, enables: bool) -> None:
    """For each line of input, prints the median and the total time of a round of calls; and last, a result's error."""
    library, name = program.split(".")
    work = HOST_WORK[library](name, n) if library in HOST_WORK else gpu_work(library, name, n)
    if enables:
        module("heddle").enable()
    print("ready", flush=True)
    seconds: list[float] = []
    for line in sys.stdin:
        seconds.clear()
        while not seconds or sum(seconds) < float(line):
            start = time.perf_counter()
            result = work.call()
            if library == "torch":
                module("torch").cuda.synchronize()
            elif library not in HOST_WORK:
                float(result[0, 0])  # Reading an element waits for the GPU.
            seconds.append(time.perf_counter() - start)
        print(statistics.median(seconds), sum(seconds), flush=True)
    if seconds:
        print(work.error(result), flush=True)


class Run:
    """One program in a process of its own, which sleeps between its rounds."""

    def __init__(self, words: list[str]) -> None:
        # JAX would take most of the GPU's memory.
        environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        self.process: Any = subprocess.Popen(words, stdin=PIPE, stdout=PIPE, bufsize=0, env=environment)
        self.medians: list[float] = []
        self.elapsed = 0.0

    def answer(self) -> list[bytes]:
        return bytes(self.process.stdout.readline()).split() or sys.exit(f"{' '.join(self.process.args)} failed")

    def call_for(self, seconds: float) -> list[float]:
        self.process.stdin.write(f"{seconds}\n".encode())
        return [float(word) for word in self.answer()]

    def take_round(self, seconds: float) -> None:
        time.sleep(0.15)  # Another BLAS's threads spin for a while after their last call.
        if not self.medians:
            self.call_for(0)
        median, total = self.call_for(seconds)
        self.medians.append(median)
        self.elapsed += total

    def result(self) -> tuple[float, float]:
        """Its time and error, once its input is closed."""
        error = float(self.answer()[0])
        self.process.wait()
        return statistics.median(self.medians), error


def measurements(commands: dict[str, list[list[str]]]) -> dict[str, list[tuple[float, float]]]:
    """Each run's time and error. All prepare and check together, but only one is timed at once."""
    runs = {name: [Run(words) for words in each] for name, each in commands.items()}
    everyone = [run for each in runs.values() for run in each]
    for run in everyone:
        run.answer()
    for name, each in runs.items():
        # A GPU needs a long round to settle at its power limit. On the host, short ones in turn share its drifts.
        while unfinished := [run for run in each if run.elapsed < 0.5]:
            for run in unfinished:
                run.take_round(0.5 if name in SETS["gpu"] else 0.1)
    for run in everyone:
        run.process.stdin.close()
    return {name: [run.result() for run in each] for name, each in runs.items()}


def compare(programs: str, divisor: int, options: list[str]) -> bool:
    sizes = SETS["host"] | SETS["gpu"]
    names = list(SETS.get(programs) or programs.split(","))
    if unknown := [name for name in names if name not in sizes]:
        sys.exit(f"there is no program {unknown[0]}; use host, gpu, or some of {', '.join(sizes)}")
    enables = "--enable" in options
    options = [option for option in options if option != "--enable"]
    print("program,size,plain_seconds,heddle_seconds,ratio,plain_error,heddle_error,verified,enable_seconds")
    ratios, all_right = [], True

    def commands(name: str) -> list[list[str]]:
        own = [sys.executable, __file__, "--measure", name, str(sizes[name] // divisor)]
        return [own, ["heddle", "run", *options, "--", *own]] + [[*own, "--enable"]] * enables

    # Preparing and checking take longest, so several programs do that at once: one for each 32 GiB of the host.
    together = max(1, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 35)
    groups = ({name: commands(name) for name in names[at : at + together]} for at in range(0, len(names), together))
    results = (result for group in groups for result in measurements(group).items())
    for name, ((plain, plain_error), (seconds, error), *enabled) in results:
        n = sizes[name] // divisor
        # n epsilons is the order of each backward error's bound.
        is_right = error <= n and all(other <= n for _, other in enabled)
        ratios.append(plain / seconds)
        all_right &= is_right
        times = f"{plain:.4g},{seconds:.4g},{ratios[-1]:.2f}"
        last = f"{enabled[0][0]:.4g}" if enabled else ""
        print(f"{name},{n},{times},{plain_error:.3g},{error:.3g},{is_right},{last}", flush=True)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, least {min(ratios):.2f}x", file=sys.stderr)
    return all_right


if __name__ == "__main__":
    words = sys.argv[1:]
    if not words or not (len(words) == 1 or words[0] == "--measure" or words[1].isdigit()):
        sys.exit(__doc__)
    if words[0] == "--measure":
        measure(words[1], int(words[2]), "--enable" in words)
    else:
        sys.exit(0 if compare(words[0], int(words[1]) if words[1:] else 1, words[2:]) else 1)

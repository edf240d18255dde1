"""Times the planner `auto` beside QuantEcon's DiscreteDP, on the very same models.

usage: compare.py [WORD...]

Words select the models whose label contains any of them.
"""

import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse  # type: ignore[import-untyped]
from quantecon.markov import DiscreteDP  # type: ignore[import-untyped]

DRIVER = str(Path(__file__).resolve().parents[3] / "build/benchmarks/planning_benchmark")
TOLERANCE = 1e-6
DISCOUNTS = [0.95, 0.999]
STAND = {"non_stop": True, "rate": 6}
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "random 2,000": ("random_model", {"states": 2_000}),
    "random 50,000": ("random_model", {"states": 50_000}),
    "random 200,000": ("random_model", {"states": 200_000}),
    "grid 30²": ("slippery_grid", {"size": 30}),
    "grid 150²": ("slippery_grid", {"size": 150}),
    "grid 500²": ("slippery_grid", {"size": 500}),
    "tandem 30²": ("tandem_queue", {"size": 30}),
    "tandem 100²": ("tandem_queue", {"size": 100}),
    "tandem 300²": ("tandem_queue", {"size": 300}),
    "car rental 20": ("car_rental", {"max_cars": 20}),
    "car rental 45": ("car_rental", {"max_cars": 45}),
    "perishable 15": ("hot_dog_stand", STAND | {"capacity": 15, "shelf_life": 5}),
    "perishable 25": ("hot_dog_stand", STAND | {"capacity": 25, "shelf_life": 6}),
}
# The name in the table, QuantEcon's method, and its sweeps for each policy.
METHODS = [("MPI, k = 20", "mpi", 20), ("PI", "pi", 0), ("MPI, k = 5", "mpi", 5), ("VI", "vi", 0)]


@dataclass
class Timing:
    method: str
    seconds: float
    values: Any


def peer_problem(folder: Path) -> Any:
    """Reads the arrays that the driver wrote. A terminal state, or the end, loops for nothing."""
    first_pair = np.fromfile(folder / "first_pair", np.int64)
    reward = np.fromfile(folder / "reward")
    states = len(first_pair) - 1
    counts = np.diff(first_pair)
    arrays = (
        np.fromfile(folder / "probability"),
        np.fromfile(folder / "next", np.int32),
        np.fromfile(folder / "first_outcome", np.int64).astype(np.int32),
    )
    if arrays[1].max() == states:
        counts = np.append(counts, 0)
    rows = scipy.sparse.csr_matrix(arrays, shape=(len(reward), len(counts)))
    state = np.repeat(np.arange(len(counts)), counts)
    action = np.arange(len(reward)) - first_pair[state]
    if len(ends := np.flatnonzero(counts == 0)):
        rows = scipy.sparse.vstack([rows, scipy.sparse.identity(len(counts), format="csr")[ends]])
        reward, action = (np.append(x, np.zeros(len(ends), x.dtype)) for x in (reward, action))
        state = np.append(state, ends)
    # Full rows are quicker as a dense array, which goes through the threaded BLAS.
    dense = rows.nnz > rows.shape[0] * rows.shape[1] / 4
    return without_chain(DiscreteDP(reward, rows.toarray() if dense else rows, 0.5, state, action))


def without_chain(problem: Any) -> Any:
    """Spares each solve the MarkovChain that it would build afterwards."""
    problem.controlled_mc = lambda _: None
    return problem


def solve_in_child(problem: Any, method: str, k: int, pipe: Connection) -> None:
    """Sends a first timing, and then the best of it and up to four more, if they are short."""
    pipe.send(None)
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.3:
        begin = time.perf_counter()
        # Its values are within half of epsilon.
        result = problem.solve(method, epsilon=2 * TOLERANCE, max_iter=10**9, k=k)
        times.append(time.perf_counter() - begin)
        if len(times) == 1:
            pipe.send(times[0])
        if times[0] > 1.5 * problem.record + 0.02:
            break
    pipe.send((min(times), result.v))


def best_of_peer(problem: Any, favourite: str) -> Timing:
    """Tries each method in a process of its own, which is ended once it cannot be the best."""
    best = Timing("", 60, None)
    context = multiprocessing.get_context("fork")
    for name, method, k in sorted(METHODS, key=lambda entry: entry[0] != favourite):
        ours, theirs = context.Pipe()
        problem.record = best.seconds
        child = context.Process(target=solve_in_child, args=(problem, method, k, theirs))
        child.start()
        ours.recv()
        # A first solve also pays for touching its memory.
        if ours.poll(best.seconds + 0.05):
            ours.recv()
            seconds, values = ours.recv()
            if seconds < best.seconds:
                best = Timing(name, seconds, values)
        child.kill()
        child.join()
    return best


def warm_up() -> None:
    """Has Numba compile QuantEcon's kernels before anything is timed."""
    for rows in (np.identity(2), scipy.sparse.identity(2, format="csr")):
        for states in ([0, 1], [1, 0]):
            problem = DiscreteDP(np.ones(2), rows, 0.5, np.array(states), np.array([0, 0]))
            for _, method, k in METHODS:
                problem.solve(method, k=k)


def compare(label: str) -> Iterator[tuple[float, float]]:
    """Prints a row for each case of a model, and yields the peer's seconds and their ratio."""
    kind, parameters = MODELS[label]
    favourites = dict.fromkeys(DISCOUNTS, METHODS[0][0])
    for order in ("natural", "shuffled"):
        with tempfile.TemporaryDirectory() as name:
            command = [DRIVER, kind, json.dumps(parameters), order, json.dumps(DISCOUNTS), name]
            results = json.loads(subprocess.check_output(command))
            problem = peer_problem(Path(name))
            for i, own in enumerate(results["solves"]):
                problem.beta = DISCOUNTS[i]
                peer = best_of_peer(problem, favourites[problem.beta])
                favourites[problem.beta] = peer.method
                values = np.fromfile(Path(name) / f"values_{i}")
                apart = np.abs(values - peer.values[: len(values)]).max()
                if own["error_bound"] > TOLERANCE or apart > 2 * TOLERANCE:
                    sys.exit(f"{label}: a bound of {own['error_bound']}, and answers {apart} apart")
                ratio = peer.seconds / own["seconds"]
                print(
                    f"| {label} | {order} | {problem.beta} | {1e3 * peer.seconds:.1f} "
                    f"| {peer.method} | {1e3 * own['seconds']:.2f} | {ratio:.1f} |",
                    flush=True,
                )
                yield peer.seconds, ratio


def main(*words: str) -> None:
    warm_up()
    print("| Model | States | γ | QuantEcon, ms | Its best method | `auto`, ms | Ratio |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    labels = [label for label in MODELS if not words or any(word in label for word in words)]
    cases = [case for label in labels for case in compare(label)]
    long = [ratio for seconds, ratio in cases if seconds > 0.1]
    short = [ratio for seconds, ratio in cases if seconds <= 0.1]
    print()
    if long:
        print(f"Minimum ratio of the {len(long)} cases over 0.1 s: {min(long):.2f}")
        print(f"Their geometric mean: {statistics.geometric_mean(long):.2f}")
    if short:
        print(f"Minimum ratio of the other {len(short)}: {min(short):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

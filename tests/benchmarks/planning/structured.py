"""Times `auto` on chains, on queues in series, and on models in which every step may end.

usage: structured.py [WORD...]

Words select the rows whose label contains any of them. To solve one model:

    build/bin/rlhost solve structured_model --plugin build/benchmarks/planning_families \\
        --set family=river_swim --set criterion=average --set states=100000
"""

import itertools
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from command import Solve, solve

STATE_COUNTS = (10_000, 100_000)
REPETITION_COUNT = 3

CHAIN_FAMILIES = (
    "river_swim",
    "ruin",
    "corridor",
    "prize_corridor",
    "ring",
    "stopping",
    "replacement",
)
# The parameter `criterion` of `structured_model`, and the options of `rlhost solve`.
CHAIN_CRITERIA = {
    "γ = 0.999": ("discounted", []),
    "γ = 1 − 1e-7": ("discounted", ["--discount=0.9999999"]),
    "total reward": ("total", []),
    "average reward": ("average", []),
    "horizon 100": ("discounted", ["--discount=1", "--horizon=100"]),
}
QUEUE_LOADS = {"light": 0.5, "heavy": 0.95}
# The parameters of `random_model`.
ENDING_TOPOLOGIES = {"random successors": {}, "nearby successors": {"reach": 5}}
END_PROBABILITIES = (0.01, 0.0001)

RowMeasurements = dict[str, Callable[[], list[str]]]


def get_solve_milliseconds(run: Solve) -> float:
    return 1e3 * float(run.answer["solve_seconds"])


def solve_repeatedly(environment: str, params: dict[str, Any], *options: str) -> Solve:
    """Returns the run with the shortest solve."""
    runs = (solve(environment, params, *options) for _ in range(REPETITION_COUNT))
    return min(runs, key=get_solve_milliseconds)


def format_time_comparison(baseline: Solve, other: Solve) -> list[str]:
    baseline_time, other_time = get_solve_milliseconds(baseline), get_solve_milliseconds(other)
    return [f"{baseline_time:.1f}", f"{other_time:.1f}", f"{other_time / baseline_time:.1f}"]


def measure_chain(family: str, criterion: str, options: list[str]) -> list[str]:
    params = {"family": family, "criterion": criterion}
    small, large = (
        solve_repeatedly("structured_model", params | {"states": state_count}, *options)
        for state_count in STATE_COUNTS
    )
    return format_time_comparison(small, large)


def measure_queues(queue_count: int, state_count: int, load: float) -> list[str]:
    params = {"family": "tandem_queues", "queues": queue_count, "states": state_count, "load": load}
    discounted, *others = (
        solve_repeatedly("structured_model", params | {"criterion": criterion})
        for criterion in ("discounted", "total", "average")
    )
    milliseconds = get_solve_milliseconds(discounted)
    cells = [
        f"{discounted.answer['states']:,}",
        f"{milliseconds:.1f}",
        f"{discounted.peak_bytes / 1e6:.0f}",
    ]
    for run in others:
        cells.append(f"{get_solve_milliseconds(run) / milliseconds:.1f}")
        cells.append(f"{run.peak_bytes / discounted.peak_bytes:.2f}")
    return cells


def measure_ending(params: dict[str, Any], end_probability: float) -> list[str]:
    """Both models have the same values, because the discount is 1 - end_probability."""
    discounted = solve_repeatedly("random_model", params, f"--discount={1 - end_probability}")
    total = solve_repeatedly("random_model", params | {"ending": end_probability}, "--discount=1")
    return format_time_comparison(discounted, total)


def print_table(columns: list[str], rows: RowMeasurements, words: tuple[str, ...]) -> None:
    labels = [label for label in rows if not words or any(word in label for word in words)]
    if not labels:
        return
    print(f"| {' | '.join(columns)} |")
    print("| --- " * len(columns) + "|", flush=True)
    for label in labels:
        print(f"| {label} | {' | '.join(rows[label]())} |", flush=True)
    print()


def main(*words: str) -> None:
    print_table(
        ["Chain", *(f"{count:,} states, ms" for count in STATE_COUNTS), "Ratio"],
        {
            f"{family}, {label}": partial(measure_chain, family, criterion, options)
            for family in CHAIN_FAMILIES
            for label, (criterion, options) in CHAIN_CRITERIA.items()
        },
        words,
    )
    print_table(
        ["Network", "States", "γ = 0.999, ms", "γ = 0.999, MB"]
        + ["Total, time ratio", "Total, memory ratio"]
        + ["Average, time ratio", "Average, memory ratio"],
        {
            f"{queue_count} queues, {traffic} traffic, {size}": partial(
                measure_queues, queue_count, state_count, load
            )
            for queue_count, (traffic, load) in itertools.product((3, 4), QUEUE_LOADS.items())
            for size, state_count in zip(("small", "large"), STATE_COUNTS, strict=True)
        },
        words,
    )
    print_table(
        ["Every step may end", "Discounted, ms", "Total reward, ms", "Ratio"],
        {
            f"{label}, end probability {end_probability}": partial(
                measure_ending, params | {"states": STATE_COUNTS[-1]}, end_probability
            )
            for label, params in ENDING_TOPOLOGIES.items()
            for end_probability in END_PROBABILITIES
        },
        words,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

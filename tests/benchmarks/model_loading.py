"""Times `rlhost solve` on large CSV models, from the start of the process to a built model."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

HEADER = "state,action,next_state,probability,reward\n"
ACTIONS = 4
SUCCESSORS = 5


def random_model(rows: int) -> Iterator[tuple[int, int, int, float, float]]:
    """Successors are drawn from all states, so no cache holds their names."""
    generator = random.Random(0)
    states = rows // (ACTIONS * SUCCESSORS)
    for state in range(states):
        for action in range(ACTIONS):
            weights = [generator.random() for _ in range(SUCCESSORS)]
            total = sum(weights)
            for weight in weights:
                yield state, action, generator.randrange(states), weight / total, generator.random()


def full_precision(rows: int) -> Iterator[str]:
    yield HEADER
    for state, action, successor, probability, reward in random_model(rows):
        yield f"{state},{action},{successor},{probability},{reward}\n"


def short_rows(rows: int) -> Iterator[str]:
    yield HEADER
    for state, action, successor, _, reward in random_model(rows):
        yield f"{state},{action},{successor},{1 / SUCCESSORS},{int(10 * reward)}\n"


def shuffled(rows: int) -> Iterator[str]:
    header, *lines = short_rows(rows)
    random.Random(0).shuffle(lines)
    yield header
    yield from lines


def quoted_names(rows: int) -> Iterator[str]:
    yield HEADER
    for state, action, successor, _, reward in random_model(rows):
        yield (
            f'"depot north, stock {state}","order {action}","depot north, stock {successor}",'
            f"1/{SUCCESSORS},{reward:.2f}\n"
        )


def decimal_commas(rows: int) -> Iterator[str]:
    for line in full_precision(rows):
        yield line.replace(",", ";").replace(".", ",").replace("\n", "\r\n")


def distinct_actions(rows: int) -> Iterator[str]:
    """A ring in which no two rows share an action."""
    yield HEADER
    states = rows // 2
    for state in range(states):
        for successor in ((state + 1) % states, (state - 1) % states):
            yield f"n{state},n{state}>n{successor},n{successor},1,-1\n"


SHAPES = (full_precision, short_rows, shuffled, quoted_names, decimal_commas, distinct_actions)


def write(shape: Callable[[int], Iterator[str]], rows: int, folder: Path) -> Path:
    """A file that is already in the folder is used again."""
    path = folder / f"{shape.__name__}-{rows}.csv"
    if not path.exists():
        with path.open("w", newline="") as file:
            file.writelines(shape(rows))
    return path


def load(rlhost: Path, model: Path, threads: int) -> tuple[float, float]:
    """Returns the seconds not spent in the planner, and the peak memory in MB."""
    command = [str(rlhost), "solve", str(model), "--discount=0", "--json", f"--threads={threads}"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status != 0:
        sys.exit(f"rlhost failed on {model}")
    return seconds - json.loads(output)["solve_seconds"], 1024 * usage.ru_maxrss / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rlhost", type=Path, default=Path("build/bin/rlhost"))
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=3, help="the fastest counts")
    parser.add_argument("--folder", type=Path, help="keep the generated files here")
    options = parser.parse_args()

    print("| File | MB | Seconds | MB/s | Peak MB |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        for shape in SHAPES:
            model = write(shape, options.rows, options.folder or Path(scratch))
            size = model.stat().st_size / 1e6
            seconds, peak = min(
                load(options.rlhost, model, options.threads) for _ in range(options.repeats)
            )
            speed = size / seconds
            print(f"| {shape.__name__} | {size:.0f} | {seconds:.2f} | {speed:.0f} | {peak:.0f} |")


if __name__ == "__main__":
    main()

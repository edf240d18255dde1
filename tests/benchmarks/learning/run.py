"""Times whole `rlhost run` processes beside hand-written C++, Numba and Gymnasium."""

import argparse
import importlib
import importlib.util
import math
import os
import statistics
import tempfile
from pathlib import Path

from bench import SOURCE, Bench
from cases import CASES, Case, cliff, testbed


def compare(bench: Bench, case: Case, repeats: int) -> float:
    """Prints a row of the table, and returns rlhost's steps per second."""
    program, *arguments = case.baseline
    ours, theirs = [], []
    for _ in range(repeats):
        timing = bench.rlhost(case.manifest, simd=case.simd)
        ours.append(timing.steps / timing.seconds)
        baseline = bench.time([bench.build / f"benchmarks/baseline_{program}", *arguments])
        theirs.append(baseline.output["steps"] / baseline.seconds)
    figure = timing.output["results"][0]["statistics"][case.figure]
    if figure["sd"] is not None:
        error = figure["sd"] * math.sqrt(2 / figure["runs"])
        if abs(figure["mean"] - baseline.output["mean"]) > 5 * error:
            raise SystemExit(f"{case.name}: {figure} is not the baseline's {baseline.output}")
    ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
    speeds = " | ".join(f"{statistics.median(s) / 1e6:.4g}" for s in (ours, theirs))
    print(f"| {case.name} | {speeds} | {ratio:.2f}x |", flush=True)
    return float(statistics.median(ours))


def scaling(bench: Bench, repeats: int) -> None:
    study = cliff("q_learning", 4, 12, 32_768, 500).manifest
    gains = [bench.rlhost(study).seconds / bench.rlhost(study, 2).seconds for _ in range(repeats)]
    print(f"\nTwo threads against one: {statistics.median(gains):.2f}x")
    few, many = (bench.rlhost(testbed(10, runs, 10).manifest) for runs in (10**5, 10**6))
    growth = (many.megabytes - few.megabytes) * 2**20 / 900_000
    print(f"Memory for each further run: {growth:.0f} bytes")


def grading(bench: Bench, repeats: int) -> None:
    for environment, runs, episodes in (
        ("cliff_walking", 32_768, 500),
        ("achieve31", 4096, 6000),
        ("racetrack", 4096, 15),
    ):
        study = cliff("q_learning", 4, 12, runs, episodes).manifest
        study["environment"] = {"type": environment}
        graded = min(bench.rlhost(study).seconds for _ in range(repeats))
        plain = min(bench.rlhost(study | {"grading": False}).seconds for _ in range(repeats))
        print(f"Default grading adds {graded / plain - 1:.0%} to {plain:.1f} s on {environment}")


def catalogue(bench: Bench) -> None:
    manifests = sorted((SOURCE / "manifests").glob("*/*.json"))
    seconds = bench.time([bench.build / "bin/rlhost", "run", *manifests]).seconds
    print(f"All {len(manifests)} manifests, on all cores: {seconds:.1f} s")


def peers(ours: float) -> None:
    if not all(importlib.util.find_spec(name) for name in ("numba", "gymnasium")):
        print("Numba and Gymnasium are not installed, so they are left out")
        return
    module = importlib.import_module("peers")
    for name, speed in (("Numba", module.numba_speed()), ("Gymnasium", module.gymnasium_speed())):
        print(f"{name}: {speed / 1e6:.3g} million steps a second, or 1/{ours / speed:.1f} of row 1")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--only", help="time only the cases whose name holds this text")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.build.resolve(), Path(scratch))
        os.environ["RLHOST_PLUGIN_PATH"] = str(bench.build / "benchmarks")
        print("| Work | rlhost, million steps a second | Hand-written C++ | Ratio |")
        print("| --- | --- | --- | --- |")
        cases = [case for case in CASES if (options.only or "") in case.name]
        speeds = [compare(bench, case, options.repeats) for case in cases]
        if options.only is None:
            scaling(bench, options.repeats)
            grading(bench, options.repeats)
            catalogue(bench)
            peers(speeds[0])


if __name__ == "__main__":
    main()

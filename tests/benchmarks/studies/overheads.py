"""Times what supervision and checkpoints cost, and how a study scales over MPI ranks."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# On this machine alone, over shared memory.
MPIRUN = ["mpirun", "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
MPIRUN += ["--mca", "oob_tcp_if_include", "lo"]
AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def cliff(runs: int, episodes: int, **params: object) -> Json:
    agents = [{"type": "q_learning", "params": params}]
    environment = {"type": "cliff_walking"}
    return {"environment": environment, "agents": agents, "runs": runs, "episodes": episodes}


def testbed(runs: int) -> Json:
    """Its curves make the largest blocks that a study has, learned tables aside."""
    agents = [{"type": "epsilon_greedy"}]
    environment = {"type": "gaussian_bandit"}
    return {"environment": environment, "agents": agents, "runs": runs, "steps": 10_000}


def uneven(runs: int) -> Json:
    """The last runs take a hundred times as long as the first."""
    return cliff(runs, 0) | {"episodes": {"sweep": [300, 3000, 30_000]}}


@dataclass
class Bench:
    build: Path
    scratch: Path
    repeats: int

    def time(self, manifest: Json, command: list[str | Path]) -> float:
        (self.scratch / "m.json").write_text(json.dumps(manifest))
        begin = time.perf_counter()
        subprocess.run(
            command, cwd=self.scratch, env=os.environ | AS_ROOT, check=True, capture_output=True
        )
        return time.perf_counter() - begin

    def rlhost(self, manifest: Json, threads: int = 1, ranks: int = 0) -> float:
        launcher = [*MPIRUN, "-n", str(ranks)] if ranks else []
        shutil.rmtree(self.scratch / "out", ignore_errors=True)
        options = ["--out", "out", "--threads", str(threads)]
        return self.time(
            manifest, [*launcher, self.build / "bin/rlhost", "run", "m.json", *options]
        )

    def unguarded(self, manifest: Json, threads: int) -> float:
        program = self.build / "benchmarks/unguarded"
        return self.time(manifest, [program, "m.json", "plain", str(threads)])

    def ratio(self, first: Callable[[], float], second: Callable[[], float]) -> tuple[float, float]:
        """The medians of first's time, and of its ratio to second's."""
        pairs = [(first(), second()) for _ in range(self.repeats)]
        return statistics.median(a for a, _ in pairs), statistics.median(a / b for a, b in pairs)

    def safety(self, name: str, manifest: Json, threads: int) -> None:
        seconds, ratio = self.ratio(
            lambda: self.rlhost(manifest, threads), lambda: self.unguarded(manifest, threads)
        )
        print(f"| {name} | {threads} | {seconds:.1f} | {ratio - 1:+.1%} |", flush=True)

    def ranks(self, name: str, manifest: Json) -> None:
        seconds, ratio = self.ratio(
            lambda: self.rlhost(manifest, ranks=1), lambda: self.rlhost(manifest, ranks=2)
        )
        timing = json.loads((self.scratch / "out/timing.json").read_text())
        blocks = timing["blocks_of_other_ranks"][0]
        block = timing["run_seconds"] / blocks
        cost = timing["coordinator_seconds"] / blocks
        cells = f"{seconds:.1f} | {ratio:.2f}x | {1e3 * block:.0f} | {1e3 * cost:.2f}"
        print(f"| {name} | {cells} | {block / cost:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[3] / "build")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.build.resolve(), Path(scratch), options.repeats)
        tiny = statistics.median(bench.rlhost(cliff(2, 10), 2) for _ in range(41))
        print(f"A tiny manifest: {1000 * tiny:.0f} ms\n")
        print("| Study | Threads | Seconds | Cost of supervision and checkpoints |")
        print("| --- | --- | --- | --- |")
        bench.safety("Q-learning on the cliff", cliff(65_536, 1000), 1)
        bench.safety("The testbed", testbed(200_000), 2)
        sweep = {"sweep": [0.05 + i / 200 for i in range(100)]}
        bench.safety("A sweep of 100 step sizes", cliff(1024, 1000, step_size=sweep), 2)
        print(
            "\n| Study | One rank, s | Two against one | A block, ms | Its cost, ms | Threads fed |"
        )
        print("| --- | --- | --- | --- | --- | --- |")
        bench.ranks("Q-learning on the cliff", cliff(131_072, 1000))
        bench.ranks("The testbed", testbed(200_000))
        bench.ranks("Uneven sweep points", uneven(4096))


if __name__ == "__main__":
    main()

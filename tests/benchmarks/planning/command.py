"""Runs `rlhost solve`, and measures its whole process."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[3] / "build"


@dataclass
class Solve:
    answer: dict[str, Any]
    seconds: float
    peak_bytes: int


def solve(target: str, params: dict[str, Any], *options: str) -> Solve:
    """Raises an error unless the solve converges."""
    command = [str(BUILD / "bin/rlhost"), "solve", target, *options, "--json"]
    command += [f"--plugin={BUILD / 'benchmarks/planning_families'}"]
    command += [f"--set={name}={json.dumps(value)}" for name, value in params.items()]
    begin = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - begin
    if status != 0:
        raise RuntimeError(f"rlhost solve {target} {' '.join(options)} failed: {output.decode()}")
    return Solve(json.loads(output), seconds, 1024 * usage.ru_maxrss)

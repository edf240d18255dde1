"""Runs a program in a scratch folder, and measures its time and memory."""

import json
import os
import shutil
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SOURCE = Path(__file__).resolve().parents[3]


@dataclass
class Timing:
    seconds: float
    megabytes: float
    printed: str

    @property
    def output(self) -> Json:
        return dict(json.loads(self.printed))

    @property
    def steps(self) -> int:
        return sum(result["steps"] for result in self.output["results"])


@dataclass
class Bench:
    build: Path
    scratch: Path

    def time(
        self, command: Sequence[str | float | Path], variables: Mapping[str, str] | None = None
    ) -> Timing:
        # A child of Python would inherit its peak memory, so GNU time stands between them.
        measured = ["time", "--format=%M", "--output=peak", *map(str, command)]
        environment = {**os.environ, **(variables or {})}
        begin = time.perf_counter()
        done = subprocess.run(
            measured, cwd=self.scratch, env=environment, capture_output=True, text=True
        )
        seconds = time.perf_counter() - begin
        if done.returncode != 0:
            raise SystemExit(f"{command} failed: {done.stderr}")
        return Timing(seconds, int((self.scratch / "peak").read_text()) / 1024, done.stdout)

    def rlhost(self, manifest: Json, threads: int = 1, simd: str = "") -> Timing:
        """Runs a study into the folder `out`."""
        shutil.rmtree(self.scratch / "out", ignore_errors=True)
        (self.scratch / "manifest.json").write_text(json.dumps(manifest))
        options = ["--json", "--out", "out", "--threads", str(threads)]
        program = self.build / "bin/rlhost"
        return self.time([program, "run", "manifest.json", *options], {"RLHOST_SIMD": simd})

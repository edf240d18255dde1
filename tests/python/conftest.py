import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import rlhost

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def source_directory():
    return SOURCE_DIRECTORY


@pytest.fixture
def get_plugin_path():
    """Returns a function that maps a test plugin's name to the path of its library."""
    return lambda name: SOURCE_DIRECTORY / "build/test_plugins" / f"{name}.so"


@pytest.fixture
def forest():
    """pymdptoolbox's example: wait or cut, in a forest of three ages with fire probability 0.1."""
    wait = [[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]]
    cut = [[1, 0, 0]] * 3
    return np.array([wait, cut]), np.array([[0, 0], [0, 1], [4, 2]])


@pytest.fixture
def run_python():
    """Returns a function that runs a script in a Python subprocess and returns its output."""

    def run(script, **variables):
        process = subprocess.run(
            [sys.executable, "-c", textwrap.dedent(script)],
            env=os.environ | {"PYTHONPATH": str(Path(rlhost.__file__).parents[1])} | variables,
            # A job in the background inherits an ignored SIGINT.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert process.returncode == 0, process.stderr
        return process.stdout

    return run

"""Runs reinforcement-learning experiments and solves Markov decision processes.

If Gymnasium is installed, importing this also registers each environment as `rlhost/NAME-v0`.
"""

from importlib.util import find_spec

from rlhost.errors import Error, InputError, NotSolved, StudyWarning
from rlhost.lib import _native
from rlhost.model import Model
from rlhost.planning import Matrices, matrices, solve
from rlhost.problem import environments, set_threads
from rlhost.results import Results, Snapshot, Tables, load
from rlhost.solution import Solution
from rlhost.study import run

__version__ = _native.version
__all__ = [
    "Error",
    "InputError",
    "Matrices",
    "Model",
    "NotSolved",
    "Results",
    "Snapshot",
    "Solution",
    "StudyWarning",
    "Tables",
    "environments",
    "load",
    "matrices",
    "run",
    "set_threads",
    "solve",
]

if find_spec("gymnasium") is not None:
    from rlhost import gym

    gym.register()

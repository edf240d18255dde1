"""Solves a model in this process, or exports it as matrices."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlhost.errors import InputError, NotSolved
from rlhost.model import Layout, Model
from rlhost.problem import FilePath, Problem, resolve_environment
from rlhost.solution import Solution


def solve(
    problem: "Problem | Any",
    rewards: Any = None,
    *,
    layout: Layout | None = None,
    s_indices: ArrayLike | None = None,
    a_indices: ArrayLike | None = None,
    params: Mapping[str, Any] | None = None,
    discount: float | None = None,
    horizon: int | None = None,
    average: bool = False,
    policy: FilePath | Mapping[str, Any] | ArrayLike | None = None,
    agent: str = "auto",
    agent_params: Mapping[str, Any] | None = None,
    seed: int = 0,
    plugins: Iterable[FilePath] = (),
) -> Solution:
    """Solves a problem exactly, or evaluates a policy on it.

    The problem is an environment's name with its `params`, a model's file, a Model, or a Gymnasium
    environment that has a `P` table. With `rewards` and a `layout` it is a Model's transitions.

    The criterion is the environment's own unless `discount`, `horizon` or `average` is given,
    which replaces it entirely. A step limit is not part of the criterion.

    `policy` is any policy that a manifest accepts, or an array with an action or a row of action
    probabilities for each state. Raises NotSolved if the planner `agent` does not converge, or if
    the start value is not finite.
    """
    if not (rewards is None and layout is None and s_indices is None and a_indices is None):
        if rewards is None:
            raise InputError("rlhost.solve: arrays need `rewards`")
        if layout is None:
            raise InputError('rlhost.solve: arrays need a `layout`, "pymdptoolbox" or "quantecon"')
        problem = Model(problem, rewards, layout=layout, s_indices=s_indices, a_indices=a_indices)
    settings = dict(agent_params or {})
    if isinstance(policy, str | Mapping) or hasattr(policy, "__fspath__"):
        settings["policy"], policy = policy, None
    manifest: dict[str, Any] = {"agents": [{"type": agent, "params": settings}], "seed": seed}
    if average:
        manifest |= {"average": True, "horizon": None}
    if discount is not None or horizon is not None:
        manifest |= {"discount": 1 if discount is None else discount, "horizon": horizon}
    loaded = resolve_environment(problem, params, plugins).load_problem("rlhost.solve", **manifest)
    description = loaded.describe()
    shape = description["states"], len(description["actions"])
    result = loaded.solve(None if policy is None else _to_probabilities(np.asarray(policy), *shape))
    solution = Solution(description, result)
    if result["failure"]:
        error = NotSolved(result["failure"])
        error.solution = solution
        raise error
    return solution


def _to_probabilities(policy: NDArray[Any], states: int, actions: int) -> NDArray[Any]:
    if policy.shape == (states,) and policy.dtype.kind in "iu":
        return policy[:, None] == np.arange(actions)
    if policy.shape != (states, actions):
        raise InputError(
            f"rlhost.solve: policy: expected {states} integers, or probabilities of shape "
            f"{states, actions}, not {policy.dtype} of shape {policy.shape}"
        )
    if not np.all((policy >= 0) & (policy <= 1)):
        raise InputError("rlhost.solve: policy: every probability must be from 0 to 1")
    return policy


class Matrices(NamedTuple):
    """A model in QuantEcon's layout of state-action pairs, over the reachable states.

    A terminal state has a zero-reward self-loop under action 0. If an episode can terminate
    without entering a terminal state, an absorbing state is appended.
    """

    transitions: Any
    """[pair, state] as a SciPy CSR array."""
    rewards: NDArray[np.float64]
    s_indices: NDArray[np.int64]
    a_indices: NDArray[np.int64]
    observations: NDArray[np.int64]
    """[state] The environment's observation; -1 for the appended state."""
    start: NDArray[np.float64]
    """[state] The start distribution."""
    start_reward: float
    """The contribution to the start value of episodes that terminate at their reset."""


def matrices(
    problem: Problem,
    *,
    params: Mapping[str, Any] | None = None,
    seed: int = 0,
    plugins: Iterable[FilePath] = (),
) -> Matrices:
    """Exports the model of any problem that `solve` accepts. Requires SciPy."""
    from scipy import sparse

    environment = resolve_environment(problem, params, plugins)
    model = environment.load_problem("rlhost.matrices", seed=seed).export_model()
    observations, counts = model["states"], np.diff(model["first_pair"])
    if model["next"].max() == len(counts) or model["start"][-1] > 0:
        observations, counts = np.append(observations, -1), np.append(counts, 0)
    terminal_states = np.flatnonzero(counts == 0)
    pair = np.append(model["first_pair"], model["first_pair"][-1])[terminal_states]
    outcome = model["first_outcome"][pair]
    lengths = np.insert(np.diff(model["first_outcome"]), pair, 1)
    rows = (
        np.insert(model["probability"], outcome, 1),
        np.insert(model["next"], outcome, terminal_states),
        np.append(0, lengths.cumsum()).astype(sparse.get_index_dtype(maxval=lengths.sum())),
    )
    return Matrices(
        transitions=sparse.csr_array(rows, shape=(len(lengths), len(counts))),
        rewards=np.insert(model["reward"], pair, 0),
        s_indices=np.arange(len(counts)).repeat(np.maximum(counts, 1)),
        a_indices=np.insert(model["pair_action"], pair, 0).astype(np.int64),
        observations=observations,
        start=model["start"][: len(counts)],
        start_reward=model["start_reward"],
    )

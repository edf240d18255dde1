"""Converts other toolkits' layouts to the parameter `arrays` of the environment `table`.

Only shapes are validated here. The plugin validates the values when the model is first used.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlhost.errors import InputError
from rlhost.lib import _native

if TYPE_CHECKING:
    import gymnasium

Layout: TypeAlias = Literal["pymdptoolbox", "quantecon"]
Arrays: TypeAlias = dict[str, NDArray[Any]]

_NATIVE_DTYPES = frozenset(np.dtype(code) for code in ("<f8", "<f4", "<i8", "<i4", "?"))


class Model:
    """A finite MDP with S states and A actions, both indexed from 0. It may alias its input arrays.

    With the layout "pymdptoolbox", `transitions` is (A, S, S) or a sequence of A matrices, and
    `rewards` is (S,), (S, A), or laid out like `transitions`.

    With the layout "quantecon", they are (S, A, S) and (S, A); or, for L pairs whose states and
    actions are in `s_indices` and `a_indices`, (L, S) and (L,).

    Any matrix may be a SciPy sparse matrix. A reward of minus infinity makes an action
    illegal. `start` is a state, by default the first, or a distribution over states. `terminal`
    is a list of the terminal states, or a boolean mask of them.
    """

    states: int
    arrays: Arrays
    start: int | None = None
    step_limit: int | None = None
    """The default for a manifest that has no `step_limit`."""

    def __init__(
        self,
        transitions: Any,
        rewards: Any,
        *,
        layout: Layout,
        s_indices: ArrayLike | None = None,
        a_indices: ArrayLike | None = None,
        start: int | ArrayLike | None = None,
        terminal: ArrayLike | None = None,
    ) -> None:
        has_indices = s_indices is not None or a_indices is not None
        if layout == "quantecon" and has_indices:
            self.states, self.arrays = _convert_pairs(transitions, rewards, s_indices, a_indices)
        elif layout == "quantecon":
            self.states, self.arrays = _convert_product(transitions, rewards)
        elif layout != "pymdptoolbox":
            raise InputError(f"layout: expected 'pymdptoolbox' or 'quantecon', not {layout!r}")
        elif has_indices:
            raise InputError("s_indices and a_indices require the layout 'quantecon'")
        else:
            self.states, self.arrays = _convert_per_action(transitions, rewards)
        if start is not None:
            distribution = _to_array(start, "start")
            if distribution.ndim == 0:
                self.start = distribution.item()
            else:
                self.arrays["start"] = _require_shape(distribution, "start", (self.states,))
        if terminal is not None:
            indices = _to_array(terminal, "terminal")
            if indices.dtype == bool:
                indices = np.flatnonzero(_require_shape(indices, "terminal", (self.states,)))
            self.arrays["terminal"] = indices

    @classmethod
    def from_gymnasium(cls, env: "gymnasium.Env[Any, Any]") -> "Model":
        """Converts `env.unwrapped.P` and its `initial_state_distrib`, with its step limit."""
        table = getattr(env.unwrapped, "P", None)
        if table is None:
            raise InputError(f"{env.unwrapped} has no table `P` of its transitions")
        pairs = [(s, a, row) for s, rows in _get_items(table) for a, row in _get_items(rows)]
        outcomes = _to_array([outcome for _, _, row in pairs for outcome in row], "P")
        if outcomes.shape[1:] != (4,):
            raise InputError("P: an outcome is (probability, next state, reward, terminated)")
        model = cls.__new__(cls)
        model.states = int(getattr(env.unwrapped.observation_space, "n", len(table)))
        model.arrays = {
            "state": _to_array([s for s, _, _ in pairs], "P"),
            "action": _to_array([a for _, a, _ in pairs], "P"),
            "first_outcome": np.cumsum([0] + [len(row) for _, _, row in pairs]),
            "probability": outcomes[:, 0],
            "next_state": outcomes[:, 1],
            "outcome_reward": outcomes[:, 2],
            "terminated": outcomes[:, 3],
        }
        # A state without actions is terminal.
        model.arrays["terminal"] = np.setdiff1d(np.arange(model.states), model.arrays["state"])
        for name in ("initial_state_distrib", "isd"):
            if hasattr(env.unwrapped, name):
                model.arrays["start"] = _to_array(getattr(env.unwrapped, name), name)
        model.step_limit = env.spec.max_episode_steps if env.spec is not None else None
        return model

    def __repr__(self) -> str:
        return f"<rlhost.Model of {self.states} states>"


def _get_items(container: Any) -> Any:
    return container.items() if hasattr(container, "items") else enumerate(container)


def _is_sparse(matrix: Any) -> bool:
    return hasattr(matrix, "tocsr")


def _to_array(value: Any, name: str) -> NDArray[Any]:
    if hasattr(value, "filled") and value.mask.any():
        raise InputError(f"{name}: has masked entries; an illegal action has the reward -inf")
    try:
        array = np.asarray(value.toarray() if _is_sparse(value) else value)
        if array.dtype in _NATIVE_DTYPES:
            return array
        return array.astype(np.float64, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: expected an array of real numbers: {error}") from None


def _require_shape(array: Any, name: str, *shapes: tuple[int, ...]) -> Any:
    if array.shape not in shapes:
        expected = " or ".join(map(str, shapes))
        raise InputError(f"{name}: expected the shape {expected}, not {array.shape}")
    return array


def _to_matrix(value: Any, name: str) -> Any:
    return value.tocsr() if _is_sparse(value) else _to_array(value, name)


def _get_transition_arrays(matrix: Any) -> Arrays:
    if not _is_sparse(matrix):
        return {"probability": matrix}
    return {
        "probability": _to_array(matrix.data, "transitions"),
        "next_state": matrix.indices,
        "first_outcome": matrix.indptr,
    }


def _convert_pairs(transitions: Any, rewards: Any, states: Any, actions: Any) -> tuple[int, Arrays]:
    if states is None or actions is None:
        raise InputError("give both s_indices and a_indices")
    matrix = _to_matrix(transitions, "transitions")
    if matrix.ndim != 2:
        raise InputError(f"transitions: expected the shape (pairs, states), not {matrix.shape}")
    pairs = matrix.shape[:1]
    return matrix.shape[1], _get_transition_arrays(matrix) | {
        "reward": _require_shape(_to_array(rewards, "rewards"), "rewards", pairs),
        "state": _require_shape(_to_array(states, "s_indices"), "s_indices", pairs),
        "action": _require_shape(_to_array(actions, "a_indices"), "a_indices", pairs),
    }


def _convert_product(transitions: Any, rewards: Any) -> tuple[int, Arrays]:
    if _is_sparse(transitions) and transitions.ndim == 2:
        raise InputError("transitions: a sparse matrix needs s_indices and a_indices")
    array = _to_array(transitions, "transitions")
    shape = array.shape
    if len(shape) != 3 or shape[0] != shape[2]:
        raise InputError(f"transitions: expected the shape (states, actions, states), not {shape}")
    reward = _require_shape(_to_array(rewards, "rewards"), "rewards", shape[:2])
    return shape[0], {"probability": array, "reward": reward}


def _is_list_of_matrices(value: Any) -> bool:
    is_sequence = isinstance(value, Sequence) or getattr(value, "dtype", None) == np.dtype(object)
    return is_sequence and any(getattr(item, "ndim", 0) == 2 for item in value)


def _to_square_matrices(value: Any, name: str) -> Any:
    """Returns one square matrix per action: a list if any is sparse, and otherwise an array."""
    if _is_list_of_matrices(value):
        value = [_to_matrix(matrix, name) for matrix in value]
        for action, matrix in enumerate(value):
            _require_shape(matrix, f"{name}[{action}]", value[0].shape[:1] * 2)
        if any(map(_is_sparse, value)):
            from scipy import sparse

            return [matrix if _is_sparse(matrix) else sparse.csr_array(matrix) for matrix in value]
    array = _to_array(value, name) if getattr(value, "ndim", 3) == 3 else value
    if array.ndim != 3 or array.shape[1] != array.shape[2] or array.size == 0:
        raise InputError(f"{name}: expected the shape (actions, states, states), not {array.shape}")
    return array


def _interleave_rows(matrices: list[Any], entries: list[Any]) -> tuple[Any, Any, Any]:
    """Orders the rows of sparse matrices by state, with `entries` as their data."""
    states = matrices[0].shape[0]
    parts = []
    for matrix, data in zip(matrices, entries, strict=True):
        columns = matrix.indices
        # Clipping keeps an out-of-range column out of range after the conversion to 32 bits.
        columns = columns if columns.dtype == np.int32 else columns.clip(-1, states)
        parts.append((data, columns, matrix.indptr))
    return _native.interleave(parts, states)


def _convert_per_action(transitions: Any, rewards: Any) -> tuple[int, Arrays]:
    matrices = _to_square_matrices(transitions, "transitions")
    actions, states = len(matrices), matrices[0].shape[0]
    is_sparse = isinstance(matrices, list)
    if is_sparse:
        rows = _interleave_rows(matrices, [_to_array(m.data, "transitions") for m in matrices])
        arrays = dict(zip(("probability", "next_state", "first_outcome"), rows, strict=True))
    else:
        arrays = {
            "probability": matrices,
            "state": np.tile(np.arange(states), actions),
            "action": np.repeat(np.arange(actions), states),
        }
    if not _is_list_of_matrices(rewards):
        rewards = _to_array(rewards, "rewards")
        _require_shape(rewards, "rewards", (states,), (states, actions), (actions, states, states))
        if rewards.ndim < 3:
            table = np.broadcast_to(rewards.reshape(states, -1), (states, actions))
            arrays["reward"] = (table if is_sparse else table.T).ravel()
            return states, arrays
    reward_matrices = _to_square_matrices(rewards, "rewards")
    if (len(reward_matrices), reward_matrices[0].shape[0]) != (actions, states):
        raise InputError(
            f"rewards: expected {actions} matrices of {states} states, "
            f"not {len(reward_matrices)} of {reward_matrices[0].shape[0]}"
        )
    if is_sparse:
        entries = [_gather_entries(*pair) for pair in zip(matrices, reward_matrices, strict=True)]
        arrays["outcome_reward"] = _interleave_rows(matrices, entries)[0]
    elif isinstance(reward_matrices, list):
        arrays["outcome_reward"] = np.stack([_to_array(m, "rewards") for m in reward_matrices])
    else:
        arrays["outcome_reward"] = reward_matrices
    return states, arrays


def _gather_entries(pattern: Any, matrix: Any) -> NDArray[Any]:
    rows = np.arange(pattern.shape[0]).repeat(np.diff(pattern.indptr))
    return _to_array(matrix[rows, pattern.indices[: len(rows)]], "rewards").ravel()

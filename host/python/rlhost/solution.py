"""The result of a planner."""

import json
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rlhost.records import Records, tabulate_states, to_floats, to_objects

if TYPE_CHECKING:
    from rlhost.lib._native import Description, SolveResult


class Solution:
    """A solved problem. Its arrays are indexed by the environment's observation and action.

    A state that the model omits, because no episode continues from it, has the value NaN and the
    action -1. Under the average criterion the values are biases.
    """

    def __init__(self, description: "Description", result: "SolveResult") -> None:
        self._description = description
        self._result = result

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The output of `rlhost solve --json`."""
        summary: dict[str, Any] = json.loads(self._result["summary"])
        return summary | {"solve_seconds": self._result["seconds"]}

    @property
    def start_value(self) -> float | None:
        """The value over the start distribution; None under the average criterion."""
        return self._get_number("start_value")

    @property
    def gain(self) -> float | None:
        """The reward per step from the start; None except under the average criterion."""
        return self._get_number("gain")

    @property
    def error_bound(self) -> float:
        """A bound on the absolute error of every finite value, or of the gain."""
        return float(to_floats([self.summary["error_bound"]])[0])

    @property
    def actions(self) -> list[str]:
        """The actions' names."""
        return self._description["actions"]

    @cached_property
    def values(self) -> NDArray[np.float64]:
        """[state] The state values; with a horizon, those of the first step."""
        return self._index_by_observation(self._split_stages(self._result["values"])[0], np.nan)

    @cached_property
    def policy(self) -> NDArray[np.int32]:
        """[state] The best action, or the greedy one after an evaluation; -1 if terminal."""
        return self._index_by_observation(self._split_stages(self._result["actions"])[0], -1)

    @cached_property
    def stage_values(self) -> NDArray[np.float64]:
        """[time, state] The values at each step of a horizon; a single row without a horizon."""
        return self._index_by_observation(self._split_stages(self._result["values"]), np.nan)

    @cached_property
    def stage_policy(self) -> NDArray[np.int32]:
        """[time, state] The policy at each step of a horizon."""
        return self._index_by_observation(self._split_stages(self._result["actions"]), -1)

    @cached_property
    def action_values(self) -> NDArray[np.float64]:
        """[state, action] Minus infinity for an illegal action."""
        return self._index_by_action(self._result["action_values"], -np.inf)

    @cached_property
    def best_actions(self) -> NDArray[np.bool_]:
        """[state, action] Whether the action is tied for the best, within the error bound."""
        return self._index_by_action(self._result["tied"].view(bool), False)

    @cached_property
    def table(self) -> Records:
        """A row for each state of the model, with its factors, value and action's name."""
        result = self._result
        columns: dict[str, NDArray[Any]] = {
            "value": self._split_stages(result["values"])[0],
            "action": to_objects([*self.actions, None])[self._split_stages(result["actions"])[0]],
        }
        if result["gains"].size > 0:
            columns["gain"] = result["gains"]
        columns |= result["columns"]
        return tabulate_states(self._description["factors"], result["states"], columns)

    def __repr__(self) -> str:
        name = "gain" if "gain" in self.summary else "start_value"
        return (
            f"<rlhost.Solution of {self.summary['states']} states: {name} "
            f"{self._get_number(name):.7g} ± {self.error_bound:.2g}, by {self.summary['method']}>"
        )

    def _get_number(self, key: str) -> float | None:
        return float(to_floats([self.summary[key]])[0]) if key in self.summary else None

    def _split_stages(self, values: NDArray[Any]) -> NDArray[Any]:
        return values.reshape(-1, len(self._result["states"]))

    def _index_by_observation(self, values: NDArray[Any], fill_value: float) -> NDArray[Any]:
        count = self._description["states"]
        if values.shape[-1] == count:
            return values
        expanded = np.full((*values.shape[:-1], count), fill_value, values.dtype)
        expanded[..., self._result["states"]] = values
        return expanded

    def _index_by_action(self, values: NDArray[Any], fill_value: float) -> NDArray[Any]:
        result = self._result
        table = np.full((self._description["states"], len(self.actions)), fill_value, values.dtype)
        pair_states = result["states"].repeat(np.diff(result["first_pair"]))
        table[pair_states, result["pair_action"]] = values
        return table

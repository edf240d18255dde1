from collections.abc import Sequence
from typing import Any, Literal, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import ArrayLike, NDArray

version: str

@type_check_only
class Factor(TypedDict):
    name: str
    first: int
    count: int
    labels: list[str]

@type_check_only
class Description(TypedDict):
    states: int
    factors: list[Factor]
    actions: list[str]
    vector: list[tuple[str, float, float]]
    real_action: list[tuple[str, float, float]]
    step_limit: int

@type_check_only
class Pairs(TypedDict):
    states: NDArray[np.int64]
    first_pair: NDArray[np.int64]
    pair_action: NDArray[np.int32]

@type_check_only
class SolveResult(Pairs):
    failure: str
    summary: str
    seconds: float
    values: NDArray[np.float64]
    actions: NDArray[np.int32]
    action_values: NDArray[np.float64]
    tied: NDArray[np.uint8]
    gains: NDArray[np.float64]
    columns: dict[str, NDArray[np.float64]]

@type_check_only
class ModelArrays(Pairs):
    start: NDArray[np.float64]
    start_reward: float
    reward: NDArray[np.float64]
    first_outcome: NDArray[np.int64]
    next: NDArray[np.int32]
    probability: NDArray[np.float64]

def set_threads(count: int, /) -> None: ...
def interleave(
    matrices: Sequence[tuple[ArrayLike, ArrayLike, ArrayLike]], row_count: int, /
) -> tuple[NDArray[np.float64], NDArray[np.int32], NDArray[np.int64]]: ...

@final
class Catalogue:
    def __init__(self, libraries: Sequence[str], skipped: dict[str, str], /) -> None: ...
    def get_environment_names(self) -> list[str]: ...

@final
class Problem:
    def __init__(
        self, catalogue: Catalogue, name: str, manifest: str, arrays: dict[str, NDArray[Any]], /
    ) -> None: ...
    def describe(self) -> Description: ...
    def solve(self, policy: ArrayLike | None, /) -> SolveResult: ...
    def export_model(self) -> ModelArrays: ...

@final
class GymBinding:
    def __init__(
        self,
        problem: Problem,
        observation: Literal["state", "float32", "float64"],
        count: int | None,
        reject_illegal: bool,
        autoreset: bool,
        /,
    ) -> None: ...
    def is_seeded(self) -> bool: ...
    def get_terminal_at_reset_state(self) -> int: ...
    def seed(self, seeds: ArrayLike, /) -> None: ...
    def reset(self, mask: ArrayLike | None, /) -> tuple[Any, dict[str, Any]]: ...
    def start_from(self, state: int, /) -> tuple[Any, dict[str, Any]]: ...
    def step(self, actions: Any, /) -> tuple[Any, Any, Any, Any, dict[str, Any]]: ...
    def action_masks(self) -> NDArray[np.int8]: ...
    def render(self, instance: int, /) -> str: ...
    def copy(self, seeds: ArrayLike, /) -> GymBinding: ...

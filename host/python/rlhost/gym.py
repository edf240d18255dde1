"""Exposes every environment through Gymnasium's `Env` and `VectorEnv` interfaces."""

import copy
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import ENV_ID_RE, EnvSpec
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import DTypeLike, NDArray

from rlhost.errors import Error, InputError
from rlhost.lib import _native
from rlhost.problem import FilePath, Problem, environments, resolve_environment, to_absolute_paths
from rlhost.records import tabulate_states

_SEED_COUNT = 2**64


def register(plugins: Iterable[FilePath] = ()) -> list[str]:
    """Registers every unregistered environment, including those in `plugins`. Returns new ids."""
    paths = to_absolute_paths(plugins)
    added_ids = []
    for name in environments(paths):
        key = f"rlhost/{name}-v0"
        # A name that is not a valid Gymnasium id is available only through `Env(name)`.
        if key in gymnasium.registry or not ENV_ID_RE.fullmatch(key):
            continue
        arguments = {"problem": name, "plugins": paths, "step_limit": "spec"}
        spec = _LazySpec(key, "rlhost.gym:Env", kwargs=arguments)
        spec.vector_entry_point = "rlhost.gym:VectorEnv"
        del spec.max_episode_steps
        gymnasium.registry[key] = spec
        added_ids.append(key)
    return added_ids


class _LazySpec(EnvSpec):
    """Computes its step limit on first access, so that an import configures no plugin."""

    @cached_property
    def max_episode_steps(self) -> int | None:  # type: ignore[override]
        return _get_default_limit(self.name, self.kwargs.get("plugins", ()))


def _get_default_limit(name: str, plugins: Iterable[FilePath]) -> int | None:
    try:
        problem = resolve_environment(name, None, plugins).load_problem(name)
        return problem.describe()["step_limit"] or None
    except Error:
        return None  # It requires parameters, or has an error that `make` will report.


class _EnvBase:
    """The implementation that Env and VectorEnv share."""

    render_mode: str | None
    np_random: Any

    def _initialize(
        self,
        count: int | None,
        autoreset: bool,
        problem: Problem,
        /,
        *,
        params: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
        horizon: int | None = None,
        step_limit: int | Literal["own", "spec"] | None = "own",
        observe: Literal["state", "vector"] | None = None,
        dtype: DTypeLike = np.float32,
        illegal_actions: Literal["substitute", "raise"] = "substitute",
        plugins: Iterable[FilePath] = (),
        **parameters: Any,
    ) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
        """Returns the spaces of one instance's observations and actions."""
        _validate_choice("render_mode", render_mode, None, "ansi", "human")
        _validate_choice("illegal_actions", illegal_actions, "substitute", "raise")
        dtype_name: Any = _validate_choice("dtype", np.dtype(dtype).name, "float32", "float64")
        environment = resolve_environment(problem, {**parameters, **(params or {})}, plugins)
        keys = dict(environment.defaults)
        keys |= {} if horizon is None else {"horizon": horizon}
        if step_limit not in ("own", "spec"):
            keys["step_limit"] = step_limit
        elif step_limit == "spec" and _get_default_limit(environment.type, environment.plugins):
            # Gymnasium's TimeLimit wrapper applies the limit, so that the user can increase it.
            keys["step_limit"] = None
        self.rlhost_environment = replace(environment, defaults=keys)
        self.render_mode = render_mode
        self._observe, self._dtype_name = observe, dtype_name
        self._settings = count, illegal_actions == "raise", autoreset
        self._create_binding()

        description = self._description
        self.action_names = description["actions"]
        if self._observe == "state":
            states = description["states"] + (self._binding.get_terminal_at_reset_state() >= 0)
            observations: spaces.Space[Any] = spaces.Discrete(states)
        else:
            observations = _make_box(description["vector"], dtype_name)
        if not self.action_names:
            return observations, _make_box(description["real_action"], dtype_name)
        return observations, spaces.Discrete(len(self.action_names))

    def _create_binding(self) -> None:
        problem = self.rlhost_environment.load_problem(f"rlhost/{self.rlhost_environment.type}-v0")
        description = self._description = problem.describe()
        kinds = ["vector"] * bool(description["vector"]) + ["state"] * (description["states"] > 0)
        self._observe = _validate_choice("observe", self._observe or kinds[0], *kinds)
        observation_type: Any = "state" if self._observe == "state" else self._dtype_name
        self._binding = _native.GymBinding(problem, observation_type, *self._settings)
        self._seed_generator = None

    def _draw_seeds(self) -> NDArray[np.uint64]:
        return self.np_random.integers(_SEED_COUNT, size=self._settings[0] or 1, dtype=np.uint64)

    def _seed(self, seeds: Sequence[int] | None) -> None:
        """If `seeds` is None, the current runs continue unless `np_random` was replaced."""
        if seeds is not None:
            self._binding.seed(np.array([seed % _SEED_COUNT for seed in seeds], np.uint64))
        elif self._seed_generator is not self.np_random or not self._binding.is_seeded():
            self._binding.seed(self._draw_seeds())
        self._seed_generator = self.np_random

    def action_masks(self) -> NDArray[np.bool_]:
        """Returns the mask of legal actions, which equals `info["action_mask"]`."""
        return self._binding.action_masks().view(bool)

    def factors(self, state: int) -> dict[str, Any]:
        """Decodes a state index into its named factors."""
        if not 0 <= state < self._description["states"]:
            raise InputError(f"{state} is not the index of a state")
        row = tabulate_states(self._description["factors"], np.array([state]), {})
        names = row.dtype.names or ()
        return {name: row[name].item() for name in names[1:] or names}

    def __getstate__(self) -> dict[str, Any]:
        """A plugin's state cannot be serialised, so an unpickled environment needs a reset."""
        return {key: value for key, value in vars(self).items() if key != "_binding"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._create_binding()

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        """The copy has the same state and an independent random stream."""
        clone = memo[id(self)] = object.__new__(type(self))
        memo[id(self.rlhost_environment)] = self.rlhost_environment
        seeds = self._draw_seeds()
        vars(clone).update(copy.deepcopy(self.__getstate__(), memo))
        clone._binding = self._binding.copy(seeds)
        return clone


class Env(_EnvBase, gymnasium.Env[Any, Any]):
    """One instance of any problem that `rlhost.solve` takes, or of one that has no model.

    Keyword arguments are the environment's parameters, apart from `render_mode`, `horizon`,
    `step_limit`, `observe`, `dtype`, `illegal_actions`, `plugins` and `params`. The last is a dict
    for parameters that have one of those names.
    """

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 4}

    def __init__(self, problem: Problem, **arguments: Any) -> None:
        single = self._initialize(None, False, problem, **arguments)
        self.observation_space, self.action_space = single

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """A seed starts a new run. The option `state` starts the episode in that state."""
        state = _get_option(options, "state")
        super().reset(seed=seed)
        self._seed(None if seed is None else [seed])
        result = self._binding.reset(None) if state is None else self._binding.start_from(state)
        if self.render_mode == "human":
            self.render()
        return result

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        result = self._binding.step(action)
        if self.render_mode == "human":
            self.render()
        return result

    def render(self) -> Any:
        if self.render_mode == "human":
            print(self._binding.render(0), end="\n\n")
        return self._binding.render(0) if self.render_mode == "ansi" else None


class VectorEnv(_EnvBase, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """Many instances, stepped in one call. It takes the arguments of Env."""

    metadata = {"render_modes": ["ansi"], "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        problem: Problem,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **arguments: Any,
    ) -> None:
        self.num_envs = operator.index(num_envs)
        if self.num_envs < 1:
            raise InputError(f"num_envs: must be at least 1, not {num_envs}")
        _validate_choice("render_mode", arguments.get("render_mode"), None, "ansi")
        mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": mode}
        self._resets_in_same_step = mode is AutoresetMode.SAME_STEP
        if max_episode_steps is not None and max_episode_steps != -1:
            # As for one instance, both limits apply.
            limit = arguments.get("step_limit")
            limit = limit if isinstance(limit, int) else max_episode_steps
            arguments["step_limit"] = min(limit, max_episode_steps)
        autoreset = mode is AutoresetMode.NEXT_STEP
        single = self._initialize(self.num_envs, autoreset, problem, **arguments)
        self.single_observation_space, self.single_action_space = single
        self.observation_space, self.action_space = (batch_space(s, self.num_envs) for s in single)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Instance i gets `seed + i`, or `seed[i]`. The option `reset_mask` selects instances."""
        mask = _get_option(options, "reset_mask")
        if mask is not None and seed is not None and not np.all(mask):
            raise InputError("`seed` restarts every instance, so `reset_mask` must select them all")
        if seed is None:
            self._seed(None)
        elif isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            self._seed(range(seed, int(seed) + self.num_envs))
        else:
            super().reset(seed=next((int(item) for item in seed if item is not None), None))
            random_seeds = iter(self._draw_seeds().tolist())
            self._seed([next(random_seeds, 0) if item is None else int(item) for item in seed])
        return self._binding.reset(mask)

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        result = self._binding.step(actions)
        return self._reset_ended(*result) if self._resets_in_same_step else result

    def _reset_ended(
        self, last_obs: Any, rewards: Any, terminated: Any, truncated: Any, info: dict[str, Any]
    ) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        ended = terminated | truncated
        if not ended.any():
            return last_obs, rewards, terminated, truncated, info
        observations, reset_info = self._binding.reset(ended)
        final = np.full(self.num_envs, None)
        for i in np.flatnonzero(ended):
            final[i] = last_obs[i]
        final_info = {"final_obs": final, "_final_obs": ended, "_final_info": ended}
        final_info["final_info"] = _mask_info(info, ended)
        merged_info = _mask_info(info, ~ended) | reset_info | final_info
        return observations, rewards, terminated, truncated, merged_info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(self._binding.render(i) for i in range(self.num_envs))


def _mask_info(info: dict[str, Any], mask: NDArray[np.bool_]) -> Any:
    """Restricts a vector environment's `info` to the instances that `mask` selects."""
    return {key: value & mask if key[0] == "_" else value for key, value in info.items()}


def _validate_choice(name: str, value: Any, *choices: Any) -> Any:
    if value not in choices:
        raise InputError(f"{name}: expected {' or '.join(map(repr, choices))}, not {value!r}")
    return value


def _get_option(options: dict[str, Any] | None, name: str) -> Any:
    for key in options or ():
        _validate_choice("options", key, name)
    return options.get(name) if options else None


def _make_box(intervals: list[tuple[str, float, float]], dtype_name: Any) -> spaces.Box:
    _, low, high = zip(*intervals, strict=True)
    return spaces.Box(np.array(low, dtype_name), np.array(high, dtype_name), dtype=dtype_name)

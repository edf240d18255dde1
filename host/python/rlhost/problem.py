"""Converts each form of problem argument to a manifest, and loads it in this process."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from rlhost import command
from rlhost.errors import InputError
from rlhost.lib import _native
from rlhost.model import Arrays, Model

if TYPE_CHECKING:
    import gymnasium

FilePath: TypeAlias = str | os.PathLike[str]
Problem: TypeAlias = "FilePath | Model | gymnasium.Env[Any, Any]"
"""An environment's name, a model's file, a Model, or a Gymnasium environment with a `P` table."""


def set_threads(count: int) -> None:
    """Limits the threads that solve and build models in this process; 0 means one per core."""
    if not 0 <= count <= 4096:
        raise InputError(f"threads: must be from 0 to 4096, not {count}")
    _native.set_threads(count)


def environments(plugins: Iterable[FilePath] = ()) -> list[str]:
    """Returns the names of the installed environments and of those in `plugins`."""
    return _load_catalogue(to_absolute_paths(plugins)).get_environment_names()


def to_absolute_paths(plugins: Iterable[FilePath]) -> tuple[str, ...]:
    paths = [plugins] if isinstance(plugins, str | os.PathLike) else plugins
    return tuple(os.path.abspath(library) for library in paths)


@cache
def _load_catalogue(plugins: tuple[str, ...]) -> _native.Catalogue:
    skipped = {}
    if plugins or os.environ.get("RLHOST_PLUGIN_PATH"):
        # Loading a corrupt library can crash the process, so a subprocess tries them first.
        result = command.execute("list", "--json", *(f"--plugin={path}" for path in plugins))
        if result.status != 0:
            raise result.make_exception()
        listing = json.loads(result.output)
        skipped = {entry["library"]: entry["reason"] for entry in listing["skipped"]}
    return _native.Catalogue(plugins, skipped)


def _to_json_value(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value)
    raise InputError(f"{value!r} is not JSON-serialisable, so a manifest cannot contain it")


to_json = json.JSONEncoder(default=_to_json_value).encode


@dataclass(frozen=True)
class Environment:
    """A manifest's `environment`, with the arrays, defaults and plugins that it requires."""

    type: str
    params: Mapping[str, Any] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)
    """Additional members of the parameter `arrays`."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Top-level manifest keys, which apply unless the manifest sets them."""
    plugins: tuple[str, ...] = ()

    def load_problem(self, caller: str, **keys: Any) -> _native.Problem:
        """`keys` are the manifest's other keys. Error messages begin with `caller`."""
        entry = {"type": self.type, "params": self.params}
        manifest = to_json({**self.defaults, **keys, "environment": entry})
        return _native.Problem(_load_catalogue(self.plugins), caller, manifest, self.arrays)


def to_environment(problem: Any) -> Environment:
    if isinstance(problem, Model):
        params = {"arrays": {"states": problem.states}, "start": problem.start}
        limit = {} if problem.step_limit is None else {"step_limit": problem.step_limit}
        return Environment("table", params, problem.arrays, limit)
    if hasattr(problem, "unwrapped"):
        base: Environment | None = getattr(problem.unwrapped, "rlhost_environment", None)
        if base is None:
            return to_environment(Model.from_gymnasium(problem))
        steps = getattr(problem.spec, "max_episode_steps", None)
        return replace(base, defaults={**base.defaults, "step_limit": steps}) if steps else base
    if isinstance(problem, str) and not any(character in problem for character in "./\\"):
        return Environment(problem)
    if isinstance(problem, str | os.PathLike):
        return Environment("table", {"path": problem})
    raise InputError(
        "expected an environment's name, a file, a Model or a Gymnasium environment, not "
        f"{type(problem).__name__}; arrays need `rewards` and a `layout`"
    )


def resolve_environment(
    problem: Problem, params: Mapping[str, Any] | None, plugins: Iterable[FilePath]
) -> Environment:
    base = to_environment(problem)
    all_plugins = base.plugins + to_absolute_paths(plugins) if plugins else base.plugins
    return replace(base, params={**base.params, **(params or {})}, plugins=all_plugins)

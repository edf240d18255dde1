"""Runs a manifest through the command."""

import hashlib
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rlhost import command
from rlhost.errors import InputError, StudyWarning
from rlhost.model import Model
from rlhost.problem import FilePath, to_absolute_paths, to_environment, to_json
from rlhost.results import Results, load

_ARRAY_DIRECTORY = "arrays"


def run(
    manifest: FilePath | Mapping[str, Any],
    *,
    out: FilePath | None = None,
    force: bool = False,
    resume: bool = False,
    settings: Mapping[str, Any] | None = None,
    threads: int | None = None,
    time_limit: float | None = None,
    plugins: Iterable[FilePath] = (),
) -> Results:
    """Runs the study that a manifest describes, from a file or a dict.

    In a dict, paths are relative to the working directory, and `environment` may be a Model or a
    Gymnasium environment. `settings` maps paths such as "agents[0].params.epsilon" to new values.

    The files and the report are kept only if `out` names a directory. The other arguments are the
    command's options. If only some agents fail, the results come with a StudyWarning.
    """
    if resume and out is None:
        raise InputError("rlhost.run: `resume` requires `out`, the interrupted study's directory")
    options = [f"--set={path}={to_json(value)}" for path, value in (settings or {}).items()]
    options += [f"--plugin={library}" for library in to_absolute_paths(plugins)]
    options += [] if threads is None else [f"--threads={threads}"]
    options += [] if time_limit is None else [f"--time-limit={time_limit}"]
    with tempfile.TemporaryDirectory(prefix="rlhost-") as temporary:
        directory = Path(temporary, "results") if out is None else Path(out).absolute()
        arrays = _ArrayStore(directory / _ARRAY_DIRECTORY)
        if isinstance(manifest, Mapping):
            file = Path(temporary, "manifest")
            file.write_text(to_json(_serialize_environment(manifest, arrays)), encoding="utf-8")
            options.append("--relative-to=.")
        else:
            file = Path(manifest)
            file = file.absolute() if str(file).startswith("-") else file
        if arrays.is_used and list(directory.iterdir()) == [arrays.directory]:
            force, resume = True, False
        options += ["--force"] * force + ["--resume"] * resume
        result = command.execute("run", "--json", f"--out={directory}", *options, file)
        result = replace(result, log=result.log.replace(f"{temporary}/manifest:", "rlhost.run:"))
        if result.status == command.INPUT_ERROR_STATUS:
            arrays.roll_back()
        # The summary is printed once the results are stored, whether or not some agent failed.
        if result.status != 0 and not result.output.rstrip().endswith("}"):
            raise result.make_exception()
        results = load(directory)
    for message in result.get_messages("warning") + result.get_messages("error"):
        warnings.warn(message, StudyWarning, stacklevel=2)
    return replace(results, folder=None) if out is None else results


class _ArrayStore:
    """Stores a model's arrays with the results, so that the stored manifest can be run again.

    A file name contains a hash of the contents, so it never replaces an earlier study's array.
    """

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.is_used = False
        self._added_files: list[Path] = []

    def save(self, name: str, value: Any) -> Path:
        array = np.ascontiguousarray(value)
        digest = hashlib.sha256(array.dtype.str.encode())
        digest.update(array.data)
        file = self.directory / f"{name}-{digest.hexdigest()[:16]}.npy"
        self.is_used = True
        if not file.exists():
            try:
                self.directory.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise InputError(f"cannot create {self.directory}: {error.strerror}") from None
            with (partial := file.with_suffix(".partial")).open("wb") as stream:
                np.save(stream, array)
            self._added_files.append(partial.replace(file))
        return file

    def roll_back(self) -> None:
        for file in self._added_files:
            file.unlink()
        if self._added_files and not any(self.directory.iterdir()):
            self.directory.rmdir()


def _serialize_environment(manifest: Mapping[str, Any], arrays: _ArrayStore) -> Mapping[str, Any]:
    """Replaces a Model or a Gymnasium environment in `manifest` with its JSON entry."""
    value = manifest.get("environment")
    if not isinstance(value, Model) and not hasattr(value, "unwrapped"):
        return manifest
    environment = to_environment(value)
    params = dict(environment.params)
    if environment.arrays:
        files = {name: arrays.save(name, array) for name, array in environment.arrays.items()}
        params["arrays"] = params["arrays"] | files
    entry: dict[str, Any] = {"environment": {"type": environment.type, "params": params}}
    if environment.plugins:
        entry["plugins"] = [*manifest.get("plugins", ()), *environment.plugins]
    return {**environment.defaults, **manifest, **entry}

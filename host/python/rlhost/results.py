"""Reads an output directory."""

import csv
import functools
import json
import re
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlhost.errors import InputError
from rlhost.problem import FilePath
from rlhost.records import Records, make_records, tabulate_states, to_floats, to_objects

_FORMAT_VERSION = 1
# Every other column is float64.
_CSV_DTYPES: dict[str, type] = {"label": object, "curve": object}
_CSV_DTYPES |= dict.fromkeys(("step", "episode", "run", "runs"), np.int64)
# These map the arrays of a table file to column names.
_STATE_COLUMNS = {"values": "value", "gains": "gain"}
_PAIR_COLUMNS = {"action_values": "value", "policy": "policy", "visits": "visits", "tied": "tied"}


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An agent's tables at one time, or a planner's solution."""

    kind: str
    """One of final, checkpoint, mean, exact, iterate and column."""
    run: int | None
    time: int | None
    name: str | None
    states: Records = field(repr=False)
    """A row for each state, or for each grid point of a vector observation, with its `value`."""
    pairs: Records = field(repr=False)
    """A row for each state and action, with those of `value`, `policy`, `visits` and `tied` that
    the agent has. Over a horizon the policy is that of the first step. A real action has a row for
    each coordinate, whose `policy` is its value."""


@dataclass(frozen=True, eq=False)
class Tables:
    snapshots: list[Snapshot]

    def find(self, kind: str, *, run: int | None = None, time: int | None = None) -> Snapshot:
        """Returns the first snapshot that matches. Raises LookupError if there is none."""
        for snapshot in self.snapshots:
            matches = run in (None, snapshot.run) and time in (None, snapshot.time)
            if snapshot.kind == kind and matches:
                return snapshot
        kinds = ", ".join(sorted({snapshot.kind for snapshot in self.snapshots}))
        raise LookupError(f"no snapshot has {kind=}, {run=} and {time=}; the kinds are {kinds}")

    @property
    def final(self) -> Snapshot:
        """The final tables of run 0, or a planner's solution."""
        return self.find("final")

    @property
    def mean(self) -> Snapshot:
        """The mean of the runs' final tables."""
        return self.find("mean")


class _TablesByLabel(dict[str, Tables]):
    def __missing__(self, label: str) -> Tables:
        raise KeyError(f"{label!r} has no tables; labels with tables include {list(self)[:20]}")


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A study. `summary`, `curves` and `runs` are structured arrays, with a `label` in each row."""

    summary: Records
    """A row for each agent and sweep point."""
    curves: Records
    """A row for each point of each curve."""
    runs: Records
    """A row for each run, with a column for each statistic."""
    tables: dict[str, Tables]
    """The snapshots of each job, by label."""
    failures: list[str]
    details: dict[str, Any]
    """All of summary.json: statistics, comparisons and the rest."""
    manifest: dict[str, Any]
    """The manifest with its defaults filled in."""
    folder: Path | None
    """The output directory, or None if the files were not kept."""

    def curve(self, label: str, name: str) -> Records:
        """Returns the rows of one curve, such as `return`."""
        rows = self.curves[(self.curves["label"] == label) & (self.curves["curve"] == name)]
        if len(rows) == 0:
            known = sorted(set(self.curves[["label", "curve"]].tolist()))
            raise LookupError(f"there is no curve {label, name}; the first are {known[:20]}")
        return rows

    def __repr__(self) -> str:
        return f"<rlhost.Results of {', '.join(self.summary['label'])}>"


def load(folder: FilePath) -> Results:
    """Reads the results that `rlhost.run`, or the command, stored in an output directory."""
    path = Path(folder)
    if (path / "checkpoint/files.json").exists():
        raise InputError(f"{path} contains an unfinished study; resume=True continues it")
    details = _read_versioned(path / "summary.json")
    entries = details["results"]
    labels = {entry["label"] for entry in entries}
    return Results(
        summary=_make_summary(entries),
        curves=_read_csv(path / "curves.csv", labels, "label,curve,step,runs,mean,sd,ci95"),
        runs=_read_csv(path / "runs.csv", labels, "label,run"),
        tables=_TablesByLabel(
            (e["label"], _read_tables(path / e["tables"])) for e in entries if "tables" in e
        ),
        failures=details["failures"],
        details=details,
        manifest=_read_json(path / "manifest.json"),
        folder=path,
    )


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', error)}") from None


def _read_versioned(file: Path) -> Any:
    stored = _read_json(file)
    version = stored.get("format_version") if isinstance(stored, dict) else None
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{file} is corrupt: its format_version is {json.dumps(version)}")
    if version > _FORMAT_VERSION:
        raise InputError(
            f"{file} has format version {version}, which needs a later rlhost; "
            f"this one reads up to version {_FORMAT_VERSION}"
        )
    return stored


def _make_summary(entries: list[dict[str, Any]]) -> Records:
    """Makes a row of each entry's scalar members, swept values and statistics' means."""
    rows = []
    for entry in entries:
        row = {key: value for key, value in entry.items() if not isinstance(value, dict | list)}
        row.pop("tables", None)
        for name, statistics in entry.get("statistics", {}).items():
            row.setdefault(name, statistics["mean"])
        for name, value in entry["sweep"].items():
            row[f"sweep.{name}" if name in row else name] = value
        rows.append(row)
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: _make_column(name, [row.get(name) for row in rows]) for name in names}
    return make_records(columns)


def _make_column(name: str, cells: list[Any]) -> NDArray[Any]:
    kinds = {float if cell in ("inf", "-inf") else type(cell) for cell in cells}
    if name in ("label", "agent"):
        return to_objects(cells)
    if kinds in ({int}, {bool}):
        return np.array(cells)
    return to_floats(cells) if kinds <= {int, float, type(None)} else to_objects(cells)


def _read_csv(file: Path, labels: Container[str], header_if_absent: str) -> Records:
    def unescape(cell: str) -> str:
        """Removes the apostrophe that stops a spreadsheet from evaluating the cell."""
        return cell if cell in labels else re.sub(r"^'(?=[=+\-@\t\r])", "", cell)

    lines = iter([header_if_absent])
    if file.exists():
        with file.open(encoding="utf-8", newline="") as stream:
            lines = iter(stream.readlines())
    names = [unescape(name) for name in next(csv.reader(lines))]
    kinds = [(name, _CSV_DTYPES.get(name, np.float64)) for name in names]
    readers: dict[type, Any]
    readers = {object: functools.cache(unescape), np.float64: lambda cell: cell or np.nan}
    converters: dict[int | str, Any]
    converters = {i: readers[kind] for i, (_, kind) in enumerate(kinds) if kind in readers}
    rows = list(lines)
    if not rows:
        return np.empty(0, kinds)
    dialect: dict[str, Any] = {"delimiter": ",", "quotechar": '"', "comments": None}
    return np.loadtxt(rows, kinds, converters=converters, encoding="utf-8", ndmin=1, **dialect)


def _read_tables(file: Path) -> Tables:
    stored = _read_versioned(file)
    factors = stored["environment"]["factors"]
    states = np.array(stored["states"], np.int64)
    pair_states = states.repeat(np.diff(stored["first_pair"]))
    actions = to_objects(stored["environment"]["actions"])[stored["pair_action"]]

    def read_columns(entry: dict[str, Any], names: dict[str, str], count: int) -> dict[str, Any]:
        return {name: to_floats(entry[key][:count]) for key, name in names.items() if key in entry}

    snapshots = []
    for entry in stored["snapshots"]:
        pair_columns = read_columns(entry, _PAIR_COLUMNS, len(actions))
        # There may be thousands of iterates, mostly without pair arrays, so those get no rows.
        pair_count = len(actions) if pair_columns else 0
        pair_columns = {"action": actions[:pair_count]} | pair_columns
        by_pair = tabulate_states(factors, pair_states[:pair_count], pair_columns)
        by_state = tabulate_states(
            factors, states, read_columns(entry, _STATE_COLUMNS, len(states))
        )
        run, time, name = entry.get("run"), entry.get("time"), entry.get("name")
        snapshots.append(Snapshot(entry["kind"], run, time, name, by_state, by_pair))
    return Tables(snapshots)

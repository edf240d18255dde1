"""Builds structured arrays, which `pandas.DataFrame` accepts directly."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Records: TypeAlias = NDArray[np.void]
Columns: TypeAlias = Mapping[str, NDArray[Any]]


def make_records(columns: Columns) -> Records:
    row_count = len(next(iter(columns.values())))
    table = np.empty(row_count, [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        table[name] = column
    return table


def to_objects(items: Iterable[Any]) -> NDArray[np.object_]:
    return np.fromiter(items, object)


def to_floats(items: Iterable[Any]) -> NDArray[np.float64]:
    """Converts JSON values, in which NaN is null and an infinity is a string."""
    return np.array([np.nan if item is None else float(item) for item in items])


def tabulate_states(
    factors: Sequence[Mapping[str, Any]], states: NDArray[np.int64], columns: Columns
) -> Records:
    """Prepends the state index and factors to `columns`. A conflicting factor gets a suffix."""
    index_columns: dict[str, NDArray[Any]] = {"state": states}
    factor_digits = np.unravel_index(states, [factor["count"] for factor in factors])
    for factor, digits in zip(factors, factor_digits, strict=True):
        name, labels = factor["name"], factor.get("labels")
        if name == "state" and len(factors) == 1 and not labels and factor["first"] == 0:
            continue
        if name in index_columns or name in columns:
            name += "_name" if labels else "_factor"
        if "bounds" in factor:
            low, high = factor["bounds"]
            index_columns[name] = np.linspace(low, high, factor["count"])[digits]
        else:
            index_columns[name] = to_objects(labels)[digits] if labels else digits + factor["first"]
    return make_records(index_columns | dict(columns))

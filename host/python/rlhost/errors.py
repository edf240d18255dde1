"""Exceptions and warnings. Their messages are the same as the command's."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rlhost.solution import Solution


class Error(Exception):
    """The base class of the exceptions. The command would exit with status 1."""


class InputError(Error, ValueError):
    """An input error. The command would exit with status 2."""


class NotSolved(Error):
    """The planner did not converge, or the start value is not finite."""

    solution: "Solution"
    """The planner's partial result."""


class StudyWarning(RuntimeWarning):
    """A study has results, but a job failed or the command logged a warning."""

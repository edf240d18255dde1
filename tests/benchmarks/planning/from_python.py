"""Times rlhost.solve beside QuantEcon's construction and solve, from the same SciPy matrix.

usage: from_python.py [WORD...]

Words select the models whose label contains any of them.
"""

import statistics
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from compare import DISCOUNTS, DRIVER, METHODS, MODELS, TOLERANCE, best_of_peer, warm_up
from quantecon.markov import DiscreteDP

import rlhost

FAMILIES = Path(DRIVER).with_name("planning_families")
LISTED = ", as a list"
# Only a model in which every state has every action is a list of matrices.
LABELS = [*MODELS, *(label + LISTED for label in MODELS if label.startswith(("random", "tandem")))]


@dataclass
class Case:
    """A model in QuantEcon's layout of pairs or, if `by_action` is given, in pymdptoolbox's."""

    model: rlhost.Matrices
    discount: float
    by_action: list[Any] | None

    def solve(self, method: str, **settings: Any) -> Any:
        """As the peer does it, with a DiscreteDP that is constructed anew."""
        transitions, rewards, states, actions = self.model[:4]
        if self.by_action:
            stacked = scipy.sparse.vstack(self.by_action, "csr")
            transitions = stacked[actions * stacked.shape[1] + states]
        problem = DiscreteDP(rewards, transitions, self.discount, states, actions)
        return problem.solve(method, **settings)

    def solve_with_rlhost(self) -> rlhost.Solution:
        transitions, rewards, states, actions = self.model[:4]
        if self.by_action:
            table = rewards.reshape(-1, len(self.by_action))
            return rlhost.solve(
                self.by_action, table, layout="pymdptoolbox", discount=self.discount
            )
        return rlhost.solve(
            transitions,
            rewards,
            layout="quantecon",
            s_indices=states,
            a_indices=actions,
            discount=self.discount,
        )


def best_of_ours(case: Case) -> tuple[float, rlhost.Solution]:
    """Repeats by the same rule as the peer."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.3:
        begin = time.perf_counter()
        solution = case.solve_with_rlhost()
        _ = solution.values, solution.policy
        times.append(time.perf_counter() - begin)
    return min(times), solution


def compare(label: str) -> Iterator[float]:
    kind, parameters = MODELS[label.removesuffix(LISTED)]
    model = rlhost.matrices(kind, params=parameters, plugins=[FAMILIES])
    actions = model.a_indices.max() + 1
    listed = label.endswith(LISTED)
    by_action = [model.transitions[a::actions] for a in range(actions)] if listed else None
    for discount in DISCOUNTS:
        case = Case(model, discount, by_action)
        peer = best_of_peer(case, METHODS[0][0])
        seconds, solution = best_of_ours(case)
        apart = np.abs(solution.values - peer.values).max()
        if solution.error_bound > TOLERANCE or apart > 2 * TOLERANCE:
            sys.exit(f"{label}: a bound of {solution.error_bound}, and answers {apart} apart")
        print(
            f"| {label} | {model.transitions.nnz:,} | {discount} | {1e3 * peer.seconds:.2f} "
            f"| {peer.method} | {1e3 * seconds:.2f} "
            f"| {1e3 * solution.summary['solve_seconds']:.2f} | {peer.seconds / seconds:.1f} |",
            flush=True,
        )
        yield peer.seconds / seconds


def main(*words: str) -> None:
    warm_up()
    print(
        "| Model | Non-zeros | γ | QuantEcon, ms | Its best method | `rlhost.solve`, ms "
        "| The planner's part | Ratio |"
    )
    print("| --- " * 8 + "|")
    labels = [label for label in LABELS if not words or any(word in label for word in words)]
    ratios = [ratio for label in labels for ratio in compare(label)]
    print(
        f"\nOver {len(ratios)} cases, the minimum ratio is {min(ratios):.1f} and the geometric "
        f"mean is {statistics.geometric_mean(ratios):.1f}."
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

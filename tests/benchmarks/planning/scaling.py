"""Times every planner and criterion through the command, at one size and with ten times the states.

usage: scaling.py [WORD...]

Words select the rows whose label contains any of them.
"""

import sys
from typing import Any

from command import solve

STATES = 20_000
MOST_GROWTH = 20
"""For ten times the states, which no longer fit in the cache."""

RING = {"reach": 5}
ENDING = {"ending": 0.01}
# The parameters of `random_model`, and the options of `rlhost solve`.
ROWS: dict[str, tuple[dict[str, Any], str]] = {
    "auto, discounted": ({}, ""),
    "auto, 2 actions": ({"actions": 2}, ""),
    "auto, 100 actions of 2 successors": ({"actions": 100, "successors": 2}, ""),
    "auto, total reward": (ENDING, "--discount=1"),
    "auto, average reward": ({}, "--average"),
    "auto, a ring, γ = 0.999": (RING, "--discount=0.999"),
    "auto, a ring, total reward": (RING | ENDING, "--discount=1"),
    "value_iteration, γ = 0.8": ({}, "--agent=value_iteration --discount=0.8"),
    "modified_policy_iteration, γ = 0.8": ({}, "--agent=modified_policy_iteration --discount=0.8"),
    "policy_iteration": ({}, "--agent=policy_iteration"),
    "policy_iteration, a ring": (RING, "--agent=policy_iteration"),
    "backward_induction, 30 steps": ({}, "--agent=backward_induction --horizon=30"),
    "policy_evaluation": ({}, "--agent=policy_evaluation"),
}


def main(*words: str) -> None:
    print("| Planner | Solve, ms | Growth | Whole command, ms | Growth | MB | Growth |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for label, (params, options) in ROWS.items():
        if words and not any(word in label for word in words):
            continue
        usual, large = (
            min(
                (solve("random_model", params | {"states": n}, *options.split()) for _ in range(2)),
                key=lambda run: run.seconds,
            )
            for n in (STATES, 10 * STATES)
        )
        pairs = [
            (1e3 * usual.answer["solve_seconds"], 1e3 * large.answer["solve_seconds"]),
            (1e3 * usual.seconds, 1e3 * large.seconds),
            (usual.peak_bytes / 1e6, large.peak_bytes / 1e6),
        ]
        outlier = " (outlier)" * any(more > MOST_GROWTH * less for less, more in pairs)
        cells = " | ".join(f"{less:.0f} | {more / less:.1f}" for less, more in pairs)
        print(f"| {label}{outlier} | {cells} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

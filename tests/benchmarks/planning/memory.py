"""Measures the peak memory of solving models with about 100 million non-zeros.

usage: memory.py [WORD...]

Words select the models whose label contains any of them.
"""

import sys

from command import solve

RANDOM = ("random_model", {"states": 1_000_001})
RANDOM_SIZE = (1_000_001, 10_000_010)
GRID = ("slippery_grid", {"size": 2887})
GRID_SIZE = (2887**2, 4 * (2887**2 - 1))
# The model and its options, then the numbers of states and pairs.
MODELS = {
    "random, γ = 0.99": (RANDOM, [], *RANDOM_SIZE),
    "random, average reward": (RANDOM, ["--average"], *RANDOM_SIZE),
    "grid, γ = 0.999": (GRID, [], *GRID_SIZE),
    "grid, γ = 1": (GRID, ["--discount=1"], *GRID_SIZE),
    "car rental, γ = 0.9": (("car_rental", {"max_cars": 55}), [], 3136, 32_816),
    "tandem, γ = 0.999": (("tandem_queue", {"size": 2500}), [], 6_250_000, 25 * 10**6),
}


def main(*words: str) -> None:
    print("| Model | States | Pairs | Peak, MB | Solve, s | Build and solve, s |")
    print("| --- | --- | --- | --- | --- | --- |")
    for label, (model, options, states, pairs) in MODELS.items():
        if words and not any(word in label for word in words):
            continue
        run = solve(*model, *options)
        if run.answer["states"] != states:
            sys.exit(f"{label}: {run.answer}")
        print(
            f"| {label} | {states:,} | {pairs:,} | {run.peak_bytes / 1e6:,.0f} "
            f"| {run.answer['solve_seconds']:.2f} | {run.seconds:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Times every installed learner and environment at a usual size and at ten times it.

A study includes its grading and its report. Each also runs through Python, and has its report
redrawn.
"""

import argparse
import tempfile
import time
from pathlib import Path

from bench import SOURCE, Bench, Json

import rlhost

RUNS, STEPS = 64, 10_000
MOST_GROWTH = 12.5
"""For ten times the work, with room for a noisy clock."""

# A learner's problem, at its usual size and with ten times the states or arms.
Problems = tuple[Json, Json | None]
GRID: Problems = (
    {"type": "cliff_walking"},
    {"type": "cliff_walking", "params": {"rows": 12, "columns": 40}},
)
WALK: Problems = (
    {"type": "random_walk", "params": {"states": 19}},
    {"type": "random_walk", "params": {"states": 190}},
)
BANDIT: Problems = (
    {"type": "gaussian_bandit"},
    {"type": "gaussian_bandit", "params": {"arms": 100}},
)
SERVERS: Problems = (
    {"type": "access_control"},
    {"type": "access_control", "params": {"servers": 100}},
)
PROBLEMS: dict[str, Problems] = {
    **dict.fromkeys(("epsilon_greedy", "gradient_bandit", "thompson_sampling", "ucb"), BANDIT),
    **dict.fromkeys(("gradient_monte_carlo", "lstd", "semi_gradient_td", "td_lambda"), WALK),
    **dict.fromkeys(("lambda_return_prediction", "monte_carlo_prediction", "td_prediction"), WALK),
    "differential_sarsa": SERVERS,
    "self_play": ({"type": "tic_tac_toe", "params": {"side": "both"}}, None),
}
# An environment's learner, where Q-learning cannot serve.
LEARNERS = {
    "access_control": "differential_sarsa",
    "bernoulli_bandit": "epsilon_greedy",
    "cart_pole": "true_online_sarsa",
    "gaussian_bandit": "epsilon_greedy",
    "mountain_car": "true_online_sarsa",
    "mountain_car_continuous": "actor_critic",
}
PARAMETERS: dict[str, Json] = {
    "table": {"path": str(SOURCE / "manifests/machine_repair/model.csv")},
    "uct": {"simulations": 20, "depth": 5},
}
FURTHER_KEYS: dict[str, Json] = {"table": {"discount": 0.9}, "uct": {"steps": STEPS // 100}}


def entry(name: str) -> Json:
    return {"type": name, "params": PARAMETERS.get(name, {})}


def survey(bench: Bench, name: str, agent: str, problems: Problems) -> None:
    """Prints a row of the table."""
    study: Json = {"environment": problems[0], "agents": [entry(agent)], "runs": RUNS}
    study |= {"steps": STEPS} | FURTHER_KEYS.get(name, {})
    usual = min((bench.rlhost(study) for _ in range(3)), key=lambda timing: timing.seconds)
    redrawn = bench.time([bench.build / "bin/rlhost", "report", "out"])
    begin = time.perf_counter()
    rlhost.run(study, threads=1)
    python = time.perf_counter() - begin

    changes = [{"runs": 10 * RUNS}, {"steps": 10 * study["steps"]}]
    changes += [{"environment": problems[1]}] if problems[1] else []
    larger = [bench.rlhost(study | change) for change in changes]
    growth = [timing.seconds / usual.seconds for timing in larger]
    memory = max(timing.megabytes for timing in larger)
    outlier = max(*growth, memory / usual.megabytes) > MOST_GROWTH
    cells = [
        name + " (outlier)" * outlier,
        *(f"{1000 * seconds:.0f}" for seconds in (usual.seconds, python, redrawn.seconds)),
        ", ".join(f"{factor:.1f}" for factor in growth),
        f"{usual.megabytes:.0f}, {memory:.0f}",
        f"{larger[1].steps / larger[1].seconds / 1e6:.3g}",
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=SOURCE / "build")
    parser.add_argument("--only", default="", help="time only the types whose name holds this text")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.build.resolve(), Path(scratch))
        types = bench.time([bench.build / "bin/rlhost", "list", "--json"]).output
        print("| Type | Command, ms | Python, ms | Report, ms | Growth | MB | Million steps/s |")
        print("| --- | --- | --- | --- | --- | --- | --- |")
        for name in (name for name in types["learners"] if options.only in name):
            survey(bench, name, name, PROBLEMS.get(name, GRID))
        for name in (name for name in types["environments"] if options.only in name):
            survey(bench, name, LEARNERS.get(name, "q_learning"), (entry(name), None))


if __name__ == "__main__":
    main()

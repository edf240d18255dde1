"""The experiments that the learning benchmark times: a manifest and its hand-written twin."""

from dataclasses import dataclass, replace

from bench import Json


@dataclass(frozen=True)
class Case:
    name: str
    manifest: Json
    baseline: list[str | float]
    """A program in baselines/, without the prefix of its CMake target, and its arguments."""
    figure: str = "mean_return"
    """The per-run figure whose mean the baseline prints."""
    simd: str = ""
    """The widest instructions that rlhost may use. The baseline always has all of them."""


def manifest(environment: Json, agent: Json, **budget: int) -> Json:
    return {"environment": environment, "agents": [agent], **budget}


def cliff(agent: str, rows: int, columns: int, runs: int, episodes: int) -> Case:
    return Case(
        f"{agent}, cliff {rows}x{columns}, {runs} runs of {episodes} episodes",
        manifest(
            {"type": "cliff_walking", "params": {"rows": rows, "columns": columns}},
            {"type": agent, "params": {"epsilon": 0.1, "step_size": 0.5}},
            runs=runs,
            episodes=episodes,
        ),
        ["cliff", agent, rows, columns, runs, episodes, 1],
    )


def wide_sweep(points: int, runs: int, episodes: int) -> Case:
    case = cliff("q_learning", 4, 12, runs, episodes)
    sweep = [0.5 + k / 5000 for k in range(points)]
    case.manifest["agents"][0]["params"]["step_size"] = {"sweep": sweep}
    name = f"{case.name}, at {points} step sizes"
    return replace(case, name=name, baseline=[*case.baseline[:-1], points])


def garnet(
    states: int, actions: int, runs: int, episodes: int, ends: tuple[float, float] = (0.02, 0.02)
) -> Case:
    params = {"states": states, "actions": actions, "first_end": ends[0], "later_end": ends[1]}
    shape = f"{states} states, {actions} actions" + ", uneven episodes" * (ends[0] != ends[1])
    return Case(
        f"q_learning, random MDP, {shape}, {runs} runs of {episodes} episodes",
        manifest(
            {"type": "garnet", "params": params},
            {"type": "q_learning"},
            runs=runs,
            episodes=episodes,
        ),
        ["garnet", states, actions, *ends, runs, episodes],
    )


def avx2(case: Case) -> Case:
    return replace(case, name="AVX2 only: " + case.name, simd="avx2")


def testbed(arms: int, runs: int, steps: int) -> Case:
    return Case(
        f"epsilon_greedy, {arms} arms, {runs} runs of {steps} steps",
        manifest(
            {"type": "gaussian_bandit", "params": {"arms": arms}},
            {"type": "epsilon_greedy"},
            runs=runs,
            steps=steps,
        ),
        ["testbed", arms, runs, steps],
        "mean_reward",
    )


def maze(planning_steps: int, runs: int, episodes: int) -> Case:
    return Case(
        f"dyna_q, maze, {planning_steps} planning steps, {runs} runs of {episodes} episodes",
        manifest(
            {"type": "maze"},
            {"type": "dyna_q", "params": {"planning_steps": planning_steps}},
            runs=runs,
            episodes=episodes,
        ),
        ["maze", planning_steps, runs, episodes],
        "mean_steps",
    )


def racetrack(runs: int, episodes: int) -> Case:
    params = {
        "policy": {"name": "optimal", "epsilon": 0.1, "ties": "first"},
        "features": {"type": "tiles", "widths": [4, 4, 2, 2]},
    }
    return Case(
        f"semi_gradient_td, racetrack, tile coding, {runs} runs of {episodes} episodes",
        manifest(
            {"type": "racetrack"},
            {"type": "semi_gradient_td", "params": params},
            runs=runs,
            episodes=episodes,
        ),
        ["racetrack", runs, episodes],
    )


def blackjack(exploring_starts: bool, runs: int, episodes: int) -> Case:
    starts = "exploring" if exploring_starts else "dealt"
    params = {"exploring_starts": exploring_starts, "epsilon": 0 if exploring_starts else 0.1}
    return Case(
        f"monte_carlo, blackjack with {starts} starts, {runs} runs of {episodes} episodes",
        manifest(
            {"type": "blackjack"},
            {"type": "monte_carlo", "params": params},
            runs=runs,
            episodes=episodes,
        ),
        ["blackjack", starts, runs, episodes],
    )


def achieve31(n: int, runs: int, episodes: int) -> Case:
    return Case(
        f"sarsa, n = {n}, achieve31, {runs} runs of {episodes} episodes",
        manifest(
            {"type": "achieve31"},
            {"type": "sarsa", "params": {"n": n}},
            runs=runs,
            episodes=episodes,
        ),
        ["achieve31", n, runs, episodes],
    )


def taxi(runs: int, episodes: int) -> Case:
    return Case(
        f"q_learning, taxi, {runs} runs of {episodes} episodes",
        manifest(
            {"type": "taxi"},
            {"type": "q_learning", "params": {"epsilon": 0.1, "step_size": 0.5}},
            runs=runs,
            episodes=episodes,
        ),
        ["taxi", runs, episodes],
    )


def mountain_car(traces: str, runs: int, episodes: int) -> Case:
    return Case(
        f"true_online_sarsa, mountain car, {runs} runs of {episodes} episodes, "
        f"against {traces} traces",
        manifest(
            {"type": "mountain_car"},
            {"type": "true_online_sarsa", "params": {"epsilon": 0, "step_size": 0.5}},
            runs=runs,
            episodes=episodes,
        ),
        ["mountain_car", traces, runs, episodes],
    )


def throttle(runs: int, episodes: int) -> Case:
    return Case(
        f"actor_critic, continuous mountain car, {runs} runs of {episodes} episodes",
        manifest(
            {"type": "mountain_car_continuous"},
            {"type": "actor_critic"},
            runs=runs,
            episodes=episodes,
        ),
        ["throttle", runs, episodes],
    )


def tic_tac_toe(simulations: int, runs: int, episodes: int) -> Case:
    return Case(
        f"uct, tic-tac-toe, {simulations} simulations a step, {runs} runs of {episodes} episodes",
        manifest(
            {"type": "tic_tac_toe"},
            {"type": "uct", "params": {"simulations": simulations}},
            runs=runs,
            episodes=episodes,
        ),
        ["tic_tac_toe", simulations, runs, episodes],
    )


def plain(case: Case, environment: str) -> Case:
    agent = "plain_" + case.manifest["agents"][0]["type"]
    changed = {**case.manifest, "environment": {"type": environment}, "agents": [{"type": agent}]}
    return Case("plain classes: " + case.name, changed, case.baseline, case.figure)


CASES = [
    cliff("q_learning", 4, 12, 16_384, 500),
    cliff("sarsa", 4, 12, 16_384, 500),
    testbed(10, 16_384, 10_000),
    testbed(10, 65_536, 1000),
    cliff("q_learning", 10, 30, 2048, 1000),
    cliff("sarsa", 7, 21, 2048, 1000),
    testbed(3, 16_384, 10_000),
    testbed(50, 4096, 5000),
    maze(5, 8192, 50),
    maze(50, 4096, 50),
    racetrack(256, 10_000),
    plain(cliff("q_learning", 4, 12, 4096, 500), "plain_cliff"),
    plain(cliff("sarsa", 4, 12, 4096, 500), "plain_cliff"),
    plain(testbed(10, 4096, 10_000), "plain_testbed"),
    cliff("q_learning", 4, 12, 1, 2_000_000),
    cliff("sarsa", 4, 12, 1, 2_000_000),
    testbed(10, 1, 40_000_000),
    blackjack(True, 64, 500_000),
    blackjack(False, 64, 500_000),
    achieve31(3, 256, 100_000),
    achieve31(1000, 256, 100_000),
    taxi(1024, 2000),
    mountain_car("listed", 128, 500),
    mountain_car("deferred", 128, 500),
    throttle(128, 1000),
    tic_tac_toe(1000, 64, 60),
    garnet(100, 2, 1024, 1000),
    garnet(100, 9, 1024, 1000),
    garnet(100, 100, 256, 1000),
    garnet(30_000, 4, 64, 10_000),
    garnet(1_000_000, 4, 8, 100_000),
    garnet(1000, 4, 8192, 30, (0.9, 0.0002)),
    wide_sweep(1000, 4, 500),
    avx2(cliff("q_learning", 4, 12, 8192, 500)),
    avx2(testbed(10, 8192, 10_000)),
]

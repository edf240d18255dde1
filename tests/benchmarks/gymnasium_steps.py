"""Times steps of rlhost's environments beside Gymnasium's own, alone and as a vector."""

import time
from typing import Any

import gymnasium

import rlhost.gym

COUNT = 1024
ORIGINALS = {
    "frozen_lake": "FrozenLake-v1",
    "cliff_walking": "CliffWalking-v1",
    "taxi": "Taxi-v3",
    "blackjack": "Blackjack-v1",
    "mountain_car": "MountainCar-v0",
    "mountain_car_continuous": "MountainCarContinuous-v0",
    "cart_pole": "CartPole-v1",
}


def step_seconds(env: Any, steps: int) -> float:
    """The best of three passes over random actions, with the resets that they call for."""
    alone = isinstance(env, gymnasium.Env)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(steps)]
    env.reset(seed=0)
    times = []
    for _ in range(3):
        begin = time.perf_counter()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if alone and (terminated or truncated):
                env.reset()
        times.append(time.perf_counter() - begin)
    return min(times) / steps


def table(title: str, times: dict[str, tuple[float, float]]) -> None:
    print(f"| Environment | {title}, µs | rlhost, µs | Ratio |\n| --- | --- | --- | --- |")
    for name, (theirs, ours) in times.items():
        print(f"| `{name}` | {1e6 * theirs:,.1f} | {1e6 * ours:.2f} | {theirs / ours:.1f} |")
    min_ratio = min(theirs / ours for theirs, ours in times.values())
    print(f"\nThe minimum ratio is {min_ratio:.1f}\n")


def main() -> None:
    rlhost.gym.register()
    alone, vectors = {}, {}
    for name, original in ORIGINALS.items():
        own = f"rlhost/{name}-v0"
        alone[name] = (
            step_seconds(gymnasium.make(original), 5000),
            step_seconds(gymnasium.make(own), 5000),
        )
        # Without its checker, which would only slow each of the thousand.
        sync = gymnasium.make_vec(original, COUNT, "sync", disable_env_checker=True)
        vectors[name] = step_seconds(sync, 10), step_seconds(gymnasium.make_vec(own, COUNT), 500)
    table("Gymnasium", alone)
    table("`SyncVectorEnv`", vectors)


if __name__ == "__main__":
    main()

"""Q-learning on the cliff as users of Numba and of Gymnasium write it, in steps per second."""

import time

import gymnasium
import numba
import numpy as np
from numpy.typing import NDArray

EPSILON = 0.1
ALPHA = 0.5


def cliff_tables() -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    table = gymnasium.make("CliffWalking-v1").unwrapped.P  # type: ignore[attr-defined]
    outcomes = np.array([[table[s][a][0][1:3] for a in range(4)] for s in range(48)])
    return outcomes[..., 0].astype(np.int64), outcomes[..., 1].astype(np.float64)


def q_learning(
    following: NDArray[np.int64], reward: NDArray[np.float64], runs: int, episodes: int
) -> int:
    returns = np.zeros((episodes, 2))
    steps = 0
    for _ in range(runs):
        q = np.zeros((48, 4))
        for episode in range(episodes):
            state, total = 36, 0.0
            while state != 47:
                u = np.random.random()
                action = int(u / EPSILON * 4)
                if u >= EPSILON:
                    best = max(q[state, 0], q[state, 1], q[state, 2], q[state, 3])
                    ties = 0
                    for a in range(4):
                        ties += q[state, a] == best
                    skip = int((u - EPSILON) / (1 - EPSILON) * ties)
                    for action in range(4):
                        skip -= q[state, action] == best
                        if skip < 0:
                            break
                to, paid = following[state, action], reward[state, action]
                ahead = max(q[to, 0], q[to, 1], q[to, 2], q[to, 3])
                q[state, action] += ALPHA * (paid + ahead - q[state, action])
                state, total, steps = to, total + paid, steps + 1
            returns[episode, 0] += total
            returns[episode, 1] += total * total
    return steps


def numba_speed() -> float:
    """Leaves out the start of Python and the compilation."""
    compiled = numba.njit(fastmath=True)(q_learning)
    tables = cliff_tables()
    compiled(*tables, 1, 1)
    begin = time.perf_counter()
    steps: int = compiled(*tables, 4096, 500)
    return steps / (time.perf_counter() - begin)


def gymnasium_speed() -> float:
    environment = gymnasium.make("CliffWalking-v1")
    random = np.random.default_rng(0)
    steps = 0
    begin = time.perf_counter()
    for run in range(10):
        q = np.zeros((48, 4))
        environment.reset(seed=run)
        for _ in range(500):
            state, _ = environment.reset()
            done = False
            while not done:
                explores = random.random() < EPSILON
                choices = np.arange(4) if explores else np.flatnonzero(q[state] == q[state].max())
                action = int(choices[int(random.random() * len(choices))])
                to, paid, done, _, _ = environment.step(action)
                q[state, action] += ALPHA * (float(paid) + q[to].max() - q[state, action])
                state, steps = to, steps + 1
    return steps / (time.perf_counter() - begin)

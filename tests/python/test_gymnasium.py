import copy
import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from numpy.testing import assert_allclose, assert_array_equal

import rlhost
import rlhost.gym

ROWS = [["a", "stay", "a", 1, 1], ["a", "go", "b", 1, 2], ["b", "go", "end", 1, 3]]
ALL_ENVIRONMENTS = [
    (name, {"rows": ROWS} if name == "table" else {}) for name in rlhost.environments()
]
ALL_ENVIRONMENTS += [("taxi", {"masked": True}), ("tic_tac_toe", {"side": "both"})]


def make(name, **arguments):
    return gymnasium.make(f"rlhost/{name}-v0", **arguments)


def make_vec(name, count, **arguments):
    return gymnasium.make_vec(f"rlhost/{name}-v0", count, **arguments)


# Gymnasium's own cart-pole triggers the same warning.
@pytest.mark.filterwarnings("ignore:.*observation space m..imum value is -?infinity")
@pytest.mark.parametrize(("name", "params"), ALL_ENVIRONMENTS)
def test_check_env_passes(name, params):
    check_env(make(name, **params).unwrapped)


def get_unmasked_info(info):
    """Returns the entries of a vector environment's `info` that its masks select."""
    return {
        key: (info[f"_{key}"].tolist(), np.asarray(info[key][info[f"_{key}"]].tolist()).tolist())
        for key in info
        if key[0] != "_" and key != "final_info" and info[f"_{key}"].any()
    }


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize(("name", "params"), ALL_ENVIRONMENTS)
def test_vector_env_matches_sync_vector_env(name, params, mode):
    params = params | {"max_episode_steps": 9}
    rlhost_env = make_vec(name, 5, autoreset_mode=mode, **params)
    reference_env = make_vec(
        name, 5, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **params
    )
    assert rlhost_env.metadata["autoreset_mode"] is mode
    assert rlhost_env.observation_space == reference_env.observation_space

    def assert_equivalent(actual, expected):
        assert data_equivalence(actual[:-1], expected[:-1], exact=True)
        if mode is AutoresetMode.SAME_STEP and "final_info" in expected[-1]:
            assert get_unmasked_info(actual[-1]["final_info"]) == get_unmasked_info(
                expected[-1]["final_info"]
            )
        assert get_unmasked_info(actual[-1]) == get_unmasked_info(expected[-1])
        assert actual[0] in rlhost_env.observation_space

    assert_equivalent(rlhost_env.reset(seed=7), reference_env.reset(seed=7))
    rlhost_env.action_space.seed(0)
    for _ in range(30):
        actions = rlhost_env.action_space.sample()
        assert_equivalent(result := rlhost_env.step(actions), reference_env.step(actions))
        if mode is AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            actual, expected = (
                v.reset(options={"reset_mask": ended})[0] for v in (rlhost_env, reference_env)
            )
            assert_array_equal(actual, expected)


TABLES = [
    ("frozen_lake", {}, "FrozenLake-v1", {}),
    ("frozen_lake", {"map": "8x8"}, "FrozenLake8x8-v1", {}),
    ("frozen_lake", {"slippery": False}, "FrozenLake-v1", {"is_slippery": False}),
    ("taxi", {}, "Taxi-v3", {}),
    ("cliff_walking", {}, "CliffWalking-v1", {}),
]


@pytest.mark.parametrize(("name", "params", "original", "settings"), TABLES)
def test_tables_match_gymnasiums_entry_by_entry(name, params, original, settings):
    reference_env = gymnasium.make(original, **settings).unwrapped
    reachable = set(np.flatnonzero(reference_env.initial_state_distrib).tolist())
    pending = list(reachable)
    while pending:
        for outcomes in reference_env.P[pending.pop()].values():
            found = {
                int(next_state) for _, next_state, _, terminates in outcomes if not terminates
            } - reachable
            reachable |= found
            pending += found

    # The model has the probabilities and the mean reward, with all terminal states merged.
    model = rlhost.matrices(name, params=params)
    observed = model.observations
    assert set(observed[:-1].tolist()) == reachable
    assert_allclose(
        model.start[:-1], reference_env.initial_state_distrib[observed[:-1]], rtol=1e-12
    )
    rlhost_env = make(name, **params).unwrapped
    rlhost_env.reset(seed=0)
    assert (rlhost_env.observation_space, rlhost_env.action_space) == (
        reference_env.observation_space,
        reference_env.action_space,
    )
    assert len(model.rewards) - 1 == len(reachable) * reference_env.action_space.n
    for pair, row in enumerate(model.transitions.toarray()[:-1]):
        state, action = observed[model.s_indices[pair]], model.a_indices[pair]
        entries = reference_env.P[state][action]
        probabilities = Counter()
        for probability, next_state, _, terminates in entries:
            probabilities[-1 if terminates else next_state] += probability
        assert dict(zip(observed[row > 0], row[row > 0], strict=True)) == pytest.approx(
            probabilities
        )
        assert model.rewards[pair] == pytest.approx(sum(p * reward for p, _, reward, _ in entries))

        # Stepping samples each outcome. 80 draws miss one of three with probability below 1e-13.
        seen = set()
        for _ in range(1 if len(entries) == 1 else 80):
            rlhost_env.reset(options={"state": state})
            seen.add(rlhost_env.step(action)[:3])
        assert seen == {entry[1:] for entry in entries}


def test_the_masked_taxi_has_gymnasiums_masks():
    rlhost_env, reference_env = make("taxi", masked=True), gymnasium.make("Taxi-v3").unwrapped
    for state in rlhost.matrices("taxi").observations[:-1]:
        _, info = rlhost_env.reset(options={"state": state})
        assert_array_equal(info["action_mask"], reference_env.action_mask(state))


@pytest.mark.parametrize(
    ("name", "original", "tolerance"),
    [
        ("mountain_car", "MountainCar-v0", 1e-14),
        ("cart_pole", "CartPole-v1", 1e-14),
        # Gymnasium keeps this state in single precision.
        ("mountain_car_continuous", "MountainCarContinuous-v0", 1e-7),
    ],
)
def test_steps_match_gymnasiums_from_equal_states(name, original, tolerance):
    rlhost_env, reference_env = make(name, dtype=np.float64), gymnasium.make(original)
    assert rlhost_env.spec.max_episode_steps == reference_env.spec.max_episode_steps
    assert make(name).observation_space == reference_env.observation_space
    assert make(name).action_space == reference_env.action_space
    rlhost_env, reference_env = rlhost_env.unwrapped, reference_env.unwrapped
    rlhost_env.action_space.seed(0)
    termination_count = 0
    for episode in range(20):
        state, _ = rlhost_env.reset(seed=episode)
        reference_env.reset(seed=episode)
        for step in range(400):
            action = rlhost_env.action_space.sample()
            # Accelerating in the direction of motion takes the car to the wall and to the goal.
            if name == "mountain_car" and step % 8:
                action = 2 * int(state[1] > 0)
            elif name == "mountain_car_continuous" and step % 8:
                action = np.copysign(action, state[1])
            reference_env.state = state.copy()
            expected = reference_env.step(action)
            state, reward, terminated, _, _ = rlhost_env.step(action)
            assert np.abs(state - reference_env.state).max() <= tolerance
            assert (reward, terminated) == (pytest.approx(expected[1]), expected[2])
            if terminated:
                termination_count += 1
                break
    assert termination_count >= 10


def run_actions(env, actions):
    return [env.step(action)[:4] for action in actions]


def test_seed_starts_new_run_and_reset_continues_it():
    def collect_rewards(env, **seed):
        env.reset(**seed)
        return [result[1] for result in run_actions(env, [0] * 400)]

    env = make("gaussian_bandit", reward_sd=0)
    first = collect_rewards(env, seed=1)
    assert collect_rewards(env) == first
    assert collect_rewards(env, seed=2) != first
    assert collect_rewards(env, seed=1) == first
    assert collect_rewards(make("gaussian_bandit")) != collect_rewards(make("gaussian_bandit"))
    drawn = []
    for _ in range(2):
        env.unwrapped.np_random = np.random.default_rng(5)
        drawn.append(collect_rewards(env))
    assert drawn[0] == drawn[1] != first


def test_episode_terminal_at_reset_has_dedicated_observation():
    solution = rlhost.solve("blackjack")
    env = make_vec("blackjack", 4096)
    states = len(solution.policy)
    assert env.single_observation_space.n == states + 1
    policy = np.append(solution.policy, 0)
    observations, info = env.reset(seed=0)
    assert_array_equal(info["decided"], observations == states)
    assert info["decided"].mean() == pytest.approx(8 / 169, abs=4 * 0.0033)

    returns = []
    for _ in range(100):
        observations, _ = env.reset()
        total, active = np.zeros(env.num_envs), np.ones(env.num_envs, bool)
        while active.any():
            observations, rewards, terminated, _, _ = env.step(policy[observations].clip(0))
            total += rewards * active
            active &= ~terminated
        returns.append(total)
    # Dropping the rewards of naturals would lower the mean by 0.045.
    assert np.mean(returns) == pytest.approx(solution.start_value, abs=4 / np.sqrt(409_600))


def test_illegal_action_is_substituted_or_rejected():
    env = make("gambler", start=3, win_probability=1)
    stakes = np.array(env.unwrapped.action_names, int)
    _, info = env.reset(seed=0)
    assert stakes[info["action_mask"] == 1].max() == 3
    assert_array_equal(env.unwrapped.action_masks(), info["action_mask"])
    state, _, _, _, info = env.step(len(stakes) - 1)
    assert (env.unwrapped.factors(state), stakes[info["substitute_action"]]) == ({"capital": 6}, 3)
    assert "substitute_action" not in env.step(1)[4]

    strict = make_vec("gambler", 2, start=3, win_probability=1, illegal_actions="raise")
    strict.reset(seed=0)
    with pytest.raises(rlhost.InputError, match="is illegal in the state '3'"):
        strict.step([1, 30])
    assert_array_equal(strict.step([1, 1])[0], 3 + stakes[[1, 1]])


def test_action_masks_before_the_first_reset():
    assert not make("taxi", masked=True).unwrapped.action_masks().any()
    assert not make_vec("taxi", 2, masked=True).action_masks().any()
    assert make("taxi").unwrapped.action_masks().all()


def test_invalid_calls_are_rejected():
    def assert_rejected(message, call, *arguments, kind=rlhost.InputError, **keywords):
        with pytest.raises(kind, match=message):
            call(*arguments, **keywords)

    env = rlhost.gym.Env("cliff_walking", horizon=1)
    assert_rejected("must be reset first", env.step, 0)
    env.reset()
    assert_rejected("the action 4 is outside 0 to 3", env.step, 4)
    assert_rejected("the action -1 is outside", env.step, -1)
    assert_rejected("integer", env.step, 1.5, kind=TypeError)
    assert env.step(np.array(0))[:4] == (24, -1, True, False)
    assert_rejected("the episode has ended", env.step, 0)
    for state in (-1, 40, 47, 48):
        assert_rejected(f"from the state {state}", env.reset, options={"state": state})
    assert_rejected("options: expected 'state'", env.reset, options={"low": 0})
    assert_rejected("did you mean 'rows'", make, "cliff_walking", row=3)
    assert_rejected("observe: expected 'vector'", make, "cart_pole", observe="state")
    assert_rejected("num_envs", make_vec, "taxi", 0)
    assert_rejected("of memory", make_vec, "taxi", 10**15)

    vector = make_vec("taxi", 2)
    assert_rejected("expected 2 seeds", vector.reset, seed=[1, 2, 3])
    vector.reset(seed=[1, None])
    assert_rejected("expected 2 numbers as actions, not 3", vector.step, [0, 0, 0])
    assert_rejected("integers", vector.step, [0.5, 0], kind=TypeError)
    car = make("mountain_car_continuous").unwrapped
    car.reset()
    assert_rejected("the throttle is nan", car.step, [np.nan])


def test_the_step_limit_can_be_raised_and_lowered():
    for limit, expected in ((None, 200), (50, 50), (300, 300)):
        arguments = {"max_episode_steps": limit} if limit else {}
        env, vector = make("mountain_car", **arguments), make_vec("mountain_car", 1, **arguments)
        for instance, action in ((env, 1), (vector, [1])):
            instance.reset(seed=0)
            assert [bool(o[3]) for o in run_actions(instance, [action] * expected)].index(
                True
            ) == expected - 1


def test_external_plugins_with_real_actions_and_faults(get_plugin_path):
    assert "rlhost/toy_slider-v0" in rlhost.gym.register(
        [get_plugin_path("toys"), get_plugin_path("faulty")]
    )
    sliders = make_vec("toy_slider", 2)
    sliders.reset()
    observations, rewards, terminated, _, _ = sliders.step([[0.25], [7]])
    assert (observations.tolist(), rewards.tolist()) == ([[0.25], [1]], [0.25, 1])
    assert terminated.tolist() == [False, True]

    for fault, message in (("throw", "something broke"), ("state", "out of range")):
        env = make("faulty_environment", fault=fault)
        env.reset()
        with pytest.raises(rlhost.Error, match=message):
            run_actions(env, [0, 0, 0])
        env.reset()
        assert env.step(0)[1] == 1


def test_model_can_be_used_as_environment(forest):
    model = rlhost.Model(*forest, layout="pymdptoolbox", start=2)
    env = pickle.loads(pickle.dumps(make("table", problem=model)))
    assert env.reset(seed=0)[0] == 2
    assert env.step(1)[:2] == (0, 2)


def test_text_is_rendered(capsys):
    env = make("frozen_lake", render_mode="ansi")
    env.reset(seed=0)
    assert env.render().startswith("@")
    make("frozen_lake", render_mode="human").reset(seed=0)
    assert capsys.readouterr().out == env.render() + "\n\n"
    vector = make_vec("frozen_lake", 2, render_mode="ansi")
    vector.reset(seed=0)
    assert vector.render() == (env.render(),) * 2


def test_deep_copy_has_same_state_and_independent_random_stream():
    env = make("cart_pole")
    env.reset(seed=0)
    env.step(1)
    assert data_equivalence(
        run_actions(copy.deepcopy(env), [0, 1]), run_actions(env, [0, 1]), exact=True
    )

    coin = make("bernoulli_bandit", probabilities=[0.5, 0.5])
    coin.reset(seed=0)
    trajectories = [
        run_actions(instance, [0] * 60)
        for instance in (copy.deepcopy(coin), copy.deepcopy(coin), coin)
    ]
    assert len(set(map(tuple, trajectories))) == 3
    coin.reset(seed=0)
    assert run_actions(coin, [0] * 60) == trajectories[2]


def test_a_pickled_environment_needs_a_reset():
    env = make("taxi", masked=True)
    first = env.reset(seed=3)
    clone = pickle.loads(pickle.dumps(env))
    with pytest.raises(rlhost.InputError, match="must be reset"):
        clone.step(0)
    assert data_equivalence(clone.reset(seed=3), first, exact=True)

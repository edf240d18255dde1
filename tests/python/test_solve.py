import json
import pickle
import subprocess
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import rlhost
from rlhost.command import PROGRAM

FOREST_VALUES = [26.244, 29.484, 33.484]


def make_random_model(states=40, actions=3, seed=0):
    """Returns (S, A, S) transition probabilities, mostly zero, and rewards of that shape."""
    random = np.random.default_rng(seed)
    shape = states, actions, states
    weights = random.random(shape) * (random.random(shape) < 0.2)
    weights[..., 0] += 0.01
    return weights / weights.sum(axis=2, keepdims=True), random.normal(size=shape)


def run_value_iteration(transitions, rewards, discount):
    values = np.zeros(len(rewards))
    for _ in range(500):
        action_values = rewards + discount * transitions @ values
        values = action_values.max(axis=1)
    return action_values


def test_forest_matches_published_values(forest):
    solution = rlhost.solve(*forest, layout="pymdptoolbox", discount=0.9)
    assert_allclose(solution.values, FOREST_VALUES, atol=1e-9)
    assert_array_equal(solution.policy, [0, 0, 0])
    assert solution.start_value == pytest.approx(26.244)
    assert solution.error_bound < 1e-9


@pytest.mark.parametrize("problem", ["frozen_lake", "FrozenLake-v1", "rlhost/frozen_lake-v0"])
def test_frozen_lake_success_probabilities(problem):
    lake = gymnasium.make(problem) if "-v" in problem else problem
    assert rlhost.solve(lake, horizon=100).start_value == pytest.approx(0.744190, abs=5e-7)
    assert rlhost.solve(lake).start_value == pytest.approx(14 / 17, abs=1e-6)


def test_gymnasium_start_distribution_is_used():
    taxi = gymnasium.make("Taxi-v3")
    solution = rlhost.solve(taxi)
    assert solution.start_value == pytest.approx(7.93)
    assert taxi.unwrapped.initial_state_distrib @ solution.values == pytest.approx(7.93)


def make_noncanonical_csr(matrix):
    """Returns an equal matrix with descending columns, and each entry split in two."""
    rows = sparse.csr_array(matrix)
    order = np.lexsort((-rows.indices, rows.tocoo().row)).repeat(2)
    return sparse.csr_array(
        (rows.data[order] / 2, rows.indices[order], 2 * rows.indptr), rows.shape
    )


def make_layouts():
    tensor, outcome_rewards = make_random_model()
    states, actions, _ = tensor.shape
    mean = (tensor * outcome_rewards).sum(axis=2)
    by_action, rewards_by_action = tensor.swapaxes(0, 1), outcome_rewards.swapaxes(0, 1)
    flat = tensor.reshape(-1, states)
    s, a = np.divmod(np.arange(states * actions), actions)
    permutation = np.random.default_rng(1).permutation(len(s))
    toolbox, pairs = {"layout": "pymdptoolbox"}, {"layout": "quantecon"}
    ordered = pairs | {"s_indices": s, "a_indices": a}
    shuffled = pairs | {
        "s_indices": s[permutation].tolist(),
        "a_indices": a[permutation].astype(np.int16),
    }
    sparse_list = [sparse.csr_matrix(matrix) for matrix in by_action]
    objects = np.empty(actions, object)
    objects[:] = sparse_list
    wide = sparse.csr_array(flat)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    return {
        "dense by action": (by_action, mean, toolbox),
        "nested lists": (by_action.tolist(), mean.tolist(), toolbox),
        "tuple of dense": (tuple(by_action), rewards_by_action, toolbox),
        "list of sparse": (sparse_list, mean, toolbox),
        "array of sparse": (objects, sparse.csr_array(mean), toolbox),
        "sparse, dense rewards": (sparse_list, rewards_by_action, toolbox),
        "all sparse": (sparse_list, [sparse.coo_array(m) for m in rewards_by_action], toolbox),
        "dense, sparse rewards": (
            by_action,
            list(map(sparse.csr_matrix, rewards_by_action)),
            toolbox,
        ),
        "non-canonical list": (
            [*map(make_noncanonical_csr, by_action[:2]), by_action[2]],
            mean,
            toolbox,
        ),
        "product": (tensor, mean, pairs),
        "product by columns": (np.asfortranarray(tensor), np.asfortranarray(mean), pairs),
        "dense pairs": (flat, mean.ravel(), ordered),
        "csr pairs": (sparse.csr_array(flat), mean.ravel(), ordered),
        "64-bit pairs": (wide, mean.ravel(), ordered),
        "csc pairs": (sparse.csc_matrix(flat), mean.ravel(), ordered),
        "shuffled pairs": (
            sparse.csr_array(flat[permutation]),
            mean.ravel()[permutation],
            shuffled,
        ),
        "repeated columns": (make_noncanonical_csr(flat), mean.ravel(), ordered),
        "rounded": (sparse.csr_array(flat * (1 + 5e-7)), mean.ravel(), ordered),
    }


@pytest.mark.parametrize("name", make_layouts())
def test_every_layout_agrees_with_value_iteration(name):
    transitions, rewards, arguments = make_layouts()[name]
    tensor, outcome_rewards = make_random_model()
    expected = run_value_iteration(tensor, (tensor * outcome_rewards).sum(axis=2), 0.9)
    solution = rlhost.solve(transitions, rewards, discount=0.9, **arguments)
    assert_allclose(solution.action_values, expected, atol=1e-9)
    assert_array_equal(solution.policy, expected.argmax(axis=1))


def test_large_per_action_matrices_reproduce_the_model():
    pairs = rlhost.matrices("cliff_walking", params={"rows": 30, "columns": 30})
    by_action = [pairs.transitions[[*range(a, len(pairs.rewards) - 1, 4), -1]] for a in range(4)]
    rewards = np.append(pairs.rewards, [0, 0, 0]).reshape(-1, 4)
    values = rlhost.solve(by_action, rewards, layout="pymdptoolbox").values
    row, column = np.divmod(pairs.observations[:-1], 30)
    assert_allclose(values[:-1], np.where(row < 29, row + column - 58, -31))


def test_state_rewards_apply_to_every_action(forest):
    transitions, _ = forest
    solution = rlhost.solve(transitions, [1, 2, 3], layout="pymdptoolbox", discount=0.9)
    expected = run_value_iteration(transitions.swapaxes(0, 1), np.array([[1], [2], [3]]), 0.9)
    assert_allclose(solution.action_values, expected)


def test_minus_infinity_makes_an_action_illegal_and_its_row_is_ignored():
    # Puterman's example 3.1, whose values at discount 0.95 are -60/7 and -20.
    transitions = [[[0.5, 0.5], [0, 1]], [[0, 1], [np.nan, 7]]]
    rewards = [[5, 10], [-1, -np.inf]]
    solution = rlhost.solve(transitions, rewards, layout="quantecon", discount=0.95)
    assert_allclose(solution.values, [-60 / 7, -20])
    assert solution.action_values[1, 1] == -np.inf
    assert_array_equal(solution.best_actions, [[True, False], [True, False]])


def test_terminal_states_and_a_start_distribution():
    walk = [[[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 0]]]
    for terminal in ([2], [False, False, True]):
        model = rlhost.Model(
            walk, [1, 1, 9], layout="pymdptoolbox", terminal=terminal, start=[0.25, 0.75, 0]
        )
        solution = rlhost.solve(model)
        assert_allclose(solution.values, [4, 2, 0])
        assert solution.start_value == pytest.approx(2.5)
        assert_array_equal(solution.policy, [0, 0, -1])
    assert rlhost.solve(model, params={"start": 1}).start_value == pytest.approx(2)


def test_finite_horizon_and_average_criteria(forest):
    model = rlhost.Model(*forest, layout="pymdptoolbox")
    staged = rlhost.solve(model, horizon=2)
    assert_allclose(staged.stage_values, [[0.9, 3.6, 7.6], [0, 1, 4]])
    assert_array_equal(staged.stage_policy[:, 1], [0, 1])
    # Under the policy that always waits, the oldest state has stationary probability 0.81.
    average = rlhost.solve(model, average=True)
    assert (average.gain, average.start_value) == (pytest.approx(4 * 0.81), None)


def test_named_deterministic_and_stochastic_policies(forest):
    transitions, rewards = forest
    model = rlhost.Model(*forest, layout="pymdptoolbox")
    assert_allclose(
        rlhost.solve(model, discount=0.9, policy=[1, 1, 1]).values, [0, 1, 2], atol=1e-9
    )
    uniform = np.linalg.solve(np.eye(3) - 0.9 * transitions.mean(axis=0), rewards.mean(axis=1))
    for policy in ("uniform", np.full((3, 2), 0.5)):
        assert_allclose(rlhost.solve(model, discount=0.9, policy=policy).values, uniform)
    with pytest.raises(rlhost.InputError, match="no legal action for the state 2"):
        rlhost.solve(model, discount=0.9, policy=[0, 0, 5])
    with pytest.raises(rlhost.InputError, match="does not evaluate policies"):
        rlhost.solve(model, discount=0.9, policy=[0, 0, 0], agent="policy_iteration")


def test_reward_moments_are_computed_from_arrays():
    coin = rlhost.Model([[[0.5, 0.5], [0, 1]]], [[[1, 0], [0, 0]]], layout="pymdptoolbox")
    table = rlhost.solve(
        coin, agent="policy_evaluation", agent_params={"moments": True}, horizon=1
    ).table
    assert (table["value"][0], table["variance"][0]) == (0.5, 0.25)


def test_arrays_are_indexed_by_observation_where_the_model_skips_states():
    solution = rlhost.solve("cliff_walking")
    assert solution.values.shape == (48,)
    assert_array_equal(solution.values[[36, 24, 35]], [-13, -12, -1])
    assert np.isnan(solution.values[37:]).all()
    assert solution.actions[solution.policy[36]] == "up"
    frame = pd.DataFrame(solution.table).set_index(["row", "column"])
    assert frame.loc[3, 0].to_dict() == {"state": 36, "value": -13, "action": "up"}
    assert_array_equal(pickle.loads(pickle.dumps(solution)).policy, solution.policy)


def test_results_and_errors_match_the_command(source_directory):
    file = source_directory / "manifests/machine_repair/model.csv"
    printed = json.loads(
        subprocess.check_output([PROGRAM, "solve", file, "--discount=.9", "--json"])
    )
    solution = rlhost.solve(file, discount=0.9)
    assert solution.summary | {"solve_seconds": 0} == printed | {"solve_seconds": 0}
    assert solution.table["state_name"][0] == "good"

    process = subprocess.run([PROGRAM, "solve", "gambler", "--set=gaol=3"], capture_output=True)
    with pytest.raises(rlhost.InputError) as caught:
        rlhost.solve("gambler", params={"gaol": np.int64(3)})
    cause = str(caught.value).removeprefix("rlhost.solve")
    assert process.stderr.decode() == f"error: command line{cause}\n"


def test_not_solved_carries_partial_solution(forest):
    with pytest.raises(rlhost.NotSolved, match="state '0' has no finite value") as caught:
        rlhost.solve(*forest, layout="pymdptoolbox")
    assert caught.value.solution.start_value == np.inf
    with pytest.raises(rlhost.NotSolved, match="did not converge"):
        rlhost.solve("car_rental", agent="value_iteration", agent_params={"max_iterations": 2})


def replace_entry(array, index, value):
    array = np.array(array, float)
    array[index] = value
    return array


def test_invalid_arrays_are_rejected_with_state_and_action(forest):
    p, r = forest

    def assert_rejected(message, transitions, rewards, layout="pymdptoolbox", **arguments):
        with pytest.raises(rlhost.InputError, match=message):
            rlhost.solve(
                rlhost.Model(transitions, rewards, layout=layout, **arguments), discount=0.5
            )

    for convert in (
        lambda tensor: tensor,
        lambda tensor: [sparse.csr_array(matrix) for matrix in tensor],
    ):
        assert_rejected(
            "state 2, action 1: .* sum to 1.5", convert(replace_entry(p, (1, 2, 1), 0.5)), r
        )
        assert_rejected(
            "state 1, action 0: .* next state 1 is -1", convert(replace_entry(p, (0, 1, 1), -1)), r
        )
        assert_rejected(
            "state 1, action 0: .* is nan", convert(replace_entry(p, (0, 1, 1), np.nan)), r
        )
        assert_rejected(
            "state 2, action 0: the reward is inf", convert(p), replace_entry(r, (2, 0), np.inf)
        )
    assert_rejected("state 1 has no legal action", p, replace_entry(r, 1, -np.inf))
    assert_rejected(r"rewards: expected the shape .* not \(2, 3\)", p, r.T)
    assert_rejected(r"expected the shape \(states, actions, states\)", p, r, "quantecon")
    assert_rejected(r"expected the shape \(actions, states, states\)", r, p)
    assert_rejected("expected an array of real numbers", p, r * 1j)
    assert_rejected("expected an array of real numbers", [[[1], [1, 2]]], r)
    assert_rejected("has masked entries", p, np.ma.masked_equal(r, 1))
    assert_rejected("layout: expected", p, r, "mdp")
    assert_rejected("the model has no state '3'", p, r, start=3)
    assert_rejected("`start` sum to 2", p, r, start=[1, 1, 0])
    assert_rejected("state 0, which is terminal", p, r, start=0, terminal=[0])
    assert_rejected("terminal state 3 is outside", p, r, terminal=[3])

    def assert_pairs_rejected(message, states, actions, columns=(0, 1), first=(0, 1, 2)):
        rows = sparse.csr_array(np.eye(2))
        rows.indices, rows.indptr = np.array(columns), np.array(first)
        assert_rejected(message, rows, [0, 0], "quantecon", s_indices=states, a_indices=actions)

    assert_pairs_rejected("the state 2 is outside 0 to 1", [0, 2], [0, 0])
    assert_pairs_rejected("state 1 has the action -1", [0, 1], [0, -1])
    assert_pairs_rejected("item 1 is 0.5, not a whole number", [0, 1], [0, 0.5])
    assert_pairs_rejected(
        "state 1, action 0: the next state 2 is outside", [0, 1], [0, 0], columns=(0, 2)
    )
    assert_pairs_rejected(
        "is 4294967297, not a whole number", [0, 1], [0, 0], columns=(0, 2**32 + 1)
    )
    assert_pairs_rejected("`first_outcome` does not ascend", [0, 1], [0, 0], first=(0, 9, 2))
    corrupt = sparse.csr_array(np.eye(2))
    corrupt.indptr = np.array([0, 9, 2])
    assert_rejected(r"transitions\[0\]: its indptr", [corrupt], [0, 0])
    duplicates = {"s_indices": [0, 0], "a_indices": [3, 3]}
    assert_rejected(
        "state 0 and action 3 have more than one row", [[1], [1]], [0, 0], "quantecon", **duplicates
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"problem": "tax"}, "did you mean 'taxi'"),
        ({"problem": "cart_pole"}, "it needs a finite set of states"),
        ({"problem": "taxi", "agent": "sarsa"}, "sarsa is a learner"),
        ({"problem": "taxi", "discount": 2}, "must be at most 1"),
        ({"problem": "taxi", "discount": 0.5, "average": True}, "has no discount"),
        ({"problem": "taxi", "params": {"masked": object()}}, "not JSON-serialisable"),
        ({"problem": "absent.csv"}, "there is no file"),
        ({"problem": np.eye(2)}, "arrays need `rewards` and a `layout`"),
        ({"problem": np.eye(2), "rewards": [0, 0]}, 'need a `layout`, "pymdptoolbox" or'),
        ({"problem": gymnasium.make("CartPole-v1")}, "has no table `P`"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    with pytest.raises(rlhost.InputError, match=message):
        rlhost.solve(**arguments)


def test_exported_matrices_have_the_same_values():
    exported = rlhost.matrices("blackjack")
    transitions, rewards, s_indices, a_indices = exported[:4]
    values = np.zeros(len(exported.start))
    for _ in range(30):
        best = np.full(len(values), -np.inf)
        np.maximum.at(best, s_indices, rewards + transitions @ values)
        values = best
    solution = rlhost.solve("blackjack")
    assert exported.observations[-1] == -1
    assert_allclose(values[:-1], solution.values[exported.observations[:-1]], atol=1e-12)
    assert exported.start_reward + exported.start @ values == pytest.approx(solution.start_value)


def test_values_are_independent_of_threading():
    exported = rlhost.matrices("car_rental", params={"max_cars": 12})
    indices = {"s_indices": exported.s_indices, "a_indices": exported.a_indices}
    model = rlhost.Model(*exported[:2], layout="quantecon", **indices)
    rlhost.set_threads(1)
    single_threaded = rlhost.solve(model, discount=0.9).values
    rlhost.set_threads(0)
    with ThreadPoolExecutor(4) as pool:
        for solution in pool.map(lambda _: rlhost.solve(model, discount=0.9), range(12)):
            assert_array_equal(solution.values, single_threaded)

"""Tests of signals, forking and library loading, each in a Python subprocess."""

import shutil

import pytest

# The thread that sends the signal can run only if the call has released the GIL. Uninterrupted,
# each call would exceed the fixture's timeout.
INTERRUPT_SCRIPT = """
    import os, signal, sys, threading
    sys.modules["gymnasium"] = None
    import rlhost
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        {call}
    except KeyboardInterrupt:
        print("stopped", rlhost.solve("cliff_walking").start_value)
"""
SLOW_SOLVE_ARGUMENTS = (
    "agent='value_iteration', agent_params={'max_iterations': 1e15}, discount=1 - 1e-13"
)
LONG_MANIFEST = "{'environment': {'type': 'taxi'}, 'agents': [{'type': 'sarsa'}], 'steps': 1e13}"


@pytest.mark.parametrize(
    "call",
    [
        f"rlhost.solve([[[0, 1], [1, 0]]], [1, 0], layout='pymdptoolbox', {SLOW_SOLVE_ARGUMENTS})",
        "rlhost.solve('car_rental', params={'max_cars': 60}, horizon=20_000)",
        f"rlhost.run({LONG_MANIFEST})",
    ],
)
def test_sigint_interrupts_long_call(run_python, call):
    assert run_python(INTERRUPT_SCRIPT.format(call=call)) == "stopped -13.0\n"


def test_solve_works_after_fork(run_python):
    script = """
        import multiprocessing, rlhost
        def value(discount):
            return rlhost.solve("car_rental", discount=discount).start_value
        before = value(0.9)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(value, [0.9, 0.9]) == [before, before])
    """
    assert run_python(script) == "True\n"


def test_plugin_path_is_registered_and_corrupt_library_is_skipped(
    run_python, get_plugin_path, tmp_path
):
    shutil.copy(get_plugin_path("plain_c"), tmp_path)
    library_bytes = get_plugin_path("toys").read_bytes()
    (tmp_path / "truncated.so").write_bytes(library_bytes[: len(library_bytes) // 4])
    script = """
        import gymnasium, rlhost
        print(gymnasium.make("rlhost/c_corridor-v0", length=7).observation_space)
    """
    assert run_python(script, RLHOST_PLUGIN_PATH=str(tmp_path)) == "Discrete(7)\n"

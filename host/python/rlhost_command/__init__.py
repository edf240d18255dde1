"""The `rlhost` command of the wheel. It avoids importing the package, which slows start-up."""

import os
import signal
import subprocess
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(os.path.dirname(__file__)), "rlhost", "bin", "rlhost")
    if os.name == "nt":
        # On Windows exec returns before the program exits. The console sends it Ctrl-C directly.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    # Python ignores these signals, and the program would inherit that disposition.
    for signal_number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(signal_number, signal.SIG_DFL)
    os.execv(program, [program, *sys.argv[1:]])

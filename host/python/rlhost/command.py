"""Runs the bundled command in a subprocess, so that a plugin crash cannot terminate Python."""

import os
import re
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from rlhost.errors import Error, InputError

PROGRAM = Path(__file__).parent / "bin" / "rlhost"
INPUT_ERROR_STATUS = 2


@dataclass(frozen=True)
class CommandResult:
    status: int
    output: str
    log: str

    def get_messages(self, level: str) -> list[str]:
        """Returns the log entries of `level`. An entry may span several lines."""
        parts = re.split(r"^(debug|info|warning|error): ", self.log, flags=re.MULTILINE)
        entries = zip(parts[1::2], parts[2::2], strict=True)
        return [text.rstrip() for entry_level, text in entries if entry_level == level]

    def make_exception(self) -> Error:
        message = "\n".join(self.get_messages("error")) or self.log.strip()
        exception_type = InputError if self.status == INPUT_ERROR_STATUS else Error
        return exception_type(message or f"the command exited with status {self.status}")


def execute(*arguments: str | os.PathLike[str]) -> CommandResult:
    """Runs the command. Ctrl-C waits for it to write a checkpoint; a second Ctrl-C kills it."""
    with subprocess.Popen(
        [PROGRAM, *arguments],
        # Under an MPI launcher this process is the rank, and its child must not join as one.
        env=os.environ | {"RLHOST_MPI": "0"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
    ) as process:
        try:
            output, log = process.communicate()
        except BaseException:
            _interrupt_and_wait(process)
            raise
    return CommandResult(process.returncode, output, log)


def _interrupt_and_wait(process: subprocess.Popen[str]) -> None:
    try:
        # Windows cannot signal one process, but sends Ctrl-C to every process of the console.
        if os.name != "nt":
            process.send_signal(signal.SIGINT)
        process.communicate()
    finally:
        process.kill()

"""Holds a writer back just before its commit, so that a test decides who wins the race."""

import fcntl
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.command import SANITIZER_REPORT, TIMEOUT_SECONDS, command_line

ASIDE = ".silt-*.tmp"


@dataclass
class Outcome:
    code: int = -1
    stdout: bytes = b""
    stderr: str = ""


class Held:
    """A writer puts its commit aside, and then waits for the lock that log clean-up takes."""

    def __init__(self, command: str, table: object, *args: object) -> None:
        log = Path(str(table)) / "_delta_log"
        lock = os.open(log, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            others = set(log.glob(ASIDE))
            line = command_line(command, table, *args)
            self.writer = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            while self.writer.poll() is None and set(log.glob(ASIDE)) <= others:
                time.sleep(0.001)
            self.is_waiting = self.writer.returncode is None
            if self.is_waiting:
                self.writer.send_signal(signal.SIGSTOP)
                os.waitpid(self.writer.pid, os.WUNTRACED)
        finally:
            os.close(lock)

    def finish(self) -> Outcome:
        self.writer.send_signal(signal.SIGCONT)
        stdout, stderr = self.writer.communicate(timeout=TIMEOUT_SECONDS)
        outcome = Outcome(self.writer.returncode, stdout, stderr.decode())
        assert outcome.code >= 0 and not SANITIZER_REPORT.search(stderr), outcome.stderr
        return outcome


@contextmanager
def held(command: str, table: object, *args: object) -> Iterator[Outcome]:
    """The command reads the table before the block, and tries to commit after it."""
    writer, outcome = Held(command, table, *args), Outcome()
    assert writer.is_waiting, f"it ended without a commit: {writer.finish()}"
    try:
        yield outcome
    finally:
        vars(outcome).update(vars(writer.finish()))

"""Runs the `silt` command. $SILT names the program; by default it is build/silt."""

import json
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

ROOT = Path(__file__).resolve().parents[2]
SILT = Path(os.environ.get("SILT") or ROOT / "build" / "silt").absolute()

# Only a hang should reach this, even under sanitizers on a busy machine.
TIMEOUT_SECONDS = 300

# A sanitizer exits with status 1, as a refusal does, so its report is what tells them apart.
SANITIZER_REPORT = re.compile(rb"(ERROR|WARNING|SUMMARY): \w+Sanitizer|:\d+:\d+: runtime error: ")


def command_line(*args: object) -> list[str]:
    """The argument vector, for a test that has to start the process itself."""
    return [str(SILT), *map(str, args)]


def environment() -> dict[str, str]:
    """A copy. Starting a process on the real one fails if pytest's thread changes it just then."""
    values = {name: os.environ.get(name) for name in os.environ}
    return {name: value for name, value in values.items() if value is not None}


def silt(
    *args: object,
    stdin: bytes = b"",
    code: int | None = 0,
    under: Sequence[str] = (),
    **options: Any,
) -> subprocess.CompletedProcess[bytes]:
    """Runs silt and requires the exit status `code`, or any if that is None.

    Death by a signal and a sanitizer's report always fail. `under` is a program that starts silt,
    with its arguments. `options` go to subprocess.run.
    """
    line = [*under, *command_line(*args)]
    defaults = {"stdout": subprocess.PIPE, "timeout": TIMEOUT_SECONDS, "env": environment()}
    options = {**defaults, **options}
    done = subprocess.run(line, input=stdin, stderr=subprocess.PIPE, check=False, **options)
    story = f"{' '.join(line)}\n{done.stderr.decode(errors='replace')}"
    assert done.returncode >= 0, f"killed by signal {-done.returncode}: {story}"
    assert not SANITIZER_REPORT.search(done.stderr), f"sanitizer report: {story}"
    assert code in (None, done.returncode), f"exit status {done.returncode}, not {code}: {story}"
    return done


def silt_table(*args: object, **options: Any) -> pa.Table:
    """The rows that a command writes, fully validated."""
    output = silt(*args, "--format", "arrow", **options).stdout
    table = pa.ipc.open_stream(output).read_all()
    table.validate(full=True)
    return table


def silt_rows(*args: object, **options: Any) -> list[dict[str, Any]]:
    return list(silt_table(*args, **options).to_pylist())


def silt_report(*args: object, **options: Any) -> dict[str, Any]:
    """The JSON report of a command such as `info` or `sync`."""
    return dict(json.loads(silt(*args, "--format", "json", **options).stdout))


def silt_error(*args: object, code: int = 1, **options: Any) -> str:
    """What a command that has to fail says on stderr."""
    return silt(*args, code=code, **options).stderr.decode()

"""Runs the command under caps on its CPU time, its address space and its stacks."""

import subprocess
from pathlib import Path

import pyarrow as pa

from support.command import SILT, silt, silt_table

MIB = 2**20

# Sanitizers map terabytes and swell stack frames, and they and coverage take several times as long.
INSTRUMENTED = any(
    name in SILT.read_bytes() for name in (b"__asan_init", b"__tsan_init", b"gcov", b"__llvm_prf")
)

# What docs/reliability.md says that a thread needs. silt's own threads take their size from it too.
STACK = MIB // 2

# Each thread has a stack and a heap of its own, so their number must not depend on the machine.
THREADS = ("--threads", 2)


def capper(mib: int = 512, seconds: int = 8) -> list[str]:
    """Past a cap, silt is killed or out of memory. A preexec_fn would cost a fork of pytest."""
    if INSTRUMENTED:
        return ["prlimit", "--core=0", f"--cpu={20 * seconds}"]
    return ["prlimit", "--core=0", f"--cpu={seconds}", f"--as={mib * MIB}", f"--stack={STACK}"]


def file_size_capper(size: int) -> list[str]:
    """A build for coverage could not write its counts under the cap, and would say so."""
    return ["env", "LLVM_PROFILE_FILE=/dev/null", "prlimit", f"--fsize={size}"]


def run(*args: object, code: int | None = 0, **cap: int) -> subprocess.CompletedProcess[bytes]:
    return silt(*args, *THREADS, code=code, under=capper(**cap))


def rows(*args: object, **cap: int) -> pa.Table:
    return silt_table(*args, *THREADS, under=capper(**cap))


def refusal(*args: object, code: int = 1, **cap: int) -> str:
    return run(*args, code=code, **cap).stderr.decode()


def refused_input(path: Path, **cap: int) -> str:
    """Why a file cannot make a table. The message names the file, and nothing is committed."""
    table = path.with_name("table")
    message = refusal("append", table, path, **cap)
    assert path.name in message
    assert not list(table.glob("_delta_log/*.json"))
    return message


def write_with_hole(path: Path, head: bytes, size: int, tail: bytes = b"") -> Path:
    """Between the two parts lie `size` zeros, which take no room on the disk."""
    with path.open("wb") as file:
        file.write(head)
        file.truncate(len(head) + size)
        file.seek(len(head) + size)
        file.write(tail)
    return path

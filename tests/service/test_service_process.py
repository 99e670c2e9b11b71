"""The process of a service: how it starts and stops, and the modules that it loads."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from support.command import ROOT, SILT, TIMEOUT_SECONDS, command_line, silt, silt_error, silt_report
from support.server import NEVER
from support.sync_client import inserted, inserts, wait_until
from support.tables import check

HEAVY = re.compile(r"libpq|libssl|libcrypto|libnghttp2|libprotobuf|silt-\w+\.so")


def with_usual_signals():
    """A test runner in the background inherits some as ignored, which silt would respect."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_commits_what_has_ended(server, number):
    client = server.start("--set", "a=b", lag=NEVER, preexec_fn=with_usual_signals).connect()
    client.send("t", inserts(1), 1)
    client.send("t", inserts(2))
    server.process.send_signal(number)
    assert server.process.wait(TIMEOUT_SECONDS) == 0
    check(server.root / "t", inserted(1))
    assert silt_report("info", server.root / "t")["configuration"] == {"a": "b"}


def test_a_last_commit_that_fails_is_not_a_clean_stop(server):
    silt("create", server.root / "t", "--schema", "id long, a string, b string not null")
    server.start(lag=NEVER).connect("bad").send("t", inserts(1), 1)
    server.connect("good").send("u", inserts(1), 1)
    server.stop(code=1)
    assert re.search(r'ERROR .*"b"', server.said().splitlines()[-1])
    check(server.root / "u", inserted(1))


def test_an_earlier_refusal_does_not_spoil_the_stop(server):
    silt("create", server.root / "t", "--schema", "id long, a string, b string not null")
    server.start().connect("bad").send("t", inserts(1), 1)
    server.await_line('ERROR .*"b"')
    server.stop(code=0)


def test_a_second_signal_kills(tmp_path):
    """The first cannot end it, since its log is a pipe that is full."""
    read_end, write_end = os.pipe()
    line = command_line("serve", "--root", tmp_path, "--listen", "127.0.0.1:0")
    with open(read_end, "rb") as log, subprocess.Popen(line, stderr=write_end) as process:
        try:
            assert b"listening" in log.readline()
            filler = os.open(f"/proc/self/fd/{write_end}", os.O_WRONLY | os.O_NONBLOCK)
            with pytest.raises(BlockingIOError):
                while True:
                    os.write(filler, bytes(4096))
            os.close(filler)
            wait_until(lambda: process.terminate() or process.poll() is not None, "it to die")
            assert process.returncode == -signal.SIGTERM
        finally:
            process.kill()
            os.close(write_end)


def test_one_process_owns_a_root(server):
    server.start()
    for line in [("serve", "--listen", "127.0.0.1:0"), ("replicate", "port=x", "--publication=p")]:
        message = silt_error(*line, "--root", server.root)
        assert f"{server.root}: another process owns this root" in message
    assert server.connect().send("t", inserts(1), 1).accepted


def test_the_password_leaves_the_command_line(tmp_path):
    """The database is a socket that never answers, so silt stays as it is while it is looked at."""
    with socket.create_server(("127.0.0.1", 0)) as database:
        database.settimeout(TIMEOUT_SECONDS)
        url = f"postgresql://me:sesame@127.0.0.1:{database.getsockname()[1]}/shop"
        line = command_line("replicate", url, "--root", tmp_path, "--publication", "p")
        with subprocess.Popen(line, stderr=subprocess.PIPE) as process:
            try:
                with database.accept()[0]:
                    words = Path(f"/proc/{process.pid}/cmdline").read_text().split("\0")
                    process.terminate()
                    log = process.communicate(timeout=TIMEOUT_SECONDS)[1]
            finally:
                process.kill()
    assert words[2] == url.replace("sesame", "******")
    assert b"sesame" not in log
    assert process.returncode == 0


def loaded_by(*args, code=0):
    done = silt(*args, code=code, env=os.environ | {"LD_DEBUG": "files"})
    return "\n".join(re.findall(r"file=(\S+)", done.stderr.decode()))


def test_only_a_service_loads_its_libraries(tmp_path):
    (tmp_path / "rows.csv").write_text("id\n1\n")
    syncing = loaded_by("sync", tmp_path / "t", tmp_path / "rows.csv", "--key", "id")
    for loaded in [syncing, loaded_by("scan", tmp_path / "t"), loaded_by("serve", "--help")]:
        assert "libc.so" in loaded
        assert not HEAVY.search(loaded)
    serving = loaded_by("serve", "--root", tmp_path / "r", "--listen", "nowhere", code=2)
    assert "libnghttp2" in serving
    assert "libpq" not in serving


def test_where_a_module_is_found(tmp_path):
    program, module = tmp_path / "bin/silt", tmp_path / "lib/silt/silt-flight.so"
    for path in (program, module):
        path.parent.mkdir(parents=True)
    shutil.copy(SILT, program)
    (tmp_path / "link").symlink_to(program)

    def outcome(code):
        line = ("serve", "--root", tmp_path / "r", "--listen", "nowhere")
        return silt_error(*line, code=code, executable=tmp_path / "link")

    assert f"silt-flight.so is missing: it belongs in {program.parent} or" in outcome(1)
    assert not (tmp_path / "r").exists()
    module.write_text("not a library")
    assert "cannot load" in outcome(1)
    shutil.copy(SILT.parent / module.name, module)
    assert "an address is HOST:PORT" in outcome(2)


def example_lines():
    for command in ("serve", "replicate"):
        yield from silt("help", command).stdout.decode().split("Examples:\n")[1].splitlines()
    unit = (ROOT / "examples/silt-replicate.service").read_text().replace("\\\n", "")
    yield re.search(r"^ExecStart=(.*)", unit, re.MULTILINE)[1]


def test_examples_are_well_formed(tmp_path):
    """A copy of the program that has no modules gets as far as looking for one, and no further."""
    program = shutil.copy(SILT, tmp_path)
    lines = list(example_lines())
    assert len(lines) > 2
    for line in lines:
        assert ".so is missing" in silt_error(*shlex.split(line)[1:], executable=program)

"""A private PostgreSQL cluster on a free loopback port, for the benchmark and for the tests.

The server's programs are found through $PG_BIN, or else `pg_config --bindir`.
"""

import functools
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

PASSWORD = "only-for-scratch"

# Only a hang should reach this.
PSQL_SECONDS = 600

# PostgreSQL refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


@functools.cache
def program(name: str) -> str:
    """The path of one of PostgreSQL's programs."""
    folder = os.environ.get("PG_BIN") or subprocess.check_output(
        ["pg_config", "--bindir"], text=True
    )
    return str(Path(folder.strip(), name))


def psql_line(url: str) -> list[str]:
    return [program("psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", url]


def psql(url: str, script: str) -> str:
    """Runs a script, each statement in its own transaction unless it says otherwise."""
    environment = os.environ | {"PGCLIENTENCODING": "UTF8"}
    output = subprocess.check_output(
        psql_line(url), input=script, encoding="utf-8", env=environment, timeout=PSQL_SECONDS
    )
    return output.strip()


@dataclass(frozen=True)
class Cluster:
    folder: Path
    port: int

    def url(self, database: str = "postgres", user: str = "postgres") -> str:
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def sql(self, script: str) -> str:
        return psql(self.url(), script)

    def run(self, name: str, *args: str) -> None:
        """Runs one of the server's programs on the data folder."""
        line = [program(name), "-D", "data", *args]
        subprocess.run(line, cwd=self.folder, user=OWNER, check=True, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        self.run("pg_ctl", "-w", "-l", "log", "start")

    def stop(self, mode: str = "fast") -> None:
        self.run("pg_ctl", "-w", "-m", mode, "stop")

    def restart(self, mode: str = "fast") -> None:
        self.stop(mode)
        self.start()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def scratch_cluster(**settings: object) -> Iterator[Cluster]:
    """A running cluster that is ready for logical replication, unless `settings` say otherwise."""
    with tempfile.TemporaryDirectory() as name:
        cluster = Cluster(Path(name), free_port())
        (cluster.folder / "password").write_text(PASSWORD)
        if OWNER:
            shutil.chown(cluster.folder, OWNER)
            shutil.chown(cluster.folder / "password", OWNER)
        access = ["-U", "postgres", "-A", "scram-sha-256", "--pwfile=password"]
        cluster.run("initdb", *access, "-E", "UTF8", "--locale=C", "--no-sync")
        defaults = {
            "port": cluster.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
            "wal_level": "logical",
            "fsync": "off",
        }
        with (cluster.folder / "data" / "postgresql.conf").open("a") as file:
            file.writelines(f"{key} = '{value}'\n" for key, value in (defaults | settings).items())
        cluster.start()
        try:
            yield cluster
        finally:
            if (cluster.folder / "data" / "postmaster.pid").exists():
                cluster.stop("immediate")

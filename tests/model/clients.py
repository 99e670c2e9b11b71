"""Two ways to one table: the Python package and the command. Both take the package's arguments."""

import json
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import silt
from support import command, racing
from support.tables import encode

REFUSALS = (silt.InvalidInputError, silt.UsageError, silt.UnsupportedError, silt.NotFoundError)
ROW_COMMANDS = ("scan", "changes", "history")
FLAGS = {
    "properties": "set",
    "add_columns": "add-column",
    "rename_columns": "rename-column",
    "drop_columns": "drop-column",
    "widen_columns": "widen-column",
    "start": "from",
    "end": "to",
}
INPUT_NUMBERS = count()


@dataclass
class Outcome:
    status: str  # done, conflict or refused
    result: object = field(default_factory=dict)  # a report, rows, or the error's message


def attempt(function):
    try:
        return Outcome("done", function())
    except silt.ConflictError as conflict:
        return Outcome("conflict", str(conflict))
    except REFUSALS as refusal:
        return Outcome("refused", str(refusal))


def input_file(table, data):
    """Text as it is, and rows as Parquet or Arrow, in small pieces."""
    path = table.parent / f"input-{next(INPUT_NUMBERS)}"
    if isinstance(data, bytes):
        path.write_bytes(data)
    elif data.num_rows % 2:
        pq.write_table(data, path, row_group_size=4)
    else:
        path.write_bytes(encode(pa.Table.from_batches(data.to_batches(3), data.schema)))
    return path


class Client:
    def require(self, method, **arguments):
        outcome = self.call(method, **arguments)
        assert outcome.status == "done", f"{method} {arguments}: {outcome}"
        return outcome.result


class Library(Client):
    """It has a context of its own, whose cache of the log goes stale as others write."""

    def __init__(self, path: Path, threads: int):
        self.path = path
        self.table = silt.Table(path, context=silt.Context(threads=threads))

    def call(self, method, **arguments):
        if "data" in arguments:
            given = arguments["data"]
            arguments["data"] = [
                input_file(self.path, data) if isinstance(data, bytes) else data for data in given
            ]

        def run():
            result = getattr(self.table, method)(**arguments)
            return result.to_arrow() if method in ROW_COMMANDS else result

        return attempt(run)


def _flags(name, value):
    flag = "--" + FLAGS.get(name, name).replace("_", "-")
    if isinstance(value, bool):
        return [flag] * value
    if isinstance(value, dict):
        return [f"{flag}={key}={text}" for key, text in value.items()]
    if isinstance(value, list) and name in ("add", "remove"):
        return [f"{flag}={path}" for path in value]
    if isinstance(value, list):
        return [f"{flag}={','.join(f'`{column}`' for column in value) or 'none'}"]
    return [] if value is None else [f"{flag}={value}"]


def _outcome(method, code, stdout, stderr):
    if code:
        return Outcome("conflict" if code == 3 else "refused", stderr)
    if method in ROW_COMMANDS:
        return Outcome("done", pa.ipc.open_stream(stdout).read_all())
    return Outcome("done", json.loads(stdout))


class Command(Client):
    def __init__(self, path: Path):
        self.path = path

    def _words(self, method, arguments):
        words = [method, self.path, "--format", "arrow" if method in ROW_COMMANDS else "json"]
        words += [input_file(self.path, data) for data in arguments.pop("data", [])]
        return words + [flag for name, value in arguments.items() for flag in _flags(name, value)]

    def call(self, method, **arguments):
        done = command.silt(*self._words(method, arguments), code=None)
        return _outcome(method, done.returncode, done.stdout, done.stderr.decode())

    def hold(self, method, **arguments):
        """Runs a write up to its commit."""
        return Held(method, racing.Held(*self._words(method, arguments)))


@dataclass
class Held:
    method: str
    process: racing.Held

    def __call__(self):
        ended = self.process.finish()
        return _outcome(self.method, ended.code, ended.stdout, ended.stderr)

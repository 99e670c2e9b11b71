"""Files of each format, cut short or with a bit flipped: an error or right rows, never a crash."""

import gzip
import io
import random

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from support.capped import rows, run
from support.handmade import Table, features, write_lines

TRIALS = 12
FLAT = pa.table({"id": range(200), "word": [f"word {n % 7}" for n in range(200)]})
NESTED = FLAT.append_column("list", pa.array([[{"x": n}] * (n % 3) for n in range(200)]))


def parquet(**options):
    sink = io.BytesIO()
    pq.write_table(NESTED, sink, write_page_checksum=True, write_page_index=True, **options)
    return sink.getvalue()


def arrow(new, **options):
    sink = io.BytesIO()
    with new(sink, NESTED.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(NESTED, max_chunksize=64)
    return sink.getvalue()


def csv():
    sink = io.BytesIO()
    pa.csv.write_csv(FLAT, sink)
    return sink.getvalue()


def json_lines():
    return b"".join(b'{"id":%d,"word":"word %d"}\n' % (n, n % 7) for n in range(200))


DELTAS = {"id": "DELTA_BINARY_PACKED", "word": "DELTA_BYTE_ARRAY"}
FILES = {
    "parquet": parquet(),
    "parquet v2": parquet(
        compression="zstd", data_page_version="2.0", use_dictionary=False, column_encoding=DELTAS
    ),
    "arrow file": arrow(pa.ipc.new_file, compression="lz4"),
    "arrow stream": arrow(pa.ipc.new_stream),
    "csv": csv(),
    "json lines": json_lines(),
    "gzip": gzip.compress(json_lines(), mtime=0),
}


def flipped(data, rng, start=0, end=None):
    changed = bytearray(data)
    changed[rng.randrange(start, end or len(data))] ^= 1 << rng.randrange(8)
    return changed


def outcome(*args):
    """The rows, which are sound Arrow, or None for a refusal that is not for lack of memory."""
    done = run(*args, "--format", "arrow", code=None)
    if done.returncode != 0:
        assert done.returncode in (1, 4)
        assert done.stderr.startswith(b"silt: ") and b"out of memory" not in done.stderr
        return None
    table = pa.ipc.open_stream(done.stdout).read_all()
    # Whether text is UTF-8 is checked on its way into a table, not by `convert`.
    table.validate()
    return table


@pytest.mark.parametrize("form", FILES)
def test_an_input_that_is_cut_short(tmp_path, form):
    """Streams and text have no end mark. They may give their first rows, the last one torn."""
    rng, path, data = random.Random(form), tmp_path / "rows", FILES[form]
    path.write_bytes(data)
    whole = rows("convert", path)
    for _ in range(TRIALS):
        path.write_bytes(data[: rng.randrange(16, len(data))])
        got = outcome("convert", path)
        if got is not None:
            assert form in ("arrow stream", "csv", "json lines")
            sound = max(len(got) - (form == "csv"), 0)
            assert got[:sound].to_pylist() == whole[:sound].to_pylist()


@pytest.mark.parametrize("form", FILES)
def test_an_input_with_a_flipped_bit(tmp_path, form):
    """Without a checksum a flipped value is just another value. It cannot make many more rows."""
    rng, path = random.Random(form), tmp_path / "rows"
    for _ in range(2 * TRIALS):
        path.write_bytes(flipped(FILES[form], rng))
        got = outcome("convert", path)
        assert got is None or len(got) <= len(FLAT) + 1


@pytest.mark.parametrize("form", ["parquet", "parquet v2", "gzip"])
def test_a_flipped_bit_under_a_checksum(tmp_path, form):
    rng, path, data = random.Random(form), tmp_path / "rows", FILES[form]
    path.write_bytes(data)
    whole = rows("convert", path)
    start, end = 10, len(data)
    if form != "gzip":
        # Headers have no checksum, but the last bytes of a chunk are those of a page's body.
        chunk = pq.read_metadata(path).row_group(0).column(0)
        end = 4 + chunk.total_compressed_size
        start = end - 8
    for _ in range(TRIALS):
        path.write_bytes(flipped(data, rng, start, end))
        got = outcome("convert", path)
        assert got is None or got == whole


@pytest.mark.parametrize("part", ["commit", "checkpoint", "checksum", "hint", "vector"])
def test_a_damaged_file_of_a_table(tmp_path, part):
    table = Table(tmp_path, protocol=features(["deletionVectors"]))
    add, vector = table.masked(table.add("a.parquet", {"id": range(10)}), [1, 3, 5])
    table.commit(add)
    run("checkpoint", table)
    table.grow(10)
    whole = rows("scan", table).sort_by("id")
    checksum = table.log / f"{2:020}.crc"
    write_lines(checksum, [{**table.head[0], "metadata": table.head[1]["metaData"]}])
    path = {
        "commit": table.entry(2),
        "checkpoint": table.log / f"{1:020}.checkpoint.parquet",
        "checksum": checksum,
        "hint": table.log / "_last_checkpoint",
        "vector": vector,
    }[part]
    rng, data = random.Random(part), path.read_bytes()
    for trial in range(2 * TRIALS):
        is_cut = trial % 2 == 0
        # Cut between its lines a commit is a sound one, so only its last line is cut.
        first = data.rfind(b"\n", 0, -1) + 2 if part == "commit" else 0
        path.write_bytes(data[: rng.randrange(first, len(data))] if is_cut else flipped(data, rng))
        got = outcome("scan", table)
        if got is not None and (is_cut or part in ("hint", "vector")):
            assert got.sort_by("id") == whole
        else:
            assert got is None or len(got) <= 11

"""Small Parquet and Arrow files that claim, or unpack to, more than any memory holds."""

import struct

import pyarrow as pa
import pytest

from support.capped import MIB, refusal, refused_input, rows, run, write_with_hole
from support.handmade import Table, features, source
from support.handmade_parquet import (
    OPTIONAL,
    PLAIN,
    REPEATED,
    REQUIRED,
    RLE,
    RLE_DICTIONARY,
    Chunk,
    byte_arrays,
    data_page,
    dictionary_page,
    group,
    int32s,
    leaf,
    parquet_file,
    thrift,
    varint,
)

MOST = 2**31 - 1
ELEMENTS = 2**28
CODECS = {"snappy": 1, "gzip": 2, "brotli": 4, "zstd": 6, "lz4_raw": 7}
FIXED_LEN_BYTE_ARRAY = 7
DELTA_BINARY_PACKED = 5
ONE = Chunk(1, data_page(1, int32s(7)))


def saved(folder, data):
    path = folder / "claims"
    path.write_bytes(data)
    return path


def runs(*pairs):
    return b"".join(varint(count << 1) + bytes([level]) for count, level in pairs if count)


def list_page(count, starts_row):
    """Elements that are all the first entry of the dictionary."""
    repetitions = runs((int(starts_row), 0), (count - starts_row, 1))
    body = byte_arrays(repetitions, runs((count, 1))) + b"\0" + varint(count << 1)
    return data_page(count, body, RLE_DICTIONARY)


def list_file(*pages, element=None, entry=b"\7\0\0\0"):
    body = dictionary_page(1, entry) + b"".join(list_page(*page) for page in pages)
    count, row_count = map(sum, zip(*pages, strict=True))
    return parquet_file(element or leaf("a", REPEATED), row_count, Chunk(count, body))


@pytest.mark.parametrize(
    "pages",
    [[(MOST, True)], [(5, True), (MIB, True), *[(MIB, False)] * 255, (1, False)]],
    ids=["in one run", "over many pages"],
)
def test_a_parquet_row_with_too_many_elements(tmp_path, pages):
    message = refused_input(saved(tmp_path, list_file(*pages)))
    assert f'column "a.element", row group 0: a row holds more than {ELEMENTS} elements' in message


def test_long_parquet_rows_that_pass_the_limit_only_together(tmp_path):
    table = Table(tmp_path, [pa.field("a", pa.list_(pa.int32()))])
    data = list_file(*[(5 * MIB, True)] * 60)
    table.commit(add_bytes(table, data))
    first = rows("scan", table, "--limit", 1)["a"].combine_chunks()
    assert first.flatten() == pa.repeat(pa.scalar(7, pa.int32()), 5 * MIB)


def test_a_parquet_row_that_repeats_a_wide_entry(tmp_path):
    element = leaf("a", REPEATED, FIXED_LEN_BYTE_ARRAY, {2: 8 * MIB})
    data = list_file((100_000, True), element=element, entry=bytes(8 * MIB))
    assert "a row holds more than 2 GiB" in refused_input(saved(tmp_path, data))


def add_bytes(table, data):
    (table.root / "claims").write_bytes(data)
    return {"add": {"path": "claims", "partitionValues": {}, "size": len(data), "dataChange": True}}


def test_rows_that_would_size_a_bitmap(tmp_path):
    table = Table(tmp_path, protocol=features(["deletionVectors"]))
    data = parquet_file(leaf("id", REQUIRED), 2**40, Chunk(2**40, ONE.pages))
    table.commit(table.masked(add_bytes(table, data), [0])[0])
    cause = f"claims: the footer counts {2**40} rows: more than {2**32}"
    assert cause in refusal("scan", table)
    assert cause in refusal("delete", table, "--where", "id = 7")
    assert table.version() == 1


def test_billions_of_nulls_stream_in_little_memory(tmp_path):
    table = Table(tmp_path)
    page = data_page(MOST, byte_arrays(runs((MOST, 0))))
    data = parquet_file(leaf("id", OPTIONAL), 2 * MOST, Chunk(2 * MOST, 2 * page))
    table.commit(add_bytes(table, data))
    assert rows("scan", table, "--limit", 100_000)["id"].null_count == 100_000


@pytest.mark.parametrize("codec", CODECS)
def test_a_page_that_claims_two_gigabytes(tmp_path, codec):
    """For zstd and Brotli the page is so long that their formats would allow the claim."""
    noise = b"".join(int32s(n * n * 2654435761 % MOST) for n in range(25_000))
    body = pa.compress(noise, codec, asbytes=True)
    page = thrift({1: 0, 2: MOST, 3: len(body), 5: {1: 1, 2: PLAIN, 3: RLE, 4: RLE}})[1] + body
    data = parquet_file(leaf("a", REQUIRED), 1, Chunk(1, page, {4: CODECS[codec]}))
    message = refused_input(saved(tmp_path, data))
    assert f'column "a", row group 0: a page of {len(body)} bytes claims to hold {MOST}' in message


def with_footer(footer):
    return b"PAR1" + footer + int32s(len(footer)) + b"PAR1"


def too_deep():
    column = leaf("a", REQUIRED)
    return parquet_file([{3: REQUIRED, 4: "g", 5: 1}] * 5_000 + column, 1, ONE)


def of_pages(count, pages):
    return parquet_file(leaf("a", REQUIRED), count, Chunk(count, pages))


FALSE_COUNTS = {
    "footer is damaged": with_footer(b"\x29\xfc" + varint(MOST) + b"\0\x16\0\0"),
    "the Parquet footer is damaged": with_footer(b"\x15\2" + b"\xfc" * 100_000),
    "the schema ends inside a group": parquet_file(
        [{3: REQUIRED, 4: "g", 5: MOST}, *leaf("a", REQUIRED)], 1, ONE
    ),
    "the schema nests more than 256 levels deep": too_deep(),
    "it has 2 columns, but the schema has 1": parquet_file(
        group("g", REQUIRED, leaf("a", REQUIRED)), 1, ONE, ONE
    ),
    f"{4 * MOST - 4} bytes early": of_pages(1, dictionary_page(MOST, int32s(7)) + ONE.pages),
    "bytes early": of_pages(MOST, data_page(MOST, int32s(7))),
    "damaged": of_pages(
        MOST,
        data_page(
            MOST, varint(2**30) + varint(2**27) + varint(MOST) + b"\0\0", DELTA_BINARY_PACKED
        ),
    ),
}


@pytest.mark.parametrize("cause", FALSE_COUNTS)
def test_a_parquet_count_that_the_bytes_do_not_bear_out(tmp_path, cause):
    assert cause in refused_input(saved(tmp_path, FALSE_COUNTS[cause]))


@pytest.mark.parametrize(
    ("head", "tail", "cause"),
    [
        (b"PAR1", int32s(2**30 + 1) + b"PAR1", "the Parquet footer"),
        (b"ARROW1\0\0", int32s(2**30 + 1) + b"ARROW1", "Arrow metadata"),
        (int32s(-1, 2**30 + 8), b"", "Arrow metadata"),
    ],
    ids=["parquet", "arrow file", "arrow stream"],
)
def test_metadata_that_is_too_long(tmp_path, head, tail, cause):
    path = write_with_hole(tmp_path / "claims", head, 2**31, tail)
    assert f"{cause} is longer than 1024 MiB" in refused_input(path)


def arrow_stream(column, **options):
    sink = pa.BufferOutputStream()
    table = pa.table({"a": column})
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def with_length(data, old, new):
    assert struct.pack("<q", old) in data
    return data.replace(struct.pack("<q", old), struct.pack("<q", new))


def one_run(length):
    return pa.RunEndEncodedArray.from_arrays(pa.array([length], pa.int32()), [7])


def test_an_arrow_batch_with_too_many_rows(tmp_path):
    data = with_length(arrow_stream(pa.nulls(12345)), 12345, 2**31)
    message = refusal("convert", saved(tmp_path, data))
    assert f"claims: a batch claims {2**31} rows; the limit is {MOST}" in message


def test_an_arrow_run_of_millions_of_rows_is_read_in_pieces(tmp_path):
    path = source(tmp_path, {"a": one_run(20_000_000)})
    report = run("append", tmp_path / "t", path, "--format", "json", mib=256).stdout
    assert b"20000000" in report


@pytest.mark.parametrize("kind", ["nulls", "runs"])
def test_an_arrow_row_with_too_many_elements(tmp_path, kind):
    count = ELEMENTS + 1
    nulls = pa.Array.from_buffers(pa.null(), count, [None])
    column = pa.ListArray.from_arrays([0, 0, count], nulls if kind == "nulls" else one_run(count))
    table = tmp_path / "t"
    run("create", table, "--schema", "a array<long>")
    message = refusal("append", table, saved(tmp_path, arrow_stream(column)))
    assert f'claims: row 2, column "a": it holds more than {ELEMENTS} elements' in message
    assert len(list(table.glob("_delta_log/*.json"))) == 1


NOISE = pa.array([n**5 * 2654435761 % 2**63 for n in range(12_345)])


@pytest.mark.parametrize("codec", ["lz4", "zstd"])
@pytest.mark.parametrize("claim", [2**30, 2**62])
def test_an_arrow_buffer_that_claims_gigabytes(tmp_path, codec, claim):
    data = with_length(arrow_stream(NOISE, compression=codec), NOISE.nbytes, claim)
    assert "a compressed buffer has an impossible size" in refused_input(saved(tmp_path, data))


def test_an_arrow_buffer_that_does_unpack_to_gigabytes(tmp_path):
    """A zstd frame, in which four bytes make a block of 128 KiB of zeros."""
    blocks = 17_000
    frame = b"\x28\xb5\x2f\xfd\0\x38" + b"\2\0\x10\0" * blocks
    packed = struct.pack("<q", blocks * 2**17) + frame
    data = bytearray(arrow_stream(NOISE, compression="zstd"))
    start = data.index(struct.pack("<q", NOISE.nbytes) + frame[:4])
    data[start : start + len(packed)] = packed
    message = refused_input(saved(tmp_path, data))
    assert "a batch unpacks to more than 2048 MiB and 1000 times its size" in message

"""Where results go: formats, files, devices, and readers that go away."""

import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from support.capped import file_size_capper
from support.command import silt, silt_error, silt_report, silt_table
from support.tables import files_under


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_pipe_gets_csv(orders):
    assert silt("scan", orders).stdout == Path("orders.csv").read_bytes()
    assert silt("scan", orders, "--output", "-").stdout == Path("orders.csv").read_bytes()


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.csv", "csv"), ("a.JSONL", "jsonl"), ("a.b.arrow", "arrow"), ("a.txt", "table")],
)
def test_extension_picks_the_format(orders, name, form):
    before = files_under(Path())
    assert silt("scan", orders, "--output", name).stdout == b""
    assert Path(name).read_bytes() == silt("scan", orders, "--format", form).stdout
    assert files_under(Path()) == before | {Path(name)}


def test_format_wins_over_the_extension(orders):
    silt("scan", orders, "--output", "rows.csv", "--format", "parquet")
    assert pq.read_table("rows.csv").to_pylist() == silt_table("scan", orders).to_pylist()


@pytest.mark.parametrize("command", ["files", "history"])
def test_listings_take_the_formats_of_reports(orders, command):
    for alias, form in ("json", "jsonl"), ("text", "table"):
        expected = silt(command, orders, "--format", form).stdout
        assert silt(command, orders, "--format", alias).stdout == expected


def test_report_to_a_file(orders):
    assert silt("info", orders, "--output", "info.json").stdout == b""
    assert json.loads(Path("info.json").read_text()) == silt_report("info", orders)


def test_a_file_can_be_converted_onto_itself(orders):
    before = Path("orders.csv").read_bytes()
    silt("convert", "orders.csv", "--output", "orders.csv")
    assert Path("orders.csv").read_bytes() == before


def test_replacing_a_file_keeps_its_mode_and_links_to_it(orders):
    silt("scan", orders, "--output", "real.csv", "--limit", 0, umask=0o027)
    assert stat.S_IMODE(os.stat("real.csv").st_mode) == 0o640
    os.symlink("real.csv", "link.csv")
    silt("scan", orders, "--output", "link.csv")
    assert Path("link.csv").is_symlink()
    assert Path("real.csv").read_bytes() == Path("orders.csv").read_bytes()
    assert stat.S_IMODE(os.stat("real.csv").st_mode) == 0o640


def test_a_failure_half_way_leaves_the_old_file(large):
    Path("rows.csv").write_text("old")
    message = silt_error("scan", large, "--output", "rows.csv", under=file_size_capper(100_000))
    assert message.startswith("silt: cannot write rows.csv: ")
    assert files_under(Path()) == {Path("rows.csv")}
    assert Path("rows.csv").read_text() == "old"


def test_a_bad_output_stops_a_write_before_it_commits(orders):
    assert "no/report.json" in silt_error(
        "append", orders, "orders.csv", "--output", "no/report.json"
    )
    assert silt_report("info", orders)["version"] == 0


def test_a_fifo_is_written_directly(orders):
    os.mkfifo("fifo")
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(silt, "scan", orders, "--output", "fifo")
        assert Path("fifo").read_bytes() == Path("orders.csv").read_bytes()
        writing.result()
    assert Path("fifo").is_fifo()


def test_the_file_behind_stdout_is_not_replaced(orders):
    Path("log").write_bytes(b"earlier\n")
    with open("log", "ab") as log:
        silt("scan", orders, "--output", "log", stdout=log)
    assert Path("log").read_bytes() == b"earlier\n" + Path("orders.csv").read_bytes()


@pytest.mark.parametrize("form", ["csv", "jsonl", "arrow", "parquet", "table"])
def test_rows_to_a_closed_pipe_end_quietly(large, closed_pipe, form):
    assert silt("scan", large, "--format", form, stdout=closed_pipe).stderr == b""


def test_reports_to_a_closed_pipe_end_quietly(orders, closed_pipe):
    for args in ("info", orders), ("append", orders, "orders.csv"), ("--help",):
        assert silt(*args, stdout=closed_pipe).stderr == b""


def test_a_closed_pipe_does_not_hide_faults(orders, closed_pipe):
    next(Path(orders).glob("*.parquet")).unlink()
    assert "1 fault found" in silt_error("verify", orders, stdout=closed_pipe)


def test_a_full_disk_is_an_error(orders):
    with open("/dev/full", "wb") as full:
        for args in ("scan", orders), ("info", orders), ("--help",), ("--version",):
            message = silt_error(*args, stdout=full)
            assert message.startswith("silt: cannot write standard output: ")
            assert "No space left on device" in message
        assert "version 1 is committed" in silt_error("append", orders, "orders.csv", stdout=full)


def test_a_closed_stdout_is_an_error(orders):
    assert "standard output" in silt_error("scan", orders, preexec_fn=lambda: os.close(1))

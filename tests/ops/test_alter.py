"""`silt alter`: properties, the protocol that they need, and columns."""

import json

import pyarrow as pa
import pytest

from support.command import silt, silt_error, silt_report, silt_rows
from support.handmade import Table, features, io_stats
from support.tables import actions, check, column_types, jsonl

MAPPED = "--set=delta.columnMapping.mode=name"
WIDENING = "--set=delta.enableTypeWidening=true"
ROW = {"id": 1, "p": "a", "n": 7, "s": {"x": 2, "y": "why"}, "l": [{"z": 3}]}
LEGACY = ["appendOnly", "invariants"]


@pytest.fixture
def table(tmp_path):
    schema = "id long, p string, n int, s struct<x: int, y: string>, l array<struct<z: short>>"
    silt("create", tmp_path, "--schema", schema, "--partition-by=p")
    silt("append", tmp_path, "-", stdin=jsonl(ROW))
    return tmp_path


def info(table):
    return silt_report("info", table)


def refused(table, *args, code=1):
    version = info(table)["version"]
    message = silt_error("alter", table, *args, code=code)
    assert info(table)["version"] == version
    return message


@pytest.mark.parametrize(
    ("change", "reader", "writer", "named"),
    [
        ("--set=owner=me", 1, 2, None),
        ("--set=delta.constraints.c=id > 0", 1, 3, None),
        ("--set=delta.enableChangeDataFeed=true", 1, 4, None),
        (MAPPED, 2, 5, None),
        ("--set=delta.minWriterVersion=6", 1, 6, None),
        ("--set=delta.enableInCommitTimestamps=true", 1, 7, ["inCommitTimestamp"]),
        ("--set=delta.enableRowTracking=true", 1, 7, ["domainMetadata", "rowTracking"]),
        ("--set=delta.enableDeletionVectors=true", 3, 7, ["deletionVectors"]),
        ("--set=delta.feature.vacuumProtocolCheck=supported", 3, 7, ["vacuumProtocolCheck"]),
        ("--add-column=t timestamp_ntz", 3, 7, ["timestampNtz"]),
    ],
)
def test_the_protocol_rises_as_little_as_it_can(table, change, reader, writer, named):
    silt("alter", table, change)
    protocol = info(table)["protocol"]
    assert (protocol["minReaderVersion"], protocol["minWriterVersion"]) == (reader, writer)
    assert sorted(protocol.get("writerFeatures", [])) == sorted(LEGACY + named if named else [])
    assert bool(actions(table, 2, "protocol")) == (writer > 2)
    silt("verify", table)


def test_set_and_unset(table):
    silt("alter", table, "--set=a=1", "--set=b=2", "--set=DELTA.appendonly=true")
    silt("alter", table, "--unset=a", "--set=b=3", "--unset=delta.appendOnly")
    assert info(table)["configuration"] == {"b": "3"}
    done = silt("alter", table, "--set=b=3", "--unset=a", "--format=json")
    assert json.loads(done.stdout)["version"] is None
    assert b"no property a" in done.stderr
    assert [row["operation"] for row in silt_rows("history", table)][:2] == [
        "ALTER TABLE",
        "SET TBLPROPERTIES",
    ]


def test_a_dormant_property_stays_so_until_it_is_set(tmp_path):
    table = Table(
        tmp_path, config={"delta.enableChangeDataFeed": "true", "delta.columnMapping.mode": "id"}
    )
    table.grow(1)
    silt("alter", table, "--add-column=n int")
    assert info(table)["protocol"]["minWriterVersion"] == 2
    silt("alter", table, "--set=delta.enableChangeDataFeed=true")
    assert info(table)["protocol"]["minWriterVersion"] == 4
    assert silt_rows("scan", table) == [{"id": 1, "n": None}]


def test_add_columns(table):
    silt(
        "alter",
        table,
        "--add-column=a date, `b.c` string comment 'it''s new'",
        "--add-column=s.w double",
        "--add-column=l.element.v:int",
    )
    added = {"s": {**ROW["s"], "w": None}, "l": [{"z": 3, "v": None}], "a": None, "b.c": None}
    assert silt_rows("scan", table) == [ROW | added]
    assert info(table)["schema"]["fields"][-1]["metadata"] == {"comment": "it's new"}


def test_rename_and_drop_touch_no_file(table):
    renames = [
        "--rename-column=p=part",
        "--rename-column=s.x=a b",
        "--rename-column=l.element.z=`z.z`",
    ]
    assert io_stats("alter", table, MAPPED, "--drop-column=s.y", *renames)["writes"] <= 2
    silt("append", table, "-", stdin=jsonl({"id": 2, "part": "b", "s": {"a b": 5}}))
    first = {"id": 1, "part": "a", "n": 7, "s": {"a b": 2}, "l": [{"z.z": 3}]}
    assert info(table)["partition_columns"] == ["part"]
    assert silt_rows("scan", table, "--where=s.`a b` = 2 AND part = 'a'") == [first]
    check(table, [first, {"id": 2, "part": "b", "n": None, "s": {"a b": 5}, "l": None}])


def test_a_new_name_that_looks_like_a_path_is_pointed_out(table):
    said = silt("alter", table, MAPPED, "--rename-column=s.x=s.z").stderr
    assert b'"s.z" is one name' in said
    assert not silt("alter", table, "--rename-column=s.`s.z`=`t.z`").stderr


def test_rename_a_column_with_an_equals_sign(table):
    silt("alter", table, MAPPED, "--rename-column=n=`a=b`")
    silt("alter", table, "--rename-column=`a=b`=`c=d`")
    assert silt_rows("scan", table, "--columns=`c=d`") == [{"c=d": 7}]


def test_a_dropped_column_does_not_come_back(table):
    silt("alter", table, MAPPED, "--drop-column=n", "--add-column=n string")
    assert [row["n"] for row in silt_rows("scan", table)] == [None]
    assert info(table)["configuration"]["delta.columnMapping.maxColumnId"] == "9"


def test_the_columns_with_statistics_follow(table):
    key = "delta.dataSkippingStatsColumns"
    silt(
        "alter", table, MAPPED, f"--set={key}=id, n, s.x", "--drop-column=n", "--rename-column=s=t"
    )
    assert info(table)["configuration"][key] == "`id`,`t`.`x`"
    silt("append", table, "-", stdin=jsonl({"id": 2, "t": {"x": 5, "y": "y"}}))
    assert json.loads(actions(table, 3, "add")[0]["stats"])["minValues"] == {"id": 2, "s": {"x": 5}}


def test_widen(table):
    silt(
        "alter",
        table,
        WIDENING,
        "--widen-column=n long",
        "--widen-column=l.element.z decimal(12,2)",
    )
    silt("alter", table, "--widen-column=n decimal(22,1)", "--add-column=m map<int, array<float>>")
    silt("alter", table, "--widen-column=m.value.element double")
    fields = {field["name"]: field for field in info(table)["schema"]["fields"]}
    assert fields["n"]["metadata"]["delta.typeChanges"] == [
        {"fromType": "integer", "toType": "long"},
        {"fromType": "long", "toType": "decimal(22,1)"},
    ]
    assert fields["m"]["metadata"]["delta.typeChanges"] == [
        {"fromType": "float", "toType": "double", "fieldPath": "value.element"}
    ]
    [row] = silt_rows("scan", table, "--where=n = 7")
    assert (str(row["n"]), str(row["l"][0]["z"])) == ("7.0", "3.00")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--drop-column=n"], "takes column mapping"),
        (["--rename-column=n=m"], "takes column mapping"),
        (["--widen-column=n long"], "delta.enableTypeWidening"),
        ([WIDENING, "--widen-column=id int"], "long cannot be widened to integer"),
        ([MAPPED, "--drop-column=p"], "partitions the table"),
        ([MAPPED, "--drop-column=nope"], 'no column "nope"'),
        ([MAPPED, "--drop-column=l.element"], "not a column"),
        ([MAPPED, "--drop-column=s.x", "--drop-column=s.y"], '"s" has no columns'),
        ([MAPPED, "--rename-column=n=ID"], "twice"),
        (["--add-column=N int"], "twice"),
        (["--add-column=a int not null"], "cannot be NOT NULL"),
        (["--add-column=a int default 1"], "default"),
        (["--add-column=n.a int"], "not a struct"),
        (["--add-column=a"], "expected a type"),
        (["--set=delta.columnMapping.mode=id"], "only go from none to name"),
        (["--set=delta.columnMapping.maxColumnId=1"], "kept by the table's writers"),
        (["--set=delta.appendOnly=maybe"], "delta.appendOnly"),
        (["--unset=delta.feature.appendOnly"], "never lowers"),
        ([MAPPED, "--rename-column=n=`s`.`n`"], "more than one"),
        (["--cluster-by=id"], "both partitioned and clustered"),
        (
            ["--set=delta.enableChangeDataFeed=true", "--add-column=_change_type string"],
            "change feed",
        ),
        (
            ["--set=delta.constraints.c=n > 7"],
            'the constraint "c" (n > 7) does not hold, with n = 7',
        ),
        (["--set=delta.constraints.c=nope > 7"], "nope"),
    ],
    ids=str,
)
def test_refusals(table, args, cause):
    assert cause in refused(table, *args)


@pytest.mark.parametrize(
    "change", ["--unset=delta.columnMapping.mode", "--set=delta.columnMapping.mode=id"]
)
def test_mapping_stays_as_it_is(table, change):
    silt("alter", table, MAPPED)
    assert "only go from none to name" in refused(table, change)


@pytest.mark.parametrize(
    "name", ["delta.enableIcebergCompatV2=true", "delta.feature.futureThing=supported"]
)
def test_a_feature_that_silt_cannot_write_is_not_turned_on(table, name):
    refused(table, f"--set={name}", code=4)


@pytest.mark.parametrize(
    "args",
    [
        ["--drop-column=n"],
        ["--rename-column=n=m"],
        ["--widen-column=n long"],
        ["--drop-column=n", "--add-column=n int"],
        ["--rename-column=s=t"],
    ],
    ids=str,
)
def test_a_column_that_a_rule_rests_on_stays(table, args):
    silt("alter", table, MAPPED, WIDENING, "--set=delta.constraints.c=n > s.x")
    assert 'the constraint "c" (n > s.x) rests on it' in refused(table, *args)
    silt("alter", table, "--drop-column=s.y")
    silt("alter", table, "--unset=delta.constraints.c", *args)


def test_a_constraint_binds_live_rows_only(tmp_path):
    table = Table(tmp_path, protocol=features(["deletionVectors"]))
    table.commit(table.masked(table.add("a.parquet", {"id": [-1, 1]}), [0])[0])
    silt("alter", table, "--set=delta.constraints.positive=id > 0")
    assert "checkConstraints" in info(table)["protocol"]["writerFeatures"]


def test_a_constraint_that_silt_cannot_compute_can_be_dropped(tmp_path):
    protocol = {"minReaderVersion": 1, "minWriterVersion": 3}
    table = Table(
        tmp_path,
        {"s": pa.string()},
        config={"delta.constraints.c": "s RLIKE 'a'"},
        protocol=protocol,
    )
    assert "s RLIKE 'b'" in refused(table, "--set=delta.constraints.d=s RLIKE 'b'", code=4)
    silt("alter", table, "--add-column=n int")
    silt("alter", table, "--unset=delta.constraints.c")
    silt("append", table, "-", stdin=b"id\n1\n")
    assert column_types(table.root) == {"id": "long", "s": "string", "n": "integer"}


def test_clustering_columns(tmp_path):
    def columns(version):
        [domain] = actions(tmp_path, version, "domainMetadata")
        return json.loads(domain["configuration"])["clusteringColumns"]

    silt("create", tmp_path, "--schema=a int, s struct<b: int>, c binary", "--cluster-by=A")
    silt("alter", tmp_path, MAPPED, "--cluster-by=s.b,a")
    silt("alter", tmp_path, "--rename-column=a=z")
    assert (columns(0), columns(1)) == ([["a"]], [["s", "b"], ["a"]])
    assert "a clustering column cannot be dropped" in refused(tmp_path, "--drop-column=z")
    assert "no statistics" in refused(tmp_path, "--cluster-by=c")
    assert 'no column "s.x"' in refused(tmp_path, "--cluster-by=s.x")
    silt("alter", tmp_path, "--drop-column=z", "--cluster-by=none")
    assert columns(3) == []

"""Holds what is read of a table to the model."""

from collections import Counter
from itertools import accumulate, pairwise

from model import peer
from model.fields import arrow_field, frozen, shown_row
from model.predicates import random_predicate
from model.state import TIMESTAMPS


def bag(fields, rows):
    return Counter(frozen(shown_row(fields, row)) for row in rows)


def assert_same(got, expected, what):
    extra, missing = list(got - expected), list(expected - got)
    assert got == expected, f"{what} adds {extra!s:.2000}\nand lacks {missing!s:.2000}"


def check_rows(got, fields, rows, what):
    columns = [(field.name, field.type) for field in got.schema]
    assert columns == [(field.name, arrow_field(field).type) for field in fields], what
    assert_same(Counter(map(frozen, got.to_pylist())), bag(fields, rows), what)


def check_scan(run, version, scan, *, is_filtered):
    """`scan` takes the arguments of one. A version whose files may be gone may also be refused."""
    fields, rows, arguments = version.definition.fields, version.rows, {}
    if is_filtered:
        where = random_predicate(run.dice, version)
        fields = run.dice.sample(fields, run.dice.randint(1, len(fields)))
        rows = list(filter(where.test, rows))
        arguments = {"where": where.sql, "columns": [field.name for field in fields]}
    what = f"the scan of version {version.number} {arguments}"
    outcome = scan(**arguments)
    if outcome.status == "done":
        check_rows(outcome.result, fields, rows, what)
        run.tally["filtered scan" if is_filtered else "scan"] += 1
    else:
        assert version.number < run.horizon, f"{what}: {outcome}"
        run.tally["scan of a lost version"] += 1


def check_info(run, version, info):
    definition, what = version.definition, f"version {version.number}: {dict(info)}"
    # Writers keep properties of their own, which the model never sets.
    known = {name for past in run.versions for name in past.definition.properties}
    stored = {name: value for name, value in info["configuration"].items() if name in known}
    assert stored == definition.properties, what
    assert info["version"] == version.number, what
    assert info["partition_columns"] == definition.names(definition.partition_by), what
    assert info["app_versions"] == version.apps, f"{what} is not {version.apps}"
    sizes = [add["size"] for add in run.layouts[version.number].files.values()]
    assert (info["num_files"], info["size_bytes"]) == (len(sizes), sum(sizes)), what


def check_version(run, version, *, is_filtered=False):
    client, number = run.client(), version.number

    def scan(**arguments):
        return client.call("scan", version=number, **arguments)

    check_scan(run, version, scan, is_filtered=is_filtered)
    if number >= run.oldest:
        check_info(run, version, client.require("info", version=number, totals=True, apps=True))


def check_verify(run, version):
    assert not run.client().require("verify", version=version.number)["faults"]
    run.tally["verify"] += 1


def check_history(run):
    client = run.client()
    history = client.require("history").to_pylist()[::-1]
    numbers = [commit["version"] for commit in history]
    assert numbers == list(range(numbers[0], run.latest.number + 1)), numbers
    assert numbers[0] <= run.oldest, numbers
    for commit in history:
        logged = run.layouts[commit["version"]].of_kind("commitInfo")[0]
        assert commit["operation"] == logged["operation"], commit
    times = [commit["timestamp"] for commit in history]
    stamped = [run.versions[number].definition.has(TIMESTAMPS) for number in numbers]
    if all(stamped):
        assert all(earlier < later for earlier, later in pairwise(times)), times
    if all(stamped) or not any(v.definition.has(TIMESTAMPS) for v in run.versions):
        rising = dict(zip(numbers, accumulate(times, max), strict=True))
        time = rising[run.dice.randint(run.oldest, run.latest.number)]
        found = client.require("info", timestamp=time.isoformat())["version"]
        assert found == max(number for number in numbers if rising[number] <= time), rising
        run.tally["travel by time"] += 1


def check_peer(run, version):
    if peer.can_read(run, version):
        what = f"deltalake's scan of version {version.number}"
        check_rows(peer.read(run.path, version), version.definition.fields, version.rows, what)
        run.tally["read by deltalake"] += 1

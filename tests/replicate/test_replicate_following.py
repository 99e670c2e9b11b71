"""A run without --once: stops, lost connections, and a server that waits or is waited for."""

import re
import socket
import time
from urllib.request import ProxyHandler, build_opener

import pytest

from scratch_cluster import scratch_cluster
from support.command import silt_rows
from support.postgres import BASIC, Source
from support.relay import Relay
from support.tables import check

LOG = "create table t (n int, doc text);"
SMALL_THEN_HUGE = """
    insert into t values (0, 'small');
    insert into t select g, repeat('x', 100) from generate_series(1, 20000) g;
"""
IMPATIENT = "?options=-c%20wal_sender_timeout%3D1s"


def test_stop_commits_and_confirms_what_waits(db: Source) -> None:
    db.step(BASIC)
    with db.follower("--metrics", "127.0.0.1:0", lag=600) as follower:
        follower.wait_for_log("following")
        address = re.search(r"127\.0\.0\.1:\d+", follower.log())[0]
        opener = build_opener(ProxyHandler({}))

        def metric(name: str) -> int:
            page = opener.open(f"http://{address}/metrics").read().decode()
            return int(re.search(rf"^silt_replicate_{name} (\d+)", page, re.MULTILINE)[1])

        db.sql("delete from t where id = 1")
        position = db.flushed()
        follower.wait_until(lambda: metric("received_lsn") >= position, "the delete")
        assert (metric("streaming"), metric("transactions_total")) == (1, 1)
        assert metric("confirmed_lsn") < position
        assert opener.open(f"http://{address}/healthz").status == 200
        follower.stop()
    db.check()
    assert db.confirmed() >= position


@pytest.mark.parametrize("memory", [1 << 20, 1 << 30], ids=["handed over", "gathered"])
def test_stop_within_a_transaction_keeps_only_whole_ones(
    db: Source, relay: Relay, memory: int
) -> None:
    db.step(LOG)
    db.sql(SMALL_THEN_HUGE)
    relay.hold_after(2_000_000)
    with db.follower("--max-memory", memory, url=relay.url(db)) as follower:
        follower.wait_until(relay.has_tripped.is_set, "a part of the transaction")
        follower.wait_until(lambda: silt_rows("scan", db.table()), "the one before it")
        follower.process.terminate()
        relay.release()
        assert follower.process.wait() == 0
    check(db.table(), [{"n": 0, "doc": "small"}])
    db.stream("")


@pytest.mark.parametrize("during", ["copy", "transaction"])
def test_lost_connection_is_made_again(db: Source, relay: Relay, during: str) -> None:
    db.sql(LOG)
    if during == "transaction":
        db.replicate()
    db.sql(SMALL_THEN_HUGE)
    relay.fail_after(1_000_000)
    with db.follower("--max-memory", 1 << 20, url=relay.url(db)) as follower:
        follower.wait_for_log("trying again")
        db.wait_for_mirror(follower)
        follower.stop()
    db.stream("")


def test_server_that_stops_answering_is_given_up(db: Source, relay: Relay) -> None:
    db.step(LOG)
    with db.follower(url=relay.url(db) + IMPATIENT, lag=5) as follower:
        follower.wait_for_log("following")
        relay.hold_after(0)
        db.sql("insert into t values (1)")
        follower.wait_for_log("stopped answering")
        follower.wait_for_log("following", 2)
    db.stream("")


def test_server_that_never_answers(db: Source) -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/db"
        assert "no answer" in db.replicate(url=f"{url}?connect_timeout=1", code=1)
        silent.accept()[0].close()
        with db.follower(url=url) as follower, silent.accept()[0]:
            follower.stop()


def test_stream_is_kept_alive_during_a_long_wait(db: Source) -> None:
    db.step(BASIC)
    waiting = "select count(*) from pg_locks where not granted"
    with db.follower(url=f"{db.url}?options=-c%20wal_sender_timeout%3D2s") as follower:
        follower.wait_for_log("following")
        with db.transaction("lock pg_enum"):
            # From another database: a new session in this one may wait for the lock itself.
            follower.wait_until(lambda: db.cluster.sql(waiting) != "0", "the comparison to wait")
            time.sleep(3)
        db.sql("delete from t where id = 1")
        db.wait_for_mirror(follower)
        assert "trying again" not in follower.log()


def test_server_can_shut_down_and_is_waited_for(tmp_path) -> None:
    with scratch_cluster() as cluster:
        db = Source.create(cluster, "db", tmp_path)
        db.step(LOG)
        with db.follower(lag=600) as follower:
            for round_, mode in enumerate(("fast", "smart", "immediate"), 1):
                follower.wait_for_log("following", round_)
                db.sql(f"insert into t values ({round_})")
                cluster.restart(mode)
            follower.wait_for_log("following", 4)
            follower.stop()
            assert "copying" not in follower.log()
        db.stream("")

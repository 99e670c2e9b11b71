"""One seed's story: takes random steps on a table, and keeps the model beside it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from model import (
    by_hand,
    checks,
    definitions,
    peer,
    races,
    snapshots,
    streams,
    syncs,
    upkeep,
    writes,
)
from model.clients import Command, Library, attempt
from model.dice import Dice
from model.feed import check_feed
from model.files import Layout, logged_versions, oldest_version
from model.learning import learn
from model.state import FEED, RETENTION, Effect, Operation, Refused, Version, without
from support.writer import Writer

# How often each is drawn. A function that plans an operation returns it.
STEPS = {
    writes.append: 10,
    writes.overwrite: 5,
    writes.delete: 6,
    writes.restore: 4,
    writes.optimize: 6,
    syncs.sync: 16,
    syncs.widening_sync: 3,
    by_hand.commit: 3,
    definitions.set_property: 5,
    definitions.raise_protocol: 1,
    definitions.constrain: 1,
    definitions.add_column: 3,
    definitions.rename_column: 4,
    definitions.drop_column: 4,
    definitions.widen_column: 5,
    definitions.cluster: 2,
    peer.write: 18,
    upkeep.checkpoint: 2,
    upkeep.age_log: 2,
    upkeep.vacuum: 2,
}
LIBRARY_STEPS = {
    by_hand.transaction: 7,
    writes.detached: 5,
    streams.keyed: 4,
    streams.keyless: 3,
    streams.copy: 1,
    snapshots.read_stale: 7,
}
# A sync that starts again takes its columns by name, and the model by id.
RESHAPING = (
    writes.restore,
    streams.copy,
    definitions.rename_column,
    definitions.drop_column,
    definitions.widen_column,
)
COMPACTION = Operation("optimize by the writer", None, None)
COUNTED = {"inserted": "insert", "updated": "update_postimage", "deleted": "delete"}


@dataclass
class Pending:
    step: int
    operation: Operation
    base: Version
    upheavals: int
    finish: Callable


class Run:
    def __init__(self, seed, folder, uses_library):
        self.dice, self.path = Dice(seed), folder / "table"
        self.command = Command(self.path)
        self.libraries = [Library(self.path, threads) for threads in (1, 3) if uses_library]
        self.steps, self.tally = [], Counter()
        self.versions, self.layouts = [], []
        self.pending, self.snapshots, self.writer = [], [], None
        self.given = set()  # identity values and row ids
        self.oldest = 0  # the first version that the log can rebuild
        self.aged = -1  # the last that is past the log's retention
        self.upheavals = 0  # counts what may take files from under an operation that waits
        self.vacuumed = -1  # the latest at the last vacuum without a retention

    @property
    def latest(self):
        return self.versions[-1]

    @property
    def layout(self):
        return self.layouts[-1]

    @property
    def horizon(self):
        """Versions from this one on must be readable."""
        return max(self.oldest, self.vacuumed)

    def library(self):
        return self.dice.choice(self.libraries)

    def client(self):
        return self.library() if self.libraries else self.command

    def sync_writer(self):
        """With little memory it spills each transaction."""
        self.writer = self.writer or Writer(self.path.parent, memory=self.dice.choice([0, 2000]))
        return self.writer

    def close_sync_writer(self):
        if self.writer:
            self.writer.__exit__()
        self.writer = None

    def is_pending(self, *kinds):
        return any(pending.operation.kind.startswith(kinds) for pending in self.pending)

    def note(self, text):
        self.steps.append(f"{len(self.steps)}. after version {len(self.versions) - 1}: {text}")

    def describe(self, operation):
        if callable(operation.call):
            return operation.story
        arguments = dict(operation.call[1])
        inputs = [
            d.to_pylist() if isinstance(d, pa.Table) else d for d in arguments.pop("data", [])
        ]
        return f"{arguments} {inputs or operation.story}"

    def play(self, length):
        try:
            nothing, operation = definitions.create(self.dice)
            self.note(f"{operation.kind} {self.describe(operation)}")
            self.client().require(operation.call[0], **operation.call[1])
            self.commit(nothing, operation, operation.effect(nothing))
            self.check_latest()
            for _ in range(length):
                self.step()
            while self.pending:
                self.finish(self.pending.pop())
            self.check_everything()
        finally:
            for pending in self.pending:
                pending.finish()
            self.close_sync_writer()

    def step(self):
        if self.pending and self.dice.chance(0.2 * len(self.pending)):
            self.finish(self.pending.pop(self.dice.randrange(len(self.pending))))
            return
        plan = self.dice.weighted(STEPS | LIBRARY_STEPS if self.libraries else STEPS)
        if plan in RESHAPING and self.is_pending("sync"):
            return
        # A compaction could clean the writer's commit away before it is read.
        if plan.__module__ == streams.__name__ and self.latest.definition.has(RETENTION):
            return
        if (operation := plan(self)) and self.is_worth_trying(operation):
            self.begin(operation)

    def is_worth_trying(self, operation):
        """Most of what would be refused, or would make all that waits conflict, is left out."""
        try:
            redefines = operation.effect(self.latest).definition != self.latest.definition
        except Refused:
            return self.dice.chance(0.4)
        return not (redefines and self.pending) or self.dice.chance(0.4)

    def begin(self, operation):
        """Some operations stop short of their commit, and wait for a later step."""
        self.note(f"{operation.kind} {self.describe(operation)}")
        if callable(operation.call):
            begun = attempt(operation.call)
            finish = begun.result if begun.status == "done" else lambda: begun
            waits = begun.status == "done" and not operation.starts_again and self.dice.chance(0.8)
        elif self.dice.chance(0.4):
            finish = self.command.hold(operation.call[0], **operation.call[1])
            is_exposed = operation.starts_again and self.is_pending("alter", "restore")
            waits = finish.process.is_waiting and not is_exposed
        else:
            finish = partial(self.client().call, operation.call[0], **operation.call[1])
            waits = False
        pending = Pending(len(self.steps) - 1, operation, self.latest, self.upheavals, finish)
        if waits and not self.latest.has_seen(operation.app):
            self.steps[-1] += " ... which waits"
            self.pending.append(pending)
        else:
            self.finish(pending)

    def finish(self, pending):
        operation, outcome = pending.operation, pending.finish()
        self.note(f"step {pending.step} ends: {outcome.status} {outcome.result}")
        is_overtaken = pending.base is not self.latest
        winners = self.versions[pending.base.number + 1 :]
        is_afresh = outcome.status == "done" and races.checks_afresh(operation, winners)
        base = self.latest if operation.starts_again or is_afresh else pending.base
        status = self.judge(operation, base, outcome, pending.upheavals < self.upheavals)
        self.tally[status] += 1
        self.tally[f"{status} after a race"] += is_overtaken
        count = logged_versions(self.path, "*[0-9].json")[-1] + 1
        if operation.kind.startswith("writer") and count == len(self.versions) + 1:
            self.commit(self.latest, COMPACTION, Effect(self.latest.definition, feed=[]))
        assert count == len(self.versions), f"the log has {count} versions"
        self.see_clean_up()
        if status == "committed":
            self.check_latest()
        elif status != "idle":
            checks.check_version(self, self.latest)

    def judge(self, operation, base, outcome, is_uprooted):
        """Requires an outcome that the model allows, and follows it."""
        winners = self.versions[base.number + 1 :]
        is_uprooted &= not operation.starts_again
        if outcome.status == "done" and outcome.result and outcome.result["skipped"]:
            assert self.latest.has_seen(operation.app), "it is skipped"
            return "skipped"
        try:
            effect = operation.effect(base)
        except Refused as reason:
            assert outcome.status != "done", f"it has to be refused: {reason}"
            return "refused"
        if outcome.status == "refused":
            has_lost_rows = any(without(effect.gone, winner.rows) for winner in winners)
            is_stale = has_lost_rows and races.checks_afresh(operation, winners)
            assert operation.may_fail or is_uprooted or is_stale, "it is refused"
            return "refused"
        if outcome.status == "conflict":
            assert is_uprooted or races.may_conflict(operation, base, effect, winners), "conflict"
            return "conflict"
        assert not self.latest.has_seen(operation.app), "it has to be skipped"
        if logged_versions(self.path, "*[0-9].json")[-1] == self.latest.number:
            is_idle = not (effect.gone or effect.new or operation.app)
            assert is_idle and self.changes_nothing(base, effect), "it commits nothing"
            return "idle"
        if races.goes_on(operation, effect, self.latest, is_uprooted):
            effect = replace(effect, definition=self.latest.definition)
        else:
            reason = races.required_conflict(operation, base, effect, winners)
            assert not reason, f"it has to conflict: {reason}"
        self.commit(self.latest, operation, effect)
        if outcome.result:
            self.check_report(outcome.result, effect)
        return "committed"

    def changes_nothing(self, base, effect):
        return effect.definition == base.definition and effect.cluster_by in (None, base.cluster_by)

    def commit(self, before, operation, effect):
        self.versions.append(before.after(operation, effect))
        self.layouts.append(Layout(self.path, self.latest, self.layouts and self.layout))
        rows = self.client().require("scan", version=self.latest.number)
        learn(self, rows)
        checks.check_rows(rows, effect.definition.fields, self.latest.rows, "the new version")
        self.tally[operation.kind] += 1
        self.tally.update(effect.definition.properties.keys())
        self.tally.update(field.rule.split(" (")[0] for field in effect.definition.fields)
        self.tally["partitions"] += bool(effect.definition.partition_by)

    def check_report(self, report, effect):
        assert report["version"] == self.latest.number
        if effect.feed:
            kinds = Counter(kind for kind, _ in effect.feed)
            assert all(report[name] == kinds[kind] for name, kind in COUNTED.items()), kinds

    def see_clean_up(self):
        oldest = oldest_version(self.path)
        expired = self.latest.number if self.latest.definition.has(RETENTION) else self.aged
        assert oldest <= max(expired, 0), f"the log is cleaned up to version {oldest}"
        self.tally["clean-up"] += oldest > self.oldest
        self.upheavals += oldest > self.oldest
        self.oldest = oldest

    def check_latest(self):
        latest = self.latest
        checks.check_version(self, latest, is_filtered=True)
        if latest.definition.has(FEED):
            check_feed(self, latest.number, latest.number)
        if self.dice.chance(0.2):
            checks.check_verify(self, latest)
        if self.dice.chance(0.03):
            checks.check_peer(self, latest)

    def check_everything(self):
        self.note("check every version")
        for version in self.versions:
            checks.check_version(self, version)
        for _ in range(6):
            start = self.dice.randint(0, self.latest.number)
            check_feed(self, start, min(self.latest.number, start + self.dice.randint(1, 8)))
            checks.check_version(self, self.versions[start], is_filtered=True)
        checks.check_history(self)
        checks.check_verify(self, self.dice.choice(self.versions[self.horizon :]))
        checks.check_verify(self, self.latest)
        checks.check_peer(self, self.latest)

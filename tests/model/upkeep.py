"""Steps that commit nothing: checkpoints, clean-up and vacuum."""

import os
import time

from model.checks import check_version
from model.files import oldest_version

FORTY_DAYS = 40 * 24 * 3600


def checkpoint(run):
    run.note("checkpoint")
    run.client().require("checkpoint")
    run.tally["checkpoint"] += 1
    run.see_clean_up()


def age_log(run):
    """Puts the first commits past their retention, so that the next checkpoint cleans up."""
    last = run.dice.randint(max(run.aged, 0), run.latest.number)
    run.note(f"age the log up to version {last}")
    for number in range(max(run.aged + 1, oldest_version(run.path)), last + 1):
        for path in (run.path / "_delta_log").glob(f"{number:020}.*"):
            then = path.stat().st_mtime - FORTY_DAYS
            os.utime(path, (then, then))
    run.aged = last
    run.upheavals += 1
    checkpoint(run)


def vacuum(run):
    """Without a retention it takes all that the latest version does not need."""
    # It cannot know which files a restore is about to bring back.
    is_forced = run.dice.chance(0.6) and not run.is_pending("restore")
    run.note(f"vacuum, forced: {is_forced}")
    arguments = {"retain_hours": 0, "force": True} if is_forced else {}
    # A file that was removed in this very millisecond is still within the retention.
    time.sleep(0.002)
    deleted = run.client().require("vacuum", **arguments)["files"]
    assert is_forced or not deleted, deleted
    run.vacuumed = run.latest.number if is_forced else run.vacuumed
    run.upheavals += is_forced
    run.tally["vacuum"] += bool(deleted)
    check_version(run, run.latest)

"""Random operations of several writers against a model (docs/reliability.md)."""

import os
import shutil
from collections import Counter

import pytest

from model.definitions import PROPERTIES
from model.run import Run
from model.state import DEFAULT

pytestmark = pytest.mark.filterwarnings("ignore::silt.SiltWarning")

STEPS = 50

# What the default seeds must have done, so that the test cannot go hollow.
BY_COMMAND = [
    *("append", "overwrite where", "delete", "sync as_roles", "restore", "commit", "alter set"),
    *("checkpoint", "vacuum", "clean-up", "committed after a race", "conflict", "refused"),
    *("filtered scan", "feed of a range", "verify", "read by deltalake"),
]
BY_LIBRARY = [
    *BY_COMMAND,
    *(f"create by {method}" for method in ("create", "append", "overwrite", "sync")),
    *("append merging", "overwrite", "transaction", "detached append", "detached overwrite"),
    *(f"sync as_{form}" for form in ("plain", "feed", "json", "debezium")),
    *(f"alter {what}" for what in ("unset", "protocol", "constraint", "cluster")),
    *(f"alter {what}" for what in ("add", "rename", "drop", "widen")),
    *(f"optimize{how}" for how in ("", " sort_by", " zorder_by", " clustered", " by the writer")),
    *(f"deltalake {what}" for what in ("append", "delete", "update", "optimize")),
    *(
        "writer keyed",
        "writer keyless",
        "writer copy",
        "sync widening",
        "skipped",
        "skipped after a race",
    ),
    *(*PROPERTIES, "partitions", "GENERATED ALWAYS AS", "GENERATED ALWAYS AS IDENTITY", DEFAULT),
    *("refresh", "travel by time", "scan of a lost version"),
]


def chosen_seeds():
    """SILT_MODEL_SEEDS is a list of seeds and ranges, such as 7,100-199."""
    parts = (part.split("-") for part in os.environ.get("SILT_MODEL_SEEDS", "").split(",") if part)
    return [seed for part in parts for seed in range(int(part[0]), int(part[-1]) + 1)]


def play(folder, default_seeds, required, *, uses_library):
    tally = Counter()
    for seed in chosen_seeds() or default_seeds:
        place = folder / str(seed)
        place.mkdir()
        run = Run(seed, place, uses_library)
        try:
            run.play(STEPS)
        except Exception as failure:
            print(*run.steps, sep="\n")
            raise AssertionError(f"SILT_MODEL_SEEDS={seed} fails, in {place}") from failure
        tally += run.tally
        shutil.rmtree(place)
    missing = [name for name in required if not tally[name]]
    assert chosen_seeds() or not missing, f"no seed came to {missing}"


@pytest.mark.loads_library
def test_through_the_library(tmp_path):
    play(tmp_path, range(26), BY_LIBRARY, uses_library=True)


def test_through_the_command(tmp_path):
    play(tmp_path, range(1008, 1011), BY_COMMAND, uses_library=False)

"""Takes what a writer was free to choose into the model, which holds it fixed from then on."""

from model.definitions import IDENTITY_START, IDENTITY_STEP
from model.fields import frozen, shown
from model.state import IS_TWIN, ROW_ID, ROW_TRACKING, ROW_VERSION, TAG, VARIANTS


def _chosen(run, scanned):
    """For each tag, the identity value, the row id and the commit version that its row has."""
    definition = run.latest.definition
    tracking = run.layout.tracking() if definition.has(ROW_TRACKING) else {}
    names = (ROW_ID, definition.tracked_since), (ROW_VERSION, definition.tracked_since)
    return {
        tag: {field.id: row[field.name] for field in definition.fields if field.is_identity}
        | dict(zip(names, tracking.get(tag, ()), strict=False))
        for tag, row in scanned.items()
    }


def _settle_variant(definition, row, scanned, chosen):
    def likeness(variant):
        values = ((shown(f, variant.get(f.id)), scanned[f.name]) for f in definition.fields)
        same = sum(frozen(ours) == frozen(theirs) for ours, theirs in values)
        return same + sum(variant.get(name) == value for name, value in chosen.items())

    best = max(row[VARIANTS], key=likeness)
    row.clear()
    row.update(best)


def _check_new(run, name, value, is_new_row):
    if isinstance(name, int):
        steps, rest = divmod(value - IDENTITY_START, IDENTITY_STEP)
        assert steps >= 0 and rest == 0, f"the identity value {value} is out of step"
    elif name[0] == ROW_VERSION:
        assert not is_new_row or value == run.latest.number, f"a new row has the version {value}"
        return
    assert (name, value) not in run.given, f"{name} {value} was given before"
    run.given.add((name, value))


def learn(run, rows):
    version = run.latest
    definition, new = version.definition, set(map(id, version.effect.new))
    scanned = {row[definition.field(TAG).name]: row for row in rows.to_pylist()}
    chosen = _chosen(run, scanned)
    for row in (row for row in version.rows if row[TAG] in scanned):
        if VARIANTS in row:
            _settle_variant(definition, row, scanned[row[TAG]], chosen[row[TAG]])
        for name, value in {} if IS_TWIN in row else chosen[row[TAG]].items():
            if name not in row:
                _check_new(run, name, value, id(row) in new)
            assert row.setdefault(name, value) == value, f"{name} is now {value} in {row}"

"""When an operation that others have overtaken must conflict, and when it must not."""

from model.state import CONSTRAINT, ISOLATION, MAPPING, without


def _minds_blind_appends(operation, base, effect):
    is_serializable = base.definition.properties.get(ISOLATION) == "Serializable"
    return is_serializable or operation.is_serializable or effect.definition != base.definition


def goes_on(operation, effect, latest, is_uprooted):
    """An append that has to look at the table again passes changes that leave its rows right."""
    ours, theirs = effect.definition, latest.definition
    looks_again = is_uprooted or operation.app or ours.has_identity
    same_rules = all(ours.has(name) == theirs.has(name) for name in (CONSTRAINT, MAPPING))
    return (
        "append" in operation.kind and looks_again and ours.fields == theirs.fields and same_rules
    )


def checks_afresh(operation, winners):
    """`commit` starts again once it has lost to a lower version of its application."""
    rivals = {winner.made_by.app[0] for winner in winners if winner.made_by.app}
    return operation.kind == "commit" and bool(operation.app) and operation.app[0] in rivals


def required_conflict(operation, base, effect, winners):
    """Why no order of the commits could give what the operation would leave; or None."""
    if any(winner.definition != base.definition for winner in winners):
        return "the definition has changed"
    if any(effect.domains.keys() & winner.effect.domains.keys() for winner in winners):
        return "the domain has changed"
    read = effect.gone + (list(filter(operation.reads, base.rows)) if operation.reads else [])
    if any(without(read, winner.rows) for winner in winners):
        return "a row that it read or removes has gone"
    minds_all = _minds_blind_appends(operation, base, effect)
    minded = (winner for winner in winners if minds_all or not winner.made_by.is_blind)
    if operation.reads and any(operation.reads(row) for w in minded for row in w.effect.new):
        return "a row has come that it would have read"
    return None


def _is_harmless(winner, operation, base, effect):
    other = winner.made_by
    if other.kind.startswith(("alter", "restore")) or winner.definition != base.definition:
        return False
    if operation.app and other.app and operation.app[0] == other.app[0]:
        return False
    if effect.domains.keys() & winner.effect.domains.keys():
        return False
    # Identity values change the metadata, and only an append makes its own again.
    if base.definition.has_identity and winner.effect.new:
        return operation.kind == "append"
    if operation.is_blind:
        return True
    if operation.kind.startswith("optimize"):
        return other.is_blind
    is_ours = not other.kind.startswith("deltalake")
    return other.is_blind and is_ours and not _minds_blind_appends(operation, base, effect)


def may_conflict(operation, base, effect, winners):
    """silt judges by files and their statistics, so it may conflict where the rows alone do not."""
    return not all(_is_harmless(winner, operation, base, effect) for winner in winners)

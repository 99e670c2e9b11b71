"""What no scan shows, read from the log and the data files without silt."""

import json
from functools import cached_property
from urllib.parse import unquote

import pyarrow.parquet as pq

from model.state import TAG

HIDDEN = [f"delta.rowTracking.materializedRow{kind}ColumnName" for kind in ("Id", "CommitVersion")]


def physical_name(logged_field):
    return logged_field["metadata"].get("delta.columnMapping.physicalName", logged_field["name"])


class Layout:
    """One version's actions, and the files that are live in it."""

    def __init__(self, table, version, before):
        self.table, self.definition = table, version.definition
        text = (table / "_delta_log" / f"{version.number:020}.json").read_text()
        self.actions = [json.loads(line) for line in text.splitlines()]
        self.metadata = (self.of_kind("metaData") or [before.metadata])[0]
        self.protocol = (self.of_kind("protocol") or [before.protocol])[0]
        self.read_so_far = before.read_so_far if before else {}
        removed = {unquote(remove["path"]) for remove in self.of_kind("remove")}
        earlier = before.files if before else {}
        self.files = {path: add for path, add in earlier.items() if path not in removed}
        self.files |= {unquote(add["path"]): add for add in self.of_kind("add")}

    def of_kind(self, kind):
        return [action[kind] for action in self.actions if kind in action]

    @property
    def features(self):
        return set(self.protocol.get("writerFeatures") or [])

    @cached_property
    def logged_fields(self):
        """Each column's entry in the schema, by its name."""
        fields = json.loads(self.metadata["schemaString"])["fields"]
        return {field["name"]: field for field in fields}

    def _column(self, path, name):
        if (path, name) not in self.read_so_far:
            file = pq.ParquetFile(self.table / path)
            values = [None] * file.metadata.num_rows
            if name in file.schema_arrow.names:
                values = file.read([name], use_threads=False)[name].to_pylist()
            self.read_so_far[path, name] = values
        return self.read_so_far[path, name]

    def tags(self, path):
        """Also of the rows that a deletion vector hides, which no live row has again."""
        logged = self.logged_fields[self.definition.field(TAG).name]
        return self._column(path, physical_name(logged))

    def tracking(self):
        """Each tag's row id and commit version."""
        found = {}
        for path, add in self.files.items():
            hidden = (self._column(path, self.metadata["configuration"][key]) for key in HIDDEN)
            rows = zip(self.tags(path), *hidden, strict=True)
            for position, (tag, row_id, version) in enumerate(rows):
                found[tag] = (
                    add["baseRowId"] + position if row_id is None else row_id,
                    add["defaultRowCommitVersion"] if version is None else version,
                )
        return found


def logged_versions(table, pattern):
    return sorted(int(path.name[:20]) for path in (table / "_delta_log").glob("0" + pattern))


def oldest_version(table):
    """The first that the log can still rebuild."""
    first_commit = logged_versions(table, "*[0-9].json")[0]
    if first_commit == 0:
        return 0
    return min(v for v in logged_versions(table, "*.checkpoint.*") if v >= first_commit - 1)

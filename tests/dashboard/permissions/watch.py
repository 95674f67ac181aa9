"""See which rows a request changed, and undo it."""

import sqlite3

from topolens import settings


class Watch:
    def __init__(self):
        self.live = sqlite3.connect(settings.home() / "topolens.db", timeout=30)
        self.saved = sqlite3.connect(":memory:")
        self.keep()

    def version(self):
        return self.live.execute("PRAGMA data_version").fetchone()

    def dump(self):
        tables = self.live.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        columns = {"chunks": "run_id, name, position"}
        return {
            (table, " ".join(map(str, row)))
            for (table,) in tables
            for row in self.live.execute(f"SELECT {columns.get(table, '*')} FROM {table}")
        }

    def changes(self):
        """The rows that came or went since `keep`, as (table, text)."""
        return self.rows ^ self.dump() if self.version() != self.seen else set()

    def keep(self):
        self.live.backup(self.saved)
        self.rows, self.seen = self.dump(), self.version()

    def undo(self):
        self.saved.backup(self.live)
        self.seen = self.version()

    def close(self):
        self.live.close()
        self.saved.close()

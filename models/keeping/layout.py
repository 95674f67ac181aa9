"""Which rows belong to a project, read from the tables' foreign keys so that every feature's rows travel.

`info={"stays": True}` on a table or column keeps it out of bundles. `info={"verbatim": True}` on a column
keeps the ids in it from being renumbered.
"""

from typing import Any

from sqlalchemy import Column, ColumnElement, Table, select

from topolens.models.schema import all_tables


def _owner_key(table: Table, seen: tuple[Table, ...] = ()) -> Any:
    """The foreign key that leads to the table's project, or None if the table is the installation's."""
    keys = sorted(table.foreign_keys, key=lambda key: (key.column.table.name != "projects", key.parent.name))
    for key in keys:
        parent = key.column.table
        owns = key.ondelete == "CASCADE" and not key.parent.nullable and parent not in (*seen, table)
        if owns and (parent.name == "projects" or _owner_key(parent, (*seen, table)) is not None):
            return key
    return None


def belongs_to(table: Table, project_id: str) -> ColumnElement[bool]:
    key = _owner_key(table)
    if key.column.table.name == "projects":
        return key.parent == project_id
    return key.parent.in_(select(key.column).where(belongs_to(key.column.table, project_id)))


def project_tables() -> list[Table]:
    """Each after those that it refers to."""
    return [table for table in all_tables().sorted_tables if _owner_key(table) is not None]


def travelling_tables() -> list[Table]:
    return [
        table for table in project_tables() if table.name != "memberships" and not table.info.get("stays")
    ]


def travelling_columns(table: Table) -> list[Column]:
    return [column for column in table.columns if not column.info.get("stays")]


def user_columns(table: Table) -> list[Column]:
    return [key.parent for key in table.foreign_keys if key.column.table.name == "users"]

"""Time the lists and polls of one project, as it grows to 100,000 notes and a million log entries.

python -m benchmarks.lists [--sqlite]
"""

import argparse
import os
import random
import statistics
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from datetime import timedelta
from typing import Any

from sqlalchemy import insert, text

from benchmarks.measuring import print_head, print_row, verdict
from benchmarks.tab import Tab
from tests import services
from tests.factories import make_graph, make_member, make_project, secret_of, the_owner
from topolens.migrations.upgrade import upgrade
from topolens.models.mapper.elements import target_of
from topolens.models.mapper.stored import load_graph
from topolens.models.notes.tables import Note, NoteVersion
from topolens.models.runs.tables import Run
from topolens.models.schema import now
from topolens.models.targets.tables import Target
from topolens.models.team.actor import Actor

SIZES = {1000: 10_000, 100_000: 1_000_000}  # notes: log entries
TARGET_MS, REPEATS = 300, 5
WORDS = [
    "time",
    "place",
    "manner",
    "purpose",
    "agent",
    "sense",
    "cluster",
    "splits",
    "joins",
    "layer",
    "token",
    "verb",
    "noun",
    "follows",
]
START = now() - timedelta(days=400)


def add_notes(actor: Actor, targets: list[Target], people: list[str], numbers: Iterable[int]) -> None:
    """One in 20 is a finding, and one in 100 is deleted."""
    notes, versions, chance = [], [], random.Random(0)
    for number in numbers:
        words, when = " ".join(chance.choices(WORDS, k=25)), START + timedelta(minutes=5 * number)
        target, claim = chance.choice(targets), "" if number % 20 else "A claim"
        shared = {"id": f"{number:016x}", "author_id": chance.choice(people), "created_at": when}
        place = {"project_id": target.project_id, "target_id": target.id, "search_text": words}
        notes.append(
            shared | place | {"is_finding": bool(claim), "deleted_at": when if number % 100 == 1 else None}
        )
        versions.append(
            shared
            | {"note_id": shared["id"], "change": "written", "number": 1, "text": words, "claim": claim}
        )
    for table, rows in ((Note, notes), (NoteVersion, versions)):
        actor.session.execute(insert(table.__table__), rows)


def add_entries(actor: Actor, project_id: str, people: list[str], count: int) -> None:
    """One in ten is a note, and the rest are views. Their hashes are not real, as no list reads them."""
    stamp = "datetime(:start, n * 30 || ' seconds')" if is_sqlite(actor) else ":start + n * interval '30 s'"
    author = " ".join(f"WHEN {number} THEN '{each}'" for number, each in enumerate(people))
    statement = f"""
        INSERT INTO activity (project_id, position, user_id, action, facts, origin, digest, created_at)
        WITH RECURSIVE numbers(n) AS (
            SELECT max(position) + 1 FROM activity UNION ALL SELECT n + 1 FROM numbers WHERE n < {count})
        SELECT '{project_id}', n, CASE n / 7 % {len(people)} {author} END,
            CASE n % 10 WHEN 0 THEN 'note.written' ELSE 'view' END,
            '{{"label": "Node of 30 tokens", "url": "/projects/{project_id}/mapper"}}', '{project_id}',
            '{"0" * 64}', {stamp}
        FROM numbers"""
    actor.session.execute(text(statement), {"start": START.isoformat() if is_sqlite(actor) else START})
    if not is_sqlite(actor):
        actor.session.execute(text("ANALYZE"))  # as autovacuum would
    actor.session.commit()


def is_sqlite(actor: Actor) -> bool:
    return actor.session.get_bind().dialect.name == "sqlite"


def cases(tab: Tab, graph: Run, person: str) -> dict[str, tuple[str, Callable[[], Any] | None]]:
    """By name: the page, and what is timed on it; or with None, opening it."""
    project, marks = f"/projects/{graph.project_id}", f"/graphs/{graph.id}/notes"
    mapper, log = f"mapper?graph={graph.id}", "review/activity"

    def typed(control: str, value: str) -> Callable[[], None]:
        return lambda: tab.change(control, "value", value)

    def poll() -> None:
        tab.change("notes-tick", "n_intervals", 1)

    found = {
        "Notes": ("notes", None),
        "Notes: search for a common word": ("notes", typed("notes-words", "place")),
        "Notes: search that finds nothing": ("notes", typed("notes-words", "absent")),
        "Notes: the deleted ones": ("notes", typed("notes-kind", "deleted")),
        "Poll for others' notes": ("notes", poll),
        "Findings": ("review", None),
        "A graph's note marks": (mapper, lambda: tab.api("read", "GET", marks)),
        "Select a node, with its notes": (
            mapper,
            lambda: tab.change("mapper-view", "data", {"graph": graph.id, "select": "node:0"}),
        ),
        "Log": (log, None),
        "Log: one person": (log, typed("activity-person", person)),
        "Log: a rare action": (log, typed("activity-action", "run")),
        "Log: up to an early day": (log, typed("activity-until", f"{START + timedelta(days=2):%Y-%m-%d}")),
    }
    return {name: (f"{project}/{path}", act) for name, (path, act) in found.items()}


def milliseconds(tab: Tab, address: str, act: Callable[[], Any] | None) -> float:
    """The median, after one try that warms the caches, of the time that all its requests take together."""
    times = []
    tab.open(address)
    for _repeat in range(REPEATS + 1):
        tab.sent.clear()
        act() if act else tab.open(address)
        assert tab.sent and not any(each.error for each in tab.sent), tab.sent
        times.append(1000 * sum(each.seconds for each in tab.sent if each.kind != "static"))
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sqlite", action="store_true", help="Instead of Postgres.")
    with ExitStack() as stack:
        os.environ.update(
            TOPOLENS_HOME=stack.enter_context(tempfile.TemporaryDirectory()), TOPOLENS_EXAMPLE="0"
        )
        os.environ.update(TOPOLENS_DATABASE_URL="", TOPOLENS_REDIS_URL="")
        if not parser.parse_args().sqlite:
            stack.callback((postgres := services.Postgres()).close)
            os.environ["TOPOLENS_DATABASE_URL"] = postgres.new_database()
        upgrade()
        owner = stack.enter_context(the_owner())
        project = make_project(owner)
        graphs = [make_graph(owner, project, layer) for layer in (1, 2, 3)]
        drawn = {run: load_graph(run) for run in graphs}
        targets = [target_of(owner, run, g.node(n)) for run, g in drawn.items() for n in range(len(g.nodes))]
        people = [make_member(owner, project, "annotator", f"person-{n}").user.id for n in range(25)]
        stack.callback((server := services.Server()).stop)
        tab = Tab(
            int(server.url.rpartition(":")[2]), secret_of(make_member(owner, project, "viewer"), "session")
        )
        columns, timed = [], cases(tab, graphs[0], people[0])
        for before, count in zip([0, *SIZES], SIZES, strict=False):
            add_notes(owner, targets, people, range(before, count))
            add_entries(owner, project.id, people, SIZES[count])
            tab.connection.close()  # the server has dropped it meanwhile
            columns.append([milliseconds(tab, *each) for each in timed.values()])
    print_head("List", *(f"{notes:,} notes, {entries:,} entries" for notes, entries in SIZES.items()))
    for name, *times in zip(timed, *columns, strict=True):
        print_row(name, *(f"{each:.0f} ms" for each in times))
    print(verdict(f"Each under {TARGET_MS} ms at the larger size", max(columns[-1]) < TARGET_MS))


if __name__ == "__main__":
    main()

"""25 people browse and annotate while a worker embeds: errors, lost writes and response times.

    python -m benchmarks.load [--seconds 300] [--users 25] [--details]

It starts Postgres, Redis, a worker, and two web processes behind nginx as docs/deployment.md sets it up.
"""

import argparse
import itertools
import os
import random
import re
import subprocess
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from sqlalchemy import select

from benchmarks.measuring import print_head, print_row, verdict
from benchmarks.streusle import CACHE, DATA, TRAIN
from benchmarks.tab import Sent, Tab
from tests import services
from tests.factories import finish, make_corpus, make_member, make_project, secret_of, the_owner
from topolens.migrations.upgrade import upgrade
from topolens.models.keeping.exporting import export_project
from topolens.models.notes.tables import NoteVersion
from topolens.models.provenance import log
from topolens.models.runs import runs
from topolens.models.runs.tables import ACTIVE, Run
from topolens.models.sessions import sessions
from topolens.models.sessions.tables import Answer
from topolens.models.team.actor import Actor
from topolens.workers import waiting
from topolens.workers.keeping.importing import import_project
from topolens.workers.sessions import steps
from topolens.workers.submit import submit

TARGET_SECONDS = 0.3
PAUSE = (2, 8)  # seconds between a person's actions
LABELS = ["time", "place", "manner"]
LISTS = ["notes", "runs", "review", "review/activity", "sessions", "boards"]


class Person:
    def __init__(self, tab: Tab, seed: int, graphs: list[Run], session_url: str) -> None:
        self.tab, self.random, self.graphs, self.session_url = tab, random.Random(seed), graphs, session_url
        self.project = f"/projects/{graphs[0].project_id}"
        self.notes: dict[str, float] = {}  # by text: when it was saved
        self.seen: dict[str, float] = {}  # and when a poll brought it
        self.answers: dict[str, list[str]] = {}

    def pause(self, share: float = 1) -> None:
        self.tab.stay(share * self.random.uniform(*PAUSE))

    def leave_trail(self, url: str) -> None:
        self.tab.api("write", "POST", f"{self.project}/activity/views", {"url": url, "label": "A view"})

    def show_graph(self) -> None:
        self.graph, self.stamp = self.random.choice(self.graphs), None
        self.tab.api("read", "GET", f"/mapper/drawing?graph={self.graph.id}")
        self.tab.change("mapper-view", "data", {"graph": self.graph.id})
        self.poll_marks()

    def poll_marks(self) -> None:
        kind, since = ("read", "") if self.stamp is None else ("poll", f"?since={self.stamp}")
        if answer := self.tab.api(kind, "GET", f"/graphs/{self.graph.id}/notes{since}"):
            self.stamp = answer["stamp"]
            for each in answer["notes"] if since else ():
                self.seen.setdefault(each["note"]["text"], time.monotonic())

    def select(self) -> None:
        chosen = f"node:{self.random.randrange(self.graph.result['nodes'])}"
        self.tab.api("read", "GET", f"/mapper/details?graph={self.graph.id}&select={chosen}")
        self.tab.change("mapper-view", "data", {"graph": self.graph.id, "select": chosen})
        self.leave_trail(f"{self.project}/mapper?graph={self.graph.id}&select={chosen}")

    def write_note(self) -> None:
        text = f"These share a **sense**; see case {self.random.getrandbits(64)}."
        self.tab.find(thread=[], part="text")["value"] = text
        self.notes[text] = time.monotonic()
        self.tab.change(self.tab.find(thread=[], part="save")["id"], "n_clicks", 1, "write")

    def browse(self, end: float) -> None:
        while time.monotonic() < end:
            self.tab.open(f"{self.project}/mapper?graph={self.graphs[0].id}")
            self.show_graph()
            self.tab.timers["marks"] = 1, self.poll_marks
            actions = [self.select, self.write_note, self.show_graph, None]
            while time.monotonic() < end and (act := self.random.choices(actions, [60, 20, 10, 10])[0]):
                self.pause()
                act()
            self.tab.open(f"{self.project}/{self.random.choice(LISTS)}")
            self.pause()

    def annotate(self, end: float) -> None:
        self.tab.open(f"{self.session_url}/queue")

        def shown() -> Any:
            return self.tab.page.components["queue-shown"]["data"]

        def attend() -> None:
            self.tab.api(
                "poll", "POST", f"/sessions/{shown()['session']}/presence", {"item_id": shown()["item"]}
            )

        self.tab.timers["presence"] = 5, attend
        while time.monotonic() < end:
            item, values = shown()["item"], [self.random.choice(LABELS), str(self.random.randint(1, 5))]
            for typed in ([values[0], ""], values):
                self.pause(0.5)
                self.tab.api("write", "PUT", f"/items/{item}/draft", {"values": typed})
            self.tab.api("write", "PUT", f"/items/{item}/answer", {"values": values})
            self.answers[item] = values
            self.tab.change("queue-wanted", "data", {"item": None})
            self.leave_trail(f"{self.session_url}/queue?item={shown()['item']}")

    def lead(self, end: float) -> None:
        self.tab.open(self.session_url)
        self.tab.stay(end - time.monotonic())


def study(owner: Actor) -> Any:
    """STREUSLE's prepositions in three layers of BERT. They are embedded once, and kept as a bundle."""
    if not (kept := CACHE / "load.topolens").exists():
        project = make_project(owner)
        corpus = make_corpus(owner, project, TRAIN, (DATA / TRAIN).read_bytes())
        finish(owner, project, "embedding", corpus=corpus.id, layers=[4, 8, 12], where="role")
        waiting.wait(runs.search(owner, project.id))
        CACHE.mkdir(parents=True, exist_ok=True)
        with kept.open("wb") as file:
            export_project(owner, project.id, file)
    with kept.open("rb") as file:
        return import_project(owner, file)


def start_nginx(stack: ExitStack, folder: str, servers: list[services.Server]) -> int:
    manual = (Path(__file__).parents[1] / "docs" / "deployment.md").read_text()
    site, port = re.findall(r"```nginx\n(.*?)```", manual, re.DOTALL)[0], services.free_port()
    site = re.sub(r"listen .*", f"listen 127.0.0.1:{port};", re.sub(r"ssl_.*", "", site))
    for number, server in enumerate(servers):
        site = site.replace(f"127.0.0.1:805{number};", f"{server.url.removeprefix('http://')};")
    scratch = "".join(f"{name}_temp_path .;" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = (
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch} {site} }}"
    )
    Path(folder, "nginx.conf").write_text(config)
    command = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    stack.callback(stack.enter_context(subprocess.Popen(command, start_new_session=True)).terminate)
    services.until(lambda: services.listening(port), what="nginx")
    return port


def keep_embedding(owner: Actor, corpus: Run, people: list[Any]) -> list[bool]:
    """Until the people are done. Gives, for each second, whether an embedding was running."""
    layers, running = ([*others, 12] for others in itertools.combinations(range(1, 12), 2)), []
    while wait(people, timeout=1).not_done:
        owner.session.expire_all()
        active = runs.search(owner, corpus.project_id, ["embedding"], ACTIVE)
        running.append(any(run.status == "running" for run in active))
        if len(active) < 2:
            asked = {"corpus": corpus.id, "layers": next(layers), "where": "role"}
            submit(owner, corpus.project_id, "embedding", asked)
        owner.session.commit()
    return running


def print_times(groups: dict[str, list[Sent]]) -> None:
    print_head("Requests", "Count", "Median", "95th percentile", "99th")
    for name, sent in groups.items():
        times = np.percentile([each.seconds for each in sent], [50, 95, 99])
        print_row(name, f"{len(sent):,}", *(f"{1000 * each:,.0f} ms" for each in times))


def report(owner: Actor, people: dict[str, Person], details: bool) -> None:
    sent = [each for person in people.values() for each in person.tab.sent]
    kinds, names = defaultdict(list), defaultdict(list)
    for each in sent:
        kinds[each.kind].append(each)
        names[f"{each.kind} {each.name}"].append(each)
    print_times({**kinds, "all": sent})
    if details:
        print_times(dict(sorted(names.items(), key=lambda item: -sum(each.seconds for each in item[1]))))
    texts = owner.session.scalars(select(NoteVersion.text)).all()
    stored = {(each.user_id, each.item_id): each.values for each in owner.session.scalars(select(Answer))}
    notes = {text: at for person in people.values() for text, at in person.notes.items()}
    delays = [at - notes[t] for each in people.values() for t, at in each.seen.items() if t not in each.notes]
    given = {(who, item): v for who, person in people.items() for item, v in person.answers.items()}
    lost = sum(texts.count(text) != 1 for text in notes) + sum(stored.get(k) != v for k, v in given.items())
    errors = [f"{each.name}: {each.error}" for each in sent if each.error]
    errors += owner.session.scalars(select(Run.message).filter_by(status="failed")).all()
    print(verdict(f"No errors ({len(errors)})", not errors), *errors[:5], sep="\n")
    print(verdict(f"No lost writes ({lost} of {len(notes)} notes and {len(given)} answers)", not lost))
    delay = np.percentile(delays or [np.nan], 95)
    print(verdict(f"Others' notes arrive within 2 s (95th percentile {delay:.2f} s)", delay < 2))
    slowest = max(np.percentile([each.seconds for each in group], 95) for group in kinds.values())
    print(verdict("95th percentile under 300 ms for each kind of request", slowest < TARGET_SECONDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--users", type=int, default=25)
    parser.add_argument("--details", action="store_true", help="Also list the times of each route.")
    asked = parser.parse_args()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        stack.callback((postgres := services.Postgres(durable=True)).close)
        stack.callback((redis := services.Redis()).stop)
        addresses = {"TOPOLENS_DATABASE_URL": postgres.new_database(), "TOPOLENS_REDIS_URL": redis.url}
        os.environ.update(addresses, TOPOLENS_HOME=folder, TOPOLENS_EXAMPLE="0")
        upgrade()
        owner = stack.enter_context(the_owner())
        project = study(owner)
        graphs = runs.search(owner, project.id, ["graph"])
        members = [make_member(owner, project, "annotator", f"person-{n}") for n in range(asked.users)]
        seated = [each.user.id for each in members[1 : 1 + asked.users * 2 // 5]]
        questions = [
            {"kind": "label", "prompt": "Sense?", "options": LABELS},
            {"kind": "rating", "prompt": "Alike?"},
        ]
        plan = sessions.Plan(name="Senses", questions=questions, members=seated, answers_needed=len(seated))
        session = steps.start(owner, project.id, plan, steps.Pick(graph=graphs[0].id, by="nodes", count=200))
        owner.session.commit()
        for graph in graphs:  # the people's threads read them, and must not share the owner's session
            owner.session.expunge(graph)
        address = sessions.url_of(session)

        # Each in a session of its own, as under a service manager, so that the scheduler treats them so.
        servers = [services.Server(apart=True) for _ in range(2)]
        for each in (*servers, services.Process("worker", apart=True)):
            stack.callback(each.stop)
        port = start_nginx(stack, folder, servers)
        people = {
            each.user.id: Person(Tab(port, secret_of(each, "session")), seed, graphs, address)
            for seed, each in enumerate(members)
        }
        end = time.monotonic() + asked.seconds

        def work(number: int, user_id: str) -> None:
            time.sleep(number / asked.users * min(10, asked.seconds / 4))
            person = people[user_id]
            (person.annotate if user_id in seated else person.browse if number else person.lead)(end)

        with ThreadPoolExecutor(asked.users) as pool:
            working = [pool.submit(work, *each) for each in enumerate(people)]
            running = keep_embedding(owner, runs.search(owner, project.id, ["corpus"])[0], working)
        report(owner, people, asked.details)
        done = runs.search(owner, project.id, statuses=["done"], limit=100_000)
        made = [run.kind for run in done if run.created_at > session.created_at]
        print(f"An embedding was running {np.mean(running):.0%} of the time. Runs finished meanwhile:")
        print(", ".join(f"{made.count(kind)} × {kind}" for kind in sorted(set(made))))
        print(
            f"Still waiting or running: {len(runs.search(owner, project.id, statuses=ACTIVE, limit=100_000))}"
        )
        print(verdict("The log's chain is intact", log.verify(owner, project.id).intact))
        for each in working:
            each.result()


if __name__ == "__main__":
    main()

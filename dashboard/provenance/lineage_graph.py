"""A lineage as Cytoscape elements: steps in the middle, what they used on the left, people on the right."""

from collections import Counter, defaultdict
from textwrap import shorten
from typing import Any

from topolens.dashboard.provenance.verdicts import STATUSES
from topolens.i18n import _, ngettext
from topolens.models.provenance.lineage import Lineage, file_hash
from topolens.models.team.tables import User
from topolens.workers.kind import describe

COLUMN, ROW, LABEL = 230, 72, 60


class _Picture:
    def __init__(self) -> None:
        self.nodes: dict[str, dict[str, Any]] = {}
        self.edges: dict[tuple[str, str], str] = {}
        self.rows: dict[str, int] = {}

    def step(self, name: str, label: str, sources: list[str], author: User) -> None:
        self.rows[name] = 1 + max((self.rows[source] for source in sources), default=-1)
        self.nodes[name] = {"label": label, "side": 0}
        self.edges |= {(source, name): "made" for source in sources}
        self.aside(f"person:{author.id}", author.name, name, 1)

    def aside(self, name: str, label: str, step: str, side: int) -> None:
        self.nodes.setdefault(name, {"label": label, "side": side})
        self.rows.setdefault(name, self.rows[step])
        self.edges[name, step] = "by" if side > 0 else "used"

    def positions(self) -> dict[str, dict[str, float]]:
        steps, taken = defaultdict(list), set()
        for name, node in self.nodes.items():
            if not node["side"]:
                steps[self.rows[name]].append(name)
        places = {
            name: (index - (len(row) - 1) / 2, y)
            for y, row in steps.items()
            for index, name in enumerate(row)
        }
        edge = max(x for x, _y in places.values()) + 1
        for name, node in self.nodes.items():
            if node["side"]:
                y = self.rows[name]
                while (node["side"], y) in taken:
                    y += 1
                taken.add((node["side"], y))
                places[name] = (node["side"] * edge, y)
        return {name: {"x": x * COLUMN, "y": y * ROW} for name, (x, y) in places.items()}


def _picture(lineage: Lineage) -> _Picture:
    picture, sources = _Picture(), defaultdict(list)
    for each in lineage.inputs:
        sources[each.run_id].append(f"run:{each.input_id}")
    asked = Counter(exchange.run_id for exchange in lineage.exchanges)
    for run in lineage.runs:
        name, digest = f"run:{run.id}", file_hash(run)
        label = shorten(describe(run), LABEL, placeholder="…") + (
            f"\nSHA-256 {digest[:10]}" if digest else ""
        )
        picture.step(name, label, sources[run.id], run.author)
        if run.model:
            revision = (run.model_revision or "")[:8]
            first = next(
                each
                for each in lineage.runs
                if (each.model, each.model_revision) == (run.model, run.model_revision)
            )
            picture.aside(f"model:{first.id}", f"{run.model.rpartition('/')[2][:30]}\n@{revision}", name, -1)
        if count := asked[run.id]:
            label = ngettext("{count:,} prompt and reply", "{count:,} prompts and replies", count)
            picture.aside(f"prompts:{run.id}", label.format(count=count), name, -1)
    by_number = {version.number: f"version:{version.id}" for version in lineage.versions}
    for version in lineage.versions:
        cited = [lineage.notes[version.note_id].target, *(citation.target for citation in version.citations)]
        earlier = [name for number, name in by_number.items() if number and number + 1 == version.number]
        label = _("Finding, version {number}").format(number=version.number)
        picture.step(
            by_number[version.number],
            label,
            [*earlier, *(f"run:{target.run_id}" for target in cited)],
            version.author,
        )
    for review in lineage.reviews:
        label = _("Review: {verdict}").format(verdict=_(STATUSES[review.verdict][0]))
        picture.step(f"review:{review.id}", label, [by_number[review.version]], review.author)
    return picture


def elements(lineage: Lineage) -> list[dict[str, Any]]:
    """A node's id is its kind and its row's id, as in `run:…`."""
    picture = _picture(lineage)
    places = picture.positions()
    nodes = [
        {
            "data": {"id": name, "label": node["label"]},
            "position": places[name],
            "classes": name.partition(":")[0],
        }
        for name, node in picture.nodes.items()
    ]
    edges = [
        {
            "data": {"source": source, "target": target},
            "classes": f"{kind} far" if picture.rows[target] > picture.rows[source] + 1 else kind,
        }
        for (source, target), kind in picture.edges.items()
    ]
    return [*nodes, *edges]

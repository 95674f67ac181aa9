"""Edit one sentence into another, and follow the focus word through the graph.

A step is on the source's side if its nodes are fewer edges from the source's nodes than from the target's.
The trajectory crosses over between its last step on that side and the next step on the target's side. It is
verified by whether independent trajectories between the same two sentences cross in the same place.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import dijkstra

from topolens.analysis.agents.edits import Pair, Sentence, bracketed, morph, pairs_between, read_sentence
from topolens.analysis.agents.explaining import prompter_for
from topolens.analysis.agents.explanation import Check, Explanation
from topolens.analysis.agents.llm import LLM, LLMError
from topolens.analysis.agents.llm_agents import SENTENCES_SHAPE, sentences_form
from topolens.analysis.agents.perturbing import vectors_of
from topolens.analysis.agents.prompts import Prompter
from topolens.analysis.agents.store import MEMORY, Store
from topolens.analysis.agents.usages import Usage, usages_of
from topolens.analysis.agents.verifying import Verdict
from topolens.analysis.agents.wording import quoted
from topolens.analysis.mapper.graph import Graph
from topolens.analysis.progress import Progress, silent
from topolens.errors import InputError
from topolens.i18n import _, ngettext

MOST_STEPS = 40
OTHERS, LEAST_OTHERS = 8, 3
SUPPORTED_SHARE, WEAK_SHARE = 0.75, 0.4
_SMALL_EDIT = 3  # words


@dataclass(frozen=True)
class Step:
    sentence: Sentence
    words: list[Pair]  # aligned with the step before
    focus: int  # the focus word's place in `words`
    size: int  # words substituted, inserted or deleted since the step before
    nodes: tuple[int, ...]  # one for a node, more for an edge, none if unattached
    row: int | None  # the nearest point
    side: int  # -1 for the source's, 1 for the target's, 0 for neither


@dataclass(frozen=True)
class Trajectory:
    steps: list[Step]  # the source, the sentences in between, the target
    crossing: tuple[int, int] | None  # two places in `steps`
    explanation: Explanation
    verdict: Verdict


def trajectory(
    graph: Graph,
    source: int,
    target: int,
    steps: int | Sequence[str] = 6,
    *,
    llm: LLM | Prompter | None = None,
    seed: int = 0,
    store: Store = MEMORY,
    progress: Progress = silent,
) -> Trajectory:
    """From one row of the graph's cloud to another. `steps` is a number of sentences, or the sentences."""
    graph.tokens([source, target])
    usages, prompter = usages_of(graph.cloud), prompter_for(llm)
    ends = usages[int(source)].key, usages[int(target)].key
    typed = steps if isinstance(steps, Sequence) else None
    count = len(steps) if isinstance(steps, Sequence) else steps
    if graph.cloud.model is None:
        raise InputError(_("Ready-made vectors have no model to embed new sentences."))
    if ends[0] == ends[1]:
        raise InputError(_("Choose two different sentences."))
    if not int(typed is None) <= count <= MOST_STEPS:
        raise InputError(_("A trajectory can have 1 to {most} steps.").format(most=MOST_STEPS))
    pairs_between(*ends)
    seeds = range(seed, seed + 1 + OTHERS)
    routes = (
        _written(prompter, ends, count, seeds)
        if prompter
        else [morph(*ends, max(count, 1), each) for each in seeds]
    )
    if typed is not None:
        routes[0] = [read_sentence(text, _focus_words(ends)) for text in typed]
    follower = _Follower(graph, source, target, store)
    followed: list[list[Step]] = []
    distinct = list(dict.fromkeys(map(tuple, routes)))
    for route in distinct:
        progress(len(followed) / len(distinct))
        followed.append(follower.follow([ends[0], *route, ends[1]]))
    own, *others = followed
    verdict, check = _agreement(graph, own, others)
    crossing = _crossing(own)
    keywords = [new or old for old, new in _crossing_edits(own)][:3]
    evidence = {"steps by": "person" if typed is not None else prompter.llm.model if prompter else "built-in"}
    explanation = Explanation(_summary(own, count), keywords, evidence=evidence)
    return Trajectory(own, crossing, explanation.checked([check]), verdict)


def _focus_words(ends: tuple[Sentence, Sentence]) -> set[str]:
    return {word.lower() for _before, word, _after in ends}


def _written(
    prompter: Prompter, ends: tuple[Sentence, Sentence], count: int, seeds: range
) -> list[list[Sentence]]:
    lines = [{"source": bracketed(ends[0]), "target": bracketed(ends[1]), "sentences in between": count}]
    room = 100 + count * max(len(bracketed(end)) for end in ends) // 2
    prompts = [
        prompter.prompt("trajectory", SENTENCES_SHAPE, lines, seed=seed, temperature=0.8, max_tokens=room)
        for seed in seeds[: 2 + LEAST_OTHERS]
    ]
    routes = [_usable(each.sentences, ends) for each in prompter.llm.ask_all(prompts, sentences_form(count))]
    if not any(routes):
        raise LLMError("malformed", _("none of its sentences is new and holds the focus word once."))
    return [route for route in routes if route]


def _usable(texts: list[str], ends: tuple[Sentence, Sentence]) -> list[Sentence]:
    """Without repeats, and without steps that lose the focus word. The summary counts what is left."""
    steps = []
    for text in texts[:MOST_STEPS]:
        with suppress(InputError):
            steps.append(read_sentence(text, _focus_words(ends)))
    return [step for step in dict.fromkeys(steps) if step not in ends]


class _Follower:
    def __init__(self, graph: Graph, source: int, target: int, store: Store) -> None:
        self.graph, self.rows, self.store = graph, (int(source), int(target)), store
        self.homes = [graph.nodes_of([row]) for row in self.rows]
        links = (graph.membership @ graph.membership.T).astype(float)
        self.hops = [
            dijkstra(links, indices=home, unweighted=True, min_only=True)
            if home
            else np.full(len(graph.nodes), np.inf)
            for home in self.homes
        ]

    def follow(self, sentences: list[Sentence]) -> list[Step]:
        between = [Usage(self.rows[0], *sentence) for sentence in sentences[1:-1]]
        located = self.graph.locate(vectors_of(self.graph.cloud, between, self.store))
        places: list[tuple[tuple[int, ...], int | None]] = [(self.homes[0], self.rows[0])]
        places += [(each.nodes, each.row) if each else ((), None) for each in located]
        places.append((self.homes[1], self.rows[1]))
        steps = []
        for before, sentence, (nodes, row) in zip(
            sentences[:1] + sentences[:-1], sentences, places, strict=True
        ):
            words, focus = pairs_between(before, sentence)
            behind, ahead = (hops[list(nodes)].min(initial=np.inf) for hops in self.hops)
            size, side = sum(old != new for old, new in words), int(ahead < behind) - int(behind < ahead)
            steps.append(Step(sentence, words, focus, size, nodes, row, side))
        return steps


def _crossing(steps: list[Step]) -> tuple[int, int] | None:
    if (steps[0].side, steps[-1].side) != (-1, 1):
        return None
    last = max(place for place, step in enumerate(steps) if step.side < 0)
    return last, next(place for place in range(last, len(steps)) if steps[place].side > 0)


def _crossing_edits(steps: list[Step]) -> list[Pair]:
    """The nearest to the focus word first."""
    if (crossing := _crossing(steps)) is None:
        return []
    words, focus = pairs_between(*(steps[place].sentence for place in crossing))
    return [
        words[at]
        for at in sorted(range(len(words)), key=lambda at: abs(at - focus))
        if len(set(words[at])) > 1
    ]


def _agreement(graph: Graph, own: list[Step], others: list[list[Step]]) -> tuple[Verdict, Check]:
    if (crossing := _crossing(own)) is None:
        return "too few", Check("crossing", None, _("There is no crossing to verify."))
    if len(others) < LEAST_OTHERS:
        return "too few", Check("crossing", None, _("Too few different trajectories join these sentences."))
    # Neighbouring nodes overlap, so a step one edge away is in the same place.
    places = [
        set(graph.nodes_of(np.concatenate([graph.nodes[node] for node in own[at].nodes]))) for at in crossing
    ]
    same = sum(
        all(
            place.intersection(steps[at].nodes)
            for place, at in zip(places, _crossing(steps) or (), strict=True)
        )
        for steps in others
    )
    summary = _("{same} of {count} independent trajectories cross in the same place.")
    summary = summary.format(same=same, count=len(others))
    edits = Counter(edit for steps in others for edit in dict.fromkeys(_crossing_edits(steps)))
    edit, count = edits.most_common(1)[0]
    if count > len(others) / 2:
        summary += " " + _("In {count} of them, {edit} at the crossing.").format(
            count=count, edit=_edit(edit)
        )
    share = same / len(others)
    verdict: Verdict = (
        "supported" if share >= SUPPORTED_SHARE else "weak" if share >= WEAK_SHARE else "unsupported"
    )
    whole = sum(old != new for old, new in pairs_between(own[0].sentence, own[-1].sentence)[0])
    if verdict == "supported" and len(_crossing_edits(own)) > max(_SMALL_EDIT, whole / 2):
        verdict = "weak"
        summary += " " + _("But most of the sentence changes at once there. Try more steps.")
    return verdict, Check("crossing", verdict == "supported", summary, share)


def _summary(steps: list[Step], asked: int) -> str:
    if crossing := _crossing(steps):
        text = _("It crosses from {start} to {end} between steps {last} and {first}, where {edits}.")
        start, end = (place_name(steps[place].nodes) for place in crossing)
        edits = [_edit(edit) for edit in _crossing_edits(steps)]
        if len(edits) > 3:
            edits[2:] = [_("{count} more words change").format(count=len(edits) - 2)]
        parts = [
            text.format(start=start, end=end, last=crossing[0], first=crossing[1], edits=", ".join(edits))
        ]
    elif steps[0].nodes and steps[-1].nodes:
        parts = [_("The source and the target share a node, so there is nothing to cross.")]
    else:
        parts = [_("The source or the target is in no node, so no crossing can be placed.")]
    between = steps[1:-1]
    if loose := sum(not step.nodes for step in between):
        text = ngettext(
            "{count} of {total} steps is unattached.", "{count} of {total} steps are unattached.", loose
        )
        parts.append(text.format(count=loose, total=len(between)))
    if len(between) != asked:
        parts.append(_("Steps asked for: {asked}; made: {made}.").format(asked=asked, made=len(between)))
    largest = max(step.size for step in steps)
    text = ngettext(
        "The largest step changes {count} word.", "The largest step changes {count} words.", largest
    )
    return " ".join([*parts, text.format(count=largest)])


def place_name(nodes: Sequence[int]) -> str:
    if len(nodes) > 1:
        return _("edge {nodes}").format(nodes="–".join(map(str, nodes)))
    return _("node {node}").format(node=nodes[0]) if nodes else _("unattached")


def _edit(pair: Pair) -> str:
    old, new = map(quoted, pair)
    text = (
        _("{old} becomes {new}") if all(pair) else _("{old} is dropped") if pair[0] else _("{new} is added")
    )
    return text.format(old=old, new=new)

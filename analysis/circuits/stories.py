"""The facts of the three views of a circuit, and their built-in narratives.

The first series of each view lists its nodes, so that a claim that one feeds another can be checked too.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Literal

from topolens.analysis.agents.explanation import Explanation
from topolens.analysis.agents.llm import LLM
from topolens.analysis.circuits.circuit import Circuit, Direction, Node
from topolens.analysis.circuits.paths import strongest_paths
from topolens.analysis.circuits.profiles import Survey
from topolens.analysis.narratives.built_in import Draft
from topolens.analysis.narratives.facts import Facts, Series
from topolens.analysis.narratives.narrating import tell
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.sequence import visible
from topolens.errors import InputError
from topolens.i18n import N_, _, quoted

View = Literal["circuit", "subnetwork", "feature"]
VIEW_NAMES: dict[View, str] = {
    "circuit": N_("Circuit"),
    "subnetwork": N_("Subnetwork"),
    "feature": N_("Feature"),
}
LISTED = 8

_NAMING = (
    "A name such as L3/41@2 is feature 41 of layer 3 at token 2, L3/?@2 is what the features there leave "
    "unexplained, word@2 is a token of the prompt, and →word is a possible next token."
)


def _series(
    circuit: Circuit, id: str, title: str, pairs: list[tuple[Node, float]], percent: bool = False
) -> Series:
    keys, names = [node.id for node, _value in pairs], [circuit.name(node) for node, _value in pairs]
    return Series(id, title, keys, names, [value for _node, value in pairs], percent)


def facts_of(
    circuit: Circuit,
    view: View = "circuit",
    node: str | None = None,
    direction: Direction = "both",
    depth: int = 1,
    survey: Survey | None = None,
) -> Facts:
    context = {"prompt": circuit.prompt}
    if view == "circuit":
        path = [id for path in strongest_paths(circuit, 1) for id in path]
        ids, series = circuit.overview() + path, _whole(circuit, path)
    elif node is None:
        raise InputError(_("This view is about one node. Say which."))
    else:
        focus, ways = circuit.node(node), direction if view == "subnetwork" else "both"
        series = _around(circuit, focus, ways) + (
            _feature(circuit, focus, survey) if view == "feature" else []
        )
        ids = [*circuit.subnetwork(node, ways, depth), *(key for each in series[:2] for key in each.keys)]
        context["about the node"] = circuit.name(focus)
    nodes = [circuit.node(id) for id in dict.fromkeys(ids) if id in circuit.numbers]
    shown = _series(
        circuit, "influence", _("influence on the output"), [(each, each.influence) for each in nodes]
    )
    numbers = [circuit.number(each.id) for each in nodes]
    links = {
        (nodes[source].id, nodes[target].id)
        for target, source in zip(*circuit.edges[numbers][:, numbers].nonzero(), strict=True)
    }
    about = f"part of an attribution graph, which traces a model's next token back to the prompt. {_NAMING}"
    return Facts(view, about, [shown, *(each for each in series if each.values)], context, links=links)


def _whole(circuit: Circuit, path: list[str]) -> list[Series]:
    effects = [(node, node.effect) for node in circuit.of_kind("feature") if node.effect is not None]
    tokens = [(node, node.influence) for node in circuit.of_kind("token") if node.position]
    logits = [(node, node.probability) for node in circuit.of_kind("logit")]
    return [
        _series(circuit, "probability", _("probability"), logits, percent=True),
        _series(circuit, "token", _("influence of a token"), tokens),
        _series(circuit, "effect", _("effect on the top logit"), effects),
        _series(
            circuit,
            "path",
            _("step on a strong path"),
            [(circuit.node(id), at + 1) for at, id in enumerate(path)],
        ),
        Series(
            "error",
            _("share of the influence"),
            ["error"],
            [_("unexplained")],
            [1 - circuit.scores.replacement],
            True,
        ),
    ]


def _around(circuit: Circuit, node: Node, direction: Direction) -> list[Series]:
    upstream = circuit.neighbours(node.id, "upstream")[:LISTED] if direction != "downstream" else []
    downstream = circuit.neighbours(node.id, "downstream")[:LISTED] if direction != "upstream" else []
    return [
        _series(circuit, "incoming", _("weight of the edge into the node"), upstream),
        _series(circuit, "outgoing", _("weight of the edge out of the node"), downstream),
    ]


def _feature(circuit: Circuit, node: Node, survey: Survey | None) -> list[Series]:
    measures = [
        ("activation", _("activation on this prompt"), node.activation, False),
        ("effect", _("effect on the top logit"), node.effect, False),
    ]
    series = []
    if survey and (profile := survey.profiles.get(node.unit)):
        measures.append(("strong", _("share of tokens on which it is strongly active"), profile.strong, True))
        words = [visible(survey.context(spot)[1]) for spot in profile.top]
        keys = [str(at) for at in range(len(words))]
        series.append(Series("contexts", _("activation in other text"), keys, words, profile.top_values))
    return [
        _series(circuit, id, title, [(node, value)], percent)
        for id, title, value, percent in measures
        if value is not None
    ] + series


def _link(draft: Draft, source: str, target: str) -> None:
    nodes = draft.facts.series[0]
    draft.claim("link", nodes, nodes.keys.index(source), other_key=target)


def _tell_circuit(draft: Draft, nodes: Series, *_others: Series) -> None:
    find = draft.facts.find
    if probability := find("probability"):
        draft.say(
            _("The model's first choice is “{name}”, with a probability of {value}."),
            **draft.ranked(probability),
        )
    if tokens := find("token"):
        draft.say(_("Of the prompt's tokens, “{name}” has most influence ({value})."), **draft.ranked(tokens))
    if (effect := find("effect")) and max(effect.values) > 0:
        draft.say(
            _("The feature “{name}” raises that choice's logit most, by {value}."), **draft.ranked(effect)
        )
    if effect and min(effect.values) < 0:
        draft.say(_("“{name}” works against it most ({value})."), **draft.ranked(effect, 1, "lowest"))
    if path := find("path"):
        for source, target in pairwise(path.keys):
            _link(draft, source, target)
        draft.say(_("A strong path runs along {names}."), names=", ".join(map(quoted, path.names)))
    if error := find("error"):
        draft.say(
            _("{value} of the influence ends in errors, and so is unexplained."), value=draft.value(error, 0)
        )


def _tell_edges(draft: Draft, nodes: Series, count: int) -> None:
    focus, name = nodes.keys[0], nodes.names[0]
    templates = {
        ("incoming", True): _("“{other}” feeds “{name}” and raises it by {value}."),
        ("incoming", False): _("“{other}” feeds “{name}” and lowers it ({value})."),
        ("outgoing", True): _("“{name}” feeds “{other}” and raises it by {value}."),
        ("outgoing", False): _("“{name}” feeds “{other}” and lowers it ({value})."),
    }
    for edges in filter(None, map(draft.facts.find, ("incoming", "outgoing"))):
        for at, key in enumerate(edges.keys[:count]):
            _link(draft, *((key, focus) if edges.id == "incoming" else (focus, key)))
            template = templates[edges.id, edges.values[at] > 0]
            draft.say(template, name=name, other=edges.names[at], value=draft.value(edges, at))


def _tell_subnetwork(draft: Draft, nodes: Series, *_others: Series) -> None:
    draft.say(
        _("“{name}” has an influence of {value} on the output."),
        name=nodes.names[0],
        value=draft.value(nodes, 0),
    )
    _tell_edges(draft, nodes, 2)


def _tell_feature(draft: Draft, nodes: Series, *_others: Series) -> None:
    templates = {
        "activation": _("On this prompt “{name}” has an activation of {value}."),
        "effect": _("Along all paths it changes the top logit by {value}."),
        "strong": _("In other text it is strongly active on {value} of the tokens."),
    }
    for series in filter(None, map(draft.facts.find, templates)):
        draft.say(templates[series.id], name=nodes.names[0], value=draft.value(series, 0))
    if contexts := draft.facts.find("contexts"):
        end = "highest" if contexts.values[0] > 0 else "lowest"
        draft.say(
            _("Of the contexts shown, it is strongest on “{name}” ({value})."),
            **draft.ranked(contexts, 1, end),
        )
    _tell_edges(draft, nodes, 1)


_WRITERS: dict[str, Callable[..., None]] = {
    "circuit": _tell_circuit,
    "subnetwork": _tell_subnetwork,
    "feature": _tell_feature,
}


def narrate_circuit(facts: Facts, llm: LLM | None = None, progress: Progress = silent) -> Explanation:
    return tell(facts, _WRITERS[facts.view], llm, progress)

"""Explainable Mapper's claims about whole graphs (appendices A to C), as criteria.

The criteria were committed before the first replication ran. Never adjust one to change a verdict.
"""

from itertools import permutations

import numpy as np
from scipy.stats import fisher_exact

from topolens.analysis.tuning.attributes import WRONG
from topolens.i18n import _
from topolens.workers.replication.outcome import Figure, Graphs, Outcome, Part
from topolens.workers.replication.reading import PURE, Reading, share

LAYERS = range(1, 13)
MIDDLE_LAYERS = range(3, 7)  # as the paper's section 7.3 counts them
# Model-written, without looking at any vector. A pair counts if both words are in some node.
SYNONYMS = (
    "big/large small/little quick/fast begin/start buy/purchase help/assist show/display say/tell "
    "need/require get/receive choose/pick stay/remain keep/hold try/attempt talk/speak look/see "
    "think/believe want/wish make/create fix/repair job/work home/house car/vehicle shop/store "
    "price/cost problem/issue picture/photo kids/children people/folks place/location answer/response "
    "company/firm country/nation idea/thought meal/dinner great/excellent bad/poor happy/glad "
    "hard/difficult easy/simple terrible/horrible wonderful/fantastic whole/entire maybe/perhaps "
    "almost/nearly often/frequently very/extremely really/truly although/though someone/somebody"
)


def roles_cluster(graphs: Graphs) -> Outcome:
    read = Reading(graphs.tuned(12))
    mixed, wrong = read.mixed_nodes("role"), read.where("prediction", WRONG)
    in_mixed = np.asarray(read.graph.membership[mixed].sum(axis=0)) > 0
    table = [[(side & wrong).sum(), (side & ~wrong).sum()] for side in (in_mixed, read.covered & ~in_mixed)]
    rates = [share(errors, errors + others) for errors, others in table]
    chance = fisher_exact(table, alternative="greater").pvalue
    parts = [
        _grouped_by_role(read),
        Part(
            _("The model errs at least twice as often in mixed nodes as in the others, with p < 0.05"),
            _("{mixed:.1%} against {others:.1%}, p = {p:.1g}").format(
                mixed=rates[0], others=rates[1], p=chance
            ),
            bool(rates[0] >= 2 * rates[1] and chance < 0.05),
        ),
    ]
    worst = read.graph.node(mixed[read.per_node(wrong)[mixed].argmax()]) if len(mixed) else None
    claim = _("Layer 12 clusters by role, and mixed nodes show the model's confusions")
    return Outcome(claim, parts, [Figure(read.graph, worst)])


def balls_cluster(graphs: Graphs) -> Outcome:
    read = Reading(graphs.ball(12))
    figure = Figure(read.graph, read.element(read.home(read.where("role", "Time"))))
    return Outcome(_("The ball mapper groups by role too"), [_grouped_by_role(read)], [figure])


def pretrained_layers(graphs: Graphs) -> Outcome:
    readings = {layer: Reading(graphs.pretrained(layer)) for layer in LAYERS}
    purities = {layer: read.node_purity("upos") for layer, read in readings.items()}
    best = max(purities, key=lambda layer: purities[layer])
    synonyms, figure = _synonyms_join(readings[1])
    listed = ", ".join(f"{value:.2f}" for value in purities.values())
    tags = Part(
        _("Node purity by part of speech peaks in a layer from 3 to 6"),
        _("layer {best}; by layer: {values}").format(best=best, values=listed),
        best in MIDDLE_LAYERS,
    )
    shown = readings[best]
    peak = Figure(shown.graph, shown.element(shown.home(shown.where("upos", "VERB"))), colour="upos")
    claim = _(
        "Pre-trained BERT: synonyms join in layer 1, and parts of speech are purest in the middle layers"
    )
    return Outcome(claim, [synonyms, tags], [figure, peak])


def _grouped_by_role(read: Reading) -> Part:
    pure, covered = read.component_purity("role")
    measured = _("{pure:.0%} pure, with {covered:.0%} of the tokens; nodes are {nodes:.0%} pure")
    return Part(
        _("Components of three tokens or more are 80% pure by role, and have half of all tokens"),
        measured.format(pure=pure, covered=covered, nodes=read.node_purity("role")),
        pure >= PURE and covered >= 0.5,
    )


def _synonyms_join(read: Reading) -> tuple[Part, Figure]:
    """The control pairs each word with the synonyms of the others, so one giant node does not pass."""
    pairs = [
        [set(read.graph.nodes_of(np.flatnonzero(read.where("word", word)))) for word in pair.split("/")]
        for pair in SYNONYMS.split()
    ]
    pairs = [pair for pair in pairs if all(pair)]
    shared = [first & second for first, second in pairs if first & second]
    controls = [bool(one[0] & other[1]) for one, other in permutations(pairs, 2)]
    joined, control = share(len(shared), len(pairs)), share(sum(controls), len(controls))
    measured = _("{count} of {total} pairs ({joined:.0%}), against {control:.1%}")
    part = Part(
        _("In layer 1 a quarter of the synonym pairs share a node, three times as many as mismatched pairs"),
        measured.format(count=len(shared), total=len(pairs), joined=joined, control=control),
        joined >= 0.25 and joined >= 3 * control,
    )
    return part, Figure(read.graph, read.graph.node(min(shared[0])) if shared else None, colour="upos")

"""Explainable Mapper's claims about single words (section 7.3 and appendix A), as criteria.

The criteria were committed before the first replication ran. Never adjust one to change a verdict.
"""

import numpy as np

from topolens.i18n import _
from topolens.workers.replication.outcome import Figure, Graphs, Outcome, Part
from topolens.workers.replication.reading import PURE, Mask, Reading, share

PRONOUNS = ("my", "your", "his", "her", "our", "their")
SINCE_ROLES = ("Explanation", "StartTime", "Time")


def my_drifts(graphs: Graphs) -> Outcome:
    first, last = Reading(graphs.tuned(1)), Reading(graphs.tuned(12))
    my = first.where("word", "my")
    together = share((my & first.inside(first.home(my))).sum(), my.sum())
    home = last.home(my)
    nodes = np.array([] if home is None else last.graph.components[home], int)
    path = last.longest_path(nodes, nodes)
    length, verdict = (len(path.nodes), graphs.verdict(path)) if path else (0, "too few")
    parts = [
        Part(
            _("In layer 1 exactly one component holds “my”, with at least half of its tokens"),
            _("{count}, with {share:.0%}").format(count=first.holders(my), share=together),
            first.holders(my) == 1 and together >= 0.5,
        ),
        Part(_("In layer 12 at least three do"), str(last.holders(my)), last.holders(my) >= 3),
        Part(
            _("The path across its main component there has 3 nodes or more, and a supported explanation"),
            _("{count} nodes, {verdict}").format(count=length, verdict=verdict),
            length >= 3 and verdict == "supported",
        ),
    ]
    figures = [
        Figure(first.graph, first.element(first.home(my)), search="word=my"),
        Figure(last.graph, path, search="word=my"),
    ]
    claim = _("“my” is one component in layer 1 and several in layer 12; a path explains the drift")
    return Outcome(claim, parts, figures)


def pronouns_branch(graphs: Graphs) -> Outcome:
    read = Reading(graphs.tuned(4))
    groups = {word: read.where("word", word) for word in PRONOUNS}
    home = read.home(read.where("word", *PRONOUNS))
    shares = {
        word: share((group & read.inside(home)).sum(), (group & read.covered).sum())
        for word, group in groups.items()
    }
    least, ends = min(shares, key=lambda word: shares[word]), read.ends(home)
    sizes = read.per_node(read.covered)[ends]
    branched = [word for word, group in groups.items() if (read.per_node(group)[ends] >= PURE * sizes).any()]
    parts = [
        Part(
            _("One component has 80% of the covered tokens of each of my, your, his, her, our and their"),
            _("lowest: “{word}”, {share:.0%}").format(word=least, share=shares[least]),
            shares[least] >= PURE,
        ),
        Part(
            _("Each of the six has an end node there that is 80% that word"),
            ", ".join(branched) or _("none"),
            len(branched) == len(PRONOUNS),
        ),
    ]
    figure = Figure(read.graph, read.element(home), search="lexcat=PRON.POSS", colour="word")
    claim = _("Possessive pronouns share one component in layer 4, with a branch each")
    return Outcome(claim, parts, [figure])


def as_splits(graphs: Graphs) -> Outcome:
    read = Reading(graphs.tuned(5))
    word = read.where("word", "as")
    groups = [word & read.where("function", *names) for names in (("ComparisonRef", "Extent"), ("Identity",))]
    homes = [read.home(group) for group in groups]
    kept = [share((group & read.inside(read.home(group))).sum(), group.sum()) for group in groups]
    parts = [
        _apart(read, groups, _("Comparing and identifying “as” have different main components, 80% pure")),
        Part(
            _("Each main component has at least half of its function's tokens"),
            ", ".join(f"{each:.0%}" for each in kept),
            min(kept) >= 0.5,
        ),
    ]
    figure = _comparison(read, homes, "word=as", "function")
    return Outcome(_("“as” splits by function in layer 5"), parts, [figure])


def since_separates(graphs: Graphs) -> Outcome:
    first, middle, last = (Reading(graphs.tuned(layer)) for layer in (1, 6, 12))
    since = first.where("word", "since")
    mixture = first.node_purity("role", since)
    causal, total = middle.per_node(since & middle.where("role", "Explanation")), middle.per_node(since)
    sides = [np.flatnonzero((total >= 2) & (count >= PURE * total)) for count in (total - causal, causal)]
    path = middle.longest_path(*sides)
    groups = [since & last.where("role", role) for role in SINCE_ROLES]
    parts = [
        Part(
            _("In layer 1 one component holds “since”, and its roles are under 80% pure by node"),
            _("{count}, {share:.0%} pure").format(count=first.holders(since), share=mixture),
            first.holders(since) == 1 and mixture < PURE,
        ),
        Part(
            _("In layer 6 a path joins a node whose “since” is 80% temporal to one that is 80% causal"),
            _("{count} nodes").format(count=len(path.nodes)) if path else _("no path"),
            path is not None,
        ),
        _apart(last, groups, _("In layer 12 its three roles have different main components, 80% pure")),
    ]
    figures = [
        Figure(first.graph, first.element(first.home(since)), search="word=since"),
        Figure(middle.graph, path, search="word=since"),
        _comparison(last, [last.home(group) for group in groups], "word=since", "role"),
    ]
    claim = _("“since” is mixed in layer 1, a path in layer 6, and three components by label in layer 12")
    return Outcome(claim, parts, figures)


def times_separate(graphs: Graphs) -> Outcome:
    read = Reading(graphs.tuned(12))
    groups = [read.where("role", role) for role in ("StartTime", "EndTime")]
    measured, joined = _("“until” is not in two separate nodes"), False
    if ends := _furthest_rows(read, read.where("word", "until")):
        steps = graphs.trajectory(read.graph, *ends)
        own = {node for row in ends for node in read.graph.components[read.component_of[row]]}
        landed = sum(bool(own.intersection(nodes)) for nodes in steps)
        measured = _("{landed} of {count} steps").format(landed=landed, count=len(steps))
        joined = bool(steps) and landed >= len(steps) / 2
    parts = [
        _apart(read, groups, _("StartTime and EndTime have different main components, 80% pure")),
        Part(
            _("Half the steps between the two furthest “until” tokens land in those tokens' components"),
            measured,
            joined,
        ),
    ]
    figure = _comparison(read, [read.home(group) for group in groups], "role=StartTime,EndTime", "role")
    claim = _("Start and end times are separate in layer 12; a trajectory joins two “until” nodes")
    return Outcome(claim, parts, [figure])


def _apart(read: Reading, groups: list[Mask], criterion: str) -> Part:
    """Purity is counted among the tokens of these groups alone."""
    homes, pooled = [read.home(group) for group in groups], np.any(groups, axis=0)
    shares = [
        share((group & read.inside(home)).sum(), (pooled & read.inside(home)).sum())
        for group, home in zip(groups, homes, strict=True)
    ]
    distinct = len(set(homes) - {None})
    listed = ", ".join(f"{each:.0%}" for each in shares)
    measured = _("{count} of {total} distinct; {shares}").format(
        count=distinct, total=len(homes), shares=listed
    )
    return Part(criterion, measured, distinct == len(groups) and min(shares) >= PURE)


def _comparison(read: Reading, homes: list[int | None], search: str, colour: str) -> Figure:
    found = [read.element(home) for home in dict.fromkeys(homes) if home is not None]
    return Figure(read.graph, *found[:2], search=search, colour=colour)  # type: ignore[misc, arg-type]


def _furthest_rows(read: Reading, group: Mask) -> tuple[int, int] | None:
    """Two of the group's tokens that share no node, in different components if there are such."""
    rows = np.flatnonzero(group & read.covered)
    homes = [np.array(read.graph.nodes_of([row])) for row in rows]
    gaps = np.array([[read.hops(first, second).min() for second in homes] for first in homes])
    if not gaps.max(initial=0):
        return None
    source, target = np.unravel_index(gaps.argmax(), gaps.shape)
    return int(rows[source]), int(rows[target])

"""Paths from a token, through features, to the top logit: the strongest ones, and random ones."""

import numpy as np

from topolens.analysis.circuits import pruning
from topolens.analysis.circuits.circuit import Circuit


class _Steps:
    """The graph's shares of influence between tokens, features and the top logit, as dense blocks."""

    def __init__(self, circuit: Circuit) -> None:
        self.features = [node.id for node in circuit.of_kind("feature")]
        self.tokens = [node.id for node in circuit.of_kind("token") if node.position]
        self.logit = circuit.top_logit.id
        inner, tokens = ([circuit.number(id) for id in ids] for ids in (self.features, self.tokens))
        shared = pruning.shares(circuit.edges)
        self.first = shared[inner][:, tokens].toarray()
        self.inner = shared[inner][:, inner].toarray()
        self.last = shared[[circuit.number(self.logit)]][:, inner].toarray()[0]


def strongest_paths(
    circuit: Circuit, count: int = 6, through: str | None = None, length: int = 3
) -> list[list[str]]:
    """Paths of `length` features, or fewer if there are none, whose edges' shares have the largest product.

    The best path through each feature is a candidate, so the paths are not mere variants of the first.
    """
    steps = _Steps(circuit)
    if not (steps.features and steps.tokens) or through not in (None, *steps.features):
        return []
    # The best product from a token to each feature, and from it to the logit, by the features in between.
    before, after, previous, following = [steps.first.max(1)], [steps.last], [], []
    for _step in range(length - 1):
        into, out_of = steps.inner * before[-1], steps.inner.T * after[-1]
        before.append(into.max(1))
        after.append(out_of.max(1))
        previous.append(into.argmax(1))
        following.append(out_of.argmax(1))
    strengths = np.array(before) * np.array(after[::-1])
    if through:
        strengths[:, np.array(steps.features) != through] = 0
    found: list[list[str]] = []
    for flat in np.argsort(-strengths, axis=None, kind="stable"):
        place, feature = divmod(int(flat), len(steps.features))
        if len(found) == count or not strengths[place, feature]:
            break
        chain = [feature]
        for links in reversed(previous[:place]):
            chain.insert(0, links[chain[0]])
        for links in reversed(following[: length - 1 - place]):
            chain.append(links[chain[-1]])
        path = [
            steps.tokens[steps.first[chain[0]].argmax()],
            *(steps.features[at] for at in chain),
            steps.logit,
        ]
        if path not in found:
            found.append(path)
    return found or (strongest_paths(circuit, count, through, length - 1) if length > 1 else [])


def random_paths(circuit: Circuit, length: int, draws: int, random: np.random.Generator) -> list[list[str]]:
    """The features of paths drawn evenly from all those of this many features that reach the top logit."""
    steps = _Steps(circuit)
    linked = steps.inner > 0
    ways = [np.ones(len(steps.features))]  # how many chains of 1, 2, … features end at each
    for _step in range(length - 1):
        ways.append(linked @ ways[-1])
    if not (ways[-1] * steps.last).any():
        return []
    found = []
    for _draw in range(draws):
        chain, allowed = list[str](), steps.last > 0
        for counts in reversed(ways):
            at = random.choice(len(counts), p=counts * allowed / (counts @ allowed))
            chain.insert(0, steps.features[at])
            allowed = linked[at]
        found.append(chain)
    return found

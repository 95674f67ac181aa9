"""Direct and total effects in the frozen model.

An edge is what the source adds to the residual stream, carried through frozen attention to the target and
read along the target's direction. So a target's incoming edges and its bias sum to its activation, or to its
logit less the mean logit. Directions are carried down by hand, not by autograd: a target then costs nothing
above its layer or after its position, and no MLP, query or key is ever multiplied out.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from topolens.analysis.circuits.features import Features
from topolens.analysis.circuits.frozen import Frozen
from topolens.analysis.progress import Progress, silent

BATCH_FLOATS = 2**21  # of one batch's directions; larger ones fall out of the processor's cache


@dataclass(frozen=True)
class Sources:
    """The features that write to one layer's MLP output, by position."""

    columns: list[Tensor]
    writes: list[Tensor]  # (features, width), times their activations


@torch.no_grad()
def total_effects(frozen: Frozen, features: Features, live: Tensor, directions: Tensor) -> Tensor:
    """(layers, positions, features, directions): what a unit of each `live` feature adds along all paths.

    `directions`, (count, width), are read from the last position after the last layer.
    """
    layers, positions, width = live.shape
    slopes = directions.new_zeros(layers, positions, len(directions), width)
    used = [each.any(0).nonzero()[:, 0] for each in live]
    carried = directions.new_zeros(positions, *directions.shape)
    carried[-1] = directions
    for layer in reversed(range(layers)):
        for source in features.writers(layer):
            slopes[source].index_add_(
                2, used[source], features.write_all(frozen, source, layer, carried, used[source])
            )
        slopes[layer] *= live[layer, :, None]
        carried = features.skip(frozen, layer, carried) + features.read_all(frozen, layer, slopes[layer])
        carried += frozen.attention(layer, carried)
    return slopes.mT


@torch.no_grad()
def direct_effects(
    frozen: Frozen, features: Features, activations: Tensor, logits: Tensor, progress: Progress = silent
) -> Tensor:
    """The edges into each feature that is not 0 in `activations`, and then into each of the `logits`.

    The columns are the features in the order of `activations.nonzero()`, the errors by layer and position,
    and the tokens. An error is all of an MLP's output that these features do not write.
    """
    depth, length, _features = activations.shape
    layers, positions, indices = activations.nonzero().T
    errors = features.errors(frozen, activations)
    errors[:, 0] = 0
    sources = [_sources(frozen, features, activations, layer) for layer in range(depth)]
    readers = [
        features.readers(frozen, at, positions[layers == at], indices[layers == at]) for at in range(depth)
    ]
    directions = torch.cat([*readers, frozen.logit_directions(logits)])
    count = len(layers)
    layers = torch.cat([layers, torch.full_like(logits, depth)])
    positions = torch.cat([positions, torch.full_like(logits, length - 1)])
    edges = directions.new_zeros(len(directions), count + (depth + 1) * length)
    work, done = (layers + 1) * (positions + 1), 0
    for position in positions.unique().tolist():
        top_first = (positions == position).nonzero()[:, 0].flip(0)
        for rows in top_first.split(max(16, BATCH_FLOATS // ((position + 1) * directions.shape[1]))):
            edges[rows] = _carry(
                frozen, features, sources, errors, position, layers[rows], directions[rows], count
            )
            done += int(work[rows].sum())
            progress(done / int(work.sum()))
    return edges


def _sources(frozen: Frozen, features: Features, activations: Tensor, layer: int) -> Sources:
    layers, positions, indices = activations.nonzero().T
    own = {source: (layers == source).nonzero()[:, 0] for source in features.writers(layer)}
    writes = torch.cat(
        [features.writes(frozen, source, layer, positions[at], indices[at]) for source, at in own.items()]
    )
    columns = torch.cat(list(own.values()))
    writes = writes * activations[layers[columns], positions[columns], indices[columns], None]
    here = [positions[columns] == position for position in range(activations.shape[1])]
    return Sources([columns[mask] for mask in here], [writes[mask] for mask in here])


def _carry(
    frozen: Frozen,
    features: Features,
    sources: list[Sources],
    errors: Tensor,
    position: int,
    layers: Tensor,
    directions: Tensor,
    count: int,
) -> Tensor:
    """The rows of targets at one position, given from the highest layer down. Each joins at its own layer."""
    depth, length, width = errors.shape
    reach = position + 1
    edges = directions.new_zeros(count + (depth + 1) * length, len(directions))
    carried = directions.new_zeros(reach, 0, width)
    for layer in range(int(layers[0]), -1, -1):
        if rows := carried.shape[1]:
            for at in range(1, reach):
                edges[sources[layer].columns[at], :rows] += sources[layer].writes[at] @ carried[at].T
            first = count + layer * length
            edges[first : first + reach, :rows] = (carried @ errors[layer, :reach, :, None])[..., 0]
            carried = features.skip(frozen, layer, carried)
        joining = directions.new_zeros(reach, int((layers == layer).sum()), width)
        joining[position] = directions[layers == layer]
        carried = torch.cat([carried, joining], 1)
        if layer < depth:
            carried += frozen.attention(layer, carried)
    first = count + depth * length
    edges[first : first + reach] = (carried @ frozen.embeddings[:reach, :, None])[..., 0]
    return edges.T

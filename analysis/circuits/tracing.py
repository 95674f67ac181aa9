"""Trace a prompt: the attribution graph of Ameisen, Lindsey et al. 2025.

1. Run the model once and freeze it (`frozen`).
2. Find every active feature's total effect on the likeliest logits. The largest, up to the budget, become
   nodes. What the others write joins the error of its layer and position, and so counts as unexplained.
3. Compute all edges among the nodes (`edges`), score the graph, and prune it (`pruning`).
"""

import os
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from topolens.analysis.circuits import pruning
from topolens.analysis.circuits.anatomy import start_token
from topolens.analysis.circuits.circuit import Circuit, Node
from topolens.analysis.circuits.edges import direct_effects, total_effects
from topolens.analysis.circuits.features import features_of
from topolens.analysis.circuits.frozen import Frozen
from topolens.analysis.circuits.published import load_transcoder
from topolens.analysis.circuits.settings import MAX_TOKENS, TraceSettings, checked
from topolens.analysis.circuits.transcoder import Transcoder
from topolens.analysis.loading import LoadedModel
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.forward import Model, subject
from topolens.analysis.prompts.tokenizing import check_length, describe, encode_prompt, prompt_notices
from topolens.errors import InputError
from topolens.i18n import _

MOST_LOGITS, LOGIT_SHARE = 10, 0.95


def traced_ids(model: LoadedModel, prompt: str, chat: bool) -> list[int]:
    """Position 0 is always a marker: models dump attention there, and its huge activations mean nothing."""
    ids, start = encode_prompt(model, prompt, chat), start_token(model)
    if ids[0] != start and not (chat and ids[0] in model.tokenizer.all_special_ids):
        ids = [start, *ids]
    check_length(model, len(ids))
    if len(ids) < 2:
        raise InputError(
            _("The prompt has only the start marker. Type the text that the model should continue.")
        )
    if len(ids) > MAX_TOKENS:
        message = _("The prompt has {count} tokens, but at most {limit} can be traced. Shorten it.")
        raise InputError(message.format(count=len(ids), limit=MAX_TOKENS))
    return ids


@torch.no_grad()
def trace(
    model: Model,
    prompt: str,
    transcoder: Transcoder | str | os.PathLike[str] | None = None,
    *,
    progress: Progress = silent,
    **options: Any,
) -> Circuit:
    """How the model chooses its next token: by its neurons, or by the features of a transcoder.

    The options are those of `TraceSettings`.
    """
    settings, loaded = checked(TraceSettings, options), subject(model)
    if isinstance(transcoder, str | os.PathLike):
        transcoder = load_transcoder(transcoder)
    features = features_of(loaded.network, transcoder)
    ids = traced_ids(loaded, prompt, settings.chat)
    frozen = Frozen(features.anatomy, ids)
    chances, logits = frozen.logits.softmax(0)[: len(loaded.tokenizer)].topk(MOST_LOGITS)
    wanted = chances.cumsum(0) - chances < LOGIT_SHARE
    chances, logits = chances[wanted], logits[wanted]

    activations = features.all_activations(frozen)
    effects = total_effects(frozen, features, activations != 0, frozen.logit_directions(logits))
    effects *= activations[..., None]
    chosen = torch.zeros_like(activations)
    largest = (effects.abs() @ chances).flatten().topk(min(settings.budget, activations.numel())).indices
    chosen.view(-1)[largest] = activations.flatten()[largest]
    rows = direct_effects(frozen, features, chosen, logits, progress)

    tokens = [token.label for token in describe(loaded, ids)]
    drafts = _drafts(chosen, effects[..., 0], ids, tokens)
    for id, chance in zip(logits.tolist(), chances.tolist(), strict=True):
        place = {"kind": "logit", "layer": len(chosen), "position": len(ids) - 1, "index": id}
        size, text = float(frozen.logits[id] - frozen.logits.mean()), describe(loaded, [id], ids)[0].label
        drafts.append(place | {"activation": size, "probability": chance, "text": text})
    nodes, edges, scores = _pruned(drafts, rows.cpu().numpy(), settings)
    return Circuit(
        loaded.name,
        prompt,
        tokens,
        "transcoder" if transcoder else "neurons",
        nodes,
        edges,
        scores,
        {"active": int(activations.count_nonzero()), "traced": int(chosen.count_nonzero())},
        settings.node_threshold,
        prompt_notices(prompt, settings.chat),
        ids,
        settings.chat,
        transcoder,
    )


def _drafts(chosen: Tensor, effects: Tensor, ids: list[int], tokens: list[str]) -> list[dict[str, Any]]:
    """The fields of each node that is a column of `direct_effects`."""
    live = chosen != 0
    found = zip(live.nonzero().tolist(), chosen[live].tolist(), effects[live].tolist(), strict=True)
    drafts: list[dict[str, Any]] = [
        {
            "kind": "feature",
            "layer": layer,
            "position": at,
            "index": index,
            "activation": size,
            "effect": effect,
        }
        for (layer, at, index), size, effect in found
    ]
    drafts += [
        {"kind": "error", "layer": layer, "position": at, "index": -1}
        for layer, at in np.ndindex(live.shape[:2])
    ]
    return drafts + [
        {"kind": "token", "layer": -1, "position": at, "index": id, "text": tokens[at]}
        for at, id in enumerate(ids)
    ]


def _pruned(
    drafts: list[dict[str, Any]], rows: np.ndarray, settings: TraceSettings
) -> tuple[list[Node], csr_array, pruning.Scores]:
    kinds = np.array([draft["kind"] for draft in drafts])
    is_target = np.isin(kinds, ["feature", "logit"])
    present = rows != 0
    lengths = np.zeros(len(drafts) + 1, np.int32)
    lengths[1:][is_target] = present.sum(1)
    columns = np.broadcast_to(np.arange(rows.shape[1], dtype=np.int32), rows.shape)[present]
    edges = csr_array((rows[present], columns, lengths.cumsum(dtype=np.int32)), (len(drafts), len(drafts)))
    start = np.array([draft.get("probability", 0) for draft in drafts], np.float32)
    shared = pruning.shares(edges)
    reached, unexplained = pruning.influence(shared, start), shared @ (kinds == "error")
    kept, pruned = pruning.prune(
        edges, reached, start, kinds, settings.node_threshold, settings.edge_threshold
    )
    nodes = [
        Node(
            **drafts[at],
            influence=float(reached[at] + start[at]),
            unexplained=float(unexplained[at]) if is_target[at] else None,
        )
        for at in kept
    ]
    return nodes, pruned, pruning.scores(shared, reached, start, kinds)

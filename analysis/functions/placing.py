"""Place a prompt in the function space, and follow its last token through the layers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import get_args
from weakref import WeakKeyDictionary

import numpy as np
import torch

from topolens.analysis.functions.layers import block_state, blocks
from topolens.analysis.functions.prompt_set import (
    Category,
    Language,
    built_in,
    guess_language,
    own_categories,
)
from topolens.analysis.functions.result import Placement
from topolens.analysis.functions.space import Metric, Space
from topolens.analysis.loading import LoadedModel
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.forward import FastLinear, Model, hooked, rows_per_batch, subject
from topolens.analysis.prompts.tokenizing import encode_prompt, prompt_notices
from topolens.errors import InputError
from topolens.i18n import _

_known: WeakKeyDictionary[LoadedModel, dict[Language, np.ndarray]] = WeakKeyDictionary()


def place_prompt(
    model: Model,
    prompt: str,
    *,
    language: Language | None = None,
    metric: Metric = "whitened",
    own: Mapping[str, Iterable[str]] | None = None,
    states: np.ndarray | None = None,
    progress: Progress = silent,
) -> Placement:
    """Compare the prompt with the built-in categories, and with `own` ones given as {name: prompts}.

    The built-in prompts are those in the prompt's `language`, which is guessed by default. Their `states`
    are computed on first use and kept with the model.
    """
    language = language or guess_language(prompt)
    if metric not in get_args(Metric) or language not in get_args(Language):
        raise InputError(_("The metric must be whitened, centred or raw, and the language en or de."))
    loaded, added = subject(model), own_categories(own or {})
    state, path = _follow(loaded, encode_prompt(loaded, prompt))
    if states is None:
        states = built_in_states(loaded, language, progress)
    if added:
        states = np.vstack([states, last_states(loaded, added)[:, 0]])
    space = Space(built_in(language) + added, states, metric)
    ids = [category.id for category in space.categories]
    similarities = space.similarities(state)
    points, point, kept = space.map(state)
    return Placement(
        prompt,
        language,
        metric,
        dict(zip(space.types, space.type_similarities(similarities).tolist(), strict=True)),
        dict(zip(ids, similarities.tolist(), strict=True)),
        {id: (x, y, z) for id, (x, y, z) in zip(ids, points.tolist(), strict=True)},
        tuple(point.tolist()),
        kept,
        np.linalg.norm(path, axis=1).tolist(),
        np.linalg.norm(np.diff(path, axis=0), axis=1).tolist(),
        space.accuracy(),
        prompt_notices(prompt, chat=False),
    )


def built_in_states(model: LoadedModel, language: Language, progress: Progress = silent) -> np.ndarray:
    known = _known.setdefault(model, {})
    if language not in known:
        known[language] = last_states(model, built_in(language), progress=progress)[:, 0]
    return known[language]


@torch.no_grad()
def last_states(
    model: LoadedModel,
    categories: tuple[Category, ...],
    layers: tuple[int, ...] = (-1,),
    progress: Progress = silent,
) -> np.ndarray:
    """The last token's state for every prompt, (prompts, layers, width)."""
    network = model.network
    texts = [encode_prompt(model, prompt) for category in categories for prompt in category.prompts]
    by_length = defaultdict(list)  # equal lengths need no padding
    for row, ids in enumerate(texts):
        by_length[len(ids)].append(row)
    states: dict[int, np.ndarray] = {}
    for length, rows in by_length.items():
        for batch in torch.tensor(rows).split(rows_per_batch(network, length, 0)):
            block = torch.tensor([texts[row] for row in batch], device=network.device)
            with FastLinear():
                hidden = network.get_decoder()(input_ids=block, output_hidden_states=True, use_cache=False)
            last = torch.stack([hidden.hidden_states[layer][:, -1] for layer in layers], dim=1)
            states.update(zip(batch.tolist(), last.float().cpu().numpy(), strict=True))
            progress(len(states) / len(texts))
    return np.stack([states[row] for row in range(len(texts))])


@torch.no_grad()
def _follow(model: LoadedModel, ids: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The last token's final state, and its path through the layers, (layers + 1, width).

    The path ends before the model's closing normalisation, which would look like a huge last step.
    """
    network = model.network
    path: list[torch.Tensor] = []
    layers = blocks(network)
    hooks = [layers[0].register_forward_pre_hook(lambda _m, args: path.append(args[0][0, -1].clone()))]
    for layer in layers:
        hooks.append(
            layer.register_forward_hook(lambda _m, _a, out: path.append(block_state(out)[0, -1].clone()))
        )
    with hooked(*hooks), FastLinear():
        output = network.get_decoder()(input_ids=torch.tensor([ids], device=network.device), use_cache=False)
    return output.last_hidden_state[0, -1].float().cpu().numpy(), torch.stack(path).float().cpu().numpy()

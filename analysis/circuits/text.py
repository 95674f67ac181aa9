"""Text to train transcoders on and to survey features with: windows of a corpus, or the model's own."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from topolens.analysis.circuits.anatomy import Anatomy, start_token
from topolens.analysis.circuits.frozen import times
from topolens.analysis.loading import LoadedModel
from topolens.analysis.progress import Progress, silent
from topolens.analysis.prompts.forward import FastLinear, filling, new_cache
from topolens.analysis.prompts.tokenizing import context_limit
from topolens.errors import InputError
from topolens.i18n import _

WINDOW = 48  # tokens after BOS; prompts are rarely longer
FEWEST_WINDOWS = 10
ROWS_AT_ONCE = 128


def window_length(model: LoadedModel) -> int:
    return min(WINDOW, (context_limit(model) or WINDOW + 1) - 1)


def corpus_windows(model: LoadedModel, texts: Sequence[str], most: int, seed: int) -> np.ndarray:
    """(windows, 1 + length) ids, shuffled. A repeated text is read once, so it cannot be held out as well."""
    length, distinct = window_length(model), list(dict.fromkeys(texts))
    runs = [distinct[at : at + 200] for at in range(0, len(distinct), 200)]
    random, ids = np.random.default_rng(seed), []
    for at in random.permutation(len(runs)):
        ids += model.tokenizer.encode(" " + " ".join(runs[at]), add_special_tokens=False, verbose=False)
        if len(ids) >= most * length:
            break
    if len(ids) < FEWEST_WINDOWS * length:
        message = _("The corpus has {count} tokens of distinct text, and at least {least} are needed.")
        raise InputError(message.format(count=len(ids), least=FEWEST_WINDOWS * length))
    windows = random.permutation(np.reshape(ids[: len(ids) // length * length], (-1, length)))[:most]
    return np.insert(windows, 0, start_token(model), axis=1)


def quick_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively, which more than doubles the speed."""
    if device.type == "cpu":
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    else:
        native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


class Reader:
    """Runs a private copy of the model over many windows, with its matrices in the quick type."""

    def __init__(self, model: LoadedModel) -> None:
        self.model, self.device = model, model.network.device
        self.dtype = quick_dtype(self.device)
        embeddings = [each for each in model.network.modules() if isinstance(each, torch.nn.Embedding)]
        kept = {id(each.weight) for each in (*embeddings, model.network.get_output_embeddings())}
        weights = {
            id(weight): torch.nn.Parameter(weight.to(self.dtype), False)
            if weight.ndim == 2 and id(weight) not in kept
            else weight
            for weight in model.network.parameters()
        }
        self.anatomy = Anatomy(copy.deepcopy(model.network, weights))

    def _precision(self) -> torch.autocast | FastLinear:
        return torch.autocast(self.device.type, self.dtype) if self.dtype == torch.bfloat16 else FastLinear()

    def joined(self, passes: list[Tensor]) -> Tensor:
        """(rows, positions, width) from what a hook saw while windows were read or sampled."""
        whole = passes[-1] if passes[-1].shape[1] > 1 else torch.cat(passes, 1)
        return whole.to(self.dtype)

    @torch.no_grad()
    def read(self, windows: np.ndarray) -> None:
        with self._precision():
            self.anatomy.run(windows)

    @torch.no_grad()
    def sample(self, rows: int, seed: Sequence[int], progress: Progress = silent) -> np.ndarray:
        """Windows drawn at temperature 1, without special tokens."""
        tokenizer, length = self.model.tokenizer, window_length(self.model)
        head = self.anatomy.unembedding[: len(tokenizer)]
        head = (head - head.mean(0)).to(self.dtype)  # GPT-2's logits lie near -100, where bfloat16 is coarse
        draws = torch.as_tensor(np.random.default_rng(seed).random((length, rows, 1), np.float32))
        ids = [torch.full((rows, 1), start_token(self.model), device=self.device)]
        reuse = filling(new_cache(self.anatomy.network))
        for at in range(length + 1):
            with self._precision():
                state = self.anatomy.body(input_ids=ids[-1] if reuse else torch.cat(ids, 1), **reuse)[0]
            if at < length:
                logits = times(state[:, -1].to(self.dtype), head.T).float()
                logits[:, tokenizer.all_special_ids] = -torch.inf
                ids.append(_draw(logits, draws[at].to(self.device)))
            progress(at / length)
        return torch.cat(ids, 1).cpu().numpy()


def _draw(logits: Tensor, uniform: Tensor) -> Tensor:
    # torch.multinomial makes a random number for every word of the vocabulary.
    cumulative = logits.softmax(-1).cumsum_(-1)
    return torch.searchsorted(cumulative, uniform * cumulative[:, -1:], right=True).clamp_(
        max=logits.shape[1] - 1
    )

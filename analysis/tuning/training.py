"""Train a token classifier: a linear head on the last layer, and every weight but the word embeddings.

The loss is cross-entropy on the pieces of labelled words, weighted so that each word counts the same. AdamW's
rate rises over the first tenth of the steps and then falls to zero. Each step's batch and dropout follow from
the seed and the step's number alone, so training can stop after any step and go on to the same weights.
"""

import copy
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors.torch import load_file, save_file

from topolens.analysis.loading import LoadedModel, device, load_model
from topolens.analysis.progress import Progress, silent
from topolens.analysis.tuning import names
from topolens.analysis.tuning.examples import Batch, Examples
from topolens.analysis.tuning.settings import TuningSettings
from topolens.analysis.tuning.task import Task
from topolens.errors import InputError
from topolens.i18n import _

WARM_UP = 0.1
HEAD_RATE = 10  # times the learning rate: the head starts from nothing
WEIGHT_DECAY = 0.01
LONGEST_GRADIENT = 1.0


@dataclass
class History:
    losses: list[float] = field(default_factory=list)  # of each step
    accuracies: list[float] = field(default_factory=list)  # of each step, before it learnt from its batch
    validation: list[dict[str, Any]] = field(default_factory=list)  # epoch, accuracy and loss


class Trainer:
    def __init__(self, task: Task, model: str, settings: TuningSettings) -> None:
        self.task, self.settings = task, settings
        self.base = load_model(model)
        self.examples = Examples(self.base, task.training)
        self.held_out = Examples(self.base, task.validation) if task.validation else None
        self.steps_per_epoch = math.ceil(len(self.examples.windows) / settings.batch_size)
        self.steps = self.steps_per_epoch * settings.epochs
        self.history = History()
        with _seeded(settings.seed, 0):
            self.network = _classifier(self.base, task.labels)
        self.weights = {name: each for name, each in self.network.named_parameters() if each.requires_grad}
        self.optimizer = torch.optim.AdamW(self._groups(), fused=True)

    @property
    def step(self) -> int:
        """How many steps are done."""
        return len(self.history.losses)

    def train(self, progress: Progress = silent) -> Iterator[int | None]:
        """Take the remaining steps. After each, yield the number of the epoch that it ended, if any."""
        while self.step < self.steps:
            epoch, done = divmod(self.step, self.steps_per_epoch)
            generator = np.random.default_rng([self.settings.seed, epoch])
            for windows in self.examples.steps(self.steps_per_epoch, generator)[done:]:
                self.learn(windows)
                progress(self.step / self.steps)
                ended = self.step % self.steps_per_epoch == 0
                if ended and self.held_out:
                    self.history.validation.append({"epoch": epoch + 1, **self._validate(progress)})
                yield epoch + 1 if ended else None

    def save_model(self, folder: Path, compact: bool = False) -> None:
        """A Hugging Face folder. A compact one holds 16-bit weights, and is half the size."""
        weights = self.network.state_dict()
        if compact:
            weights = {
                name: each.half() if each.is_floating_point() else each for name, each in weights.items()
            }
        self.network.save_pretrained(folder, state_dict=weights)
        self.base.tokenizer.save_pretrained(folder)

    def save_state(self, file: Path) -> None:
        """All that `load_state` needs to go on from this step."""
        tensors = {f"weight/{name}": each.detach() for name, each in self.weights.items()}
        for number, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{number}/{name}": each for name, each in moments.items()}
        tensors["history/"] = torch.tensor(list(json.dumps(asdict(self.history)).encode()), dtype=torch.uint8)
        save_file(tensors, file)

    def load_state(self, file: Path) -> None:
        parts: dict[str, dict[str, torch.Tensor]] = {}
        for key, tensor in load_file(file).items():
            part, _slash, name = key.partition("/")
            parts.setdefault(part, {})[name] = tensor.clone()  # the file is mapped, and will be removed
        self.history = History(**json.loads(parts.pop("history")[""].numpy().tobytes()))
        self.network.load_state_dict(parts.pop("weight"), strict=False)
        state = {int(number): moments for number, moments in parts.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})

    def _groups(self) -> list[dict[str, Any]]:
        body = set(self.network.base_model.parameters())
        groups: dict[tuple[int, float], list[torch.Tensor]] = {}
        for each in self.weights.values():
            kind = (1 if each in body else HEAD_RATE, WEIGHT_DECAY if each.ndim > 1 else 0.0)
            groups.setdefault(kind, []).append(each)
        return [
            {"params": weights, "scale": scale, "weight_decay": decay}
            for (scale, decay), weights in groups.items()
        ]

    def learn(self, windows: np.ndarray) -> None:
        self.network.train()
        total, right, words = 0.0, 0, 0
        with _seeded(self.settings.seed, self.step + 1):
            for batch in self.examples.batches(windows, device()):
                with torch.autocast(device().type, torch.bfloat16, enabled=has_fast_bfloat16()):
                    loss, hits = self._measure(self.examples, batch)
                (loss * self.steps_per_epoch / len(self.examples)).backward()
                total, right, words = total + loss.item(), right + hits, words + len(batch.words)
        length = torch.nn.utils.clip_grad_norm_(self.weights.values(), LONGEST_GRADIENT, foreach=True)
        if not math.isfinite(total + length.item()):
            message = _("Training broke down at step {step}: the loss is not a number. Lower the rate.")
            raise InputError(message.format(step=self.step + 1))
        for group in self.optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * group["scale"] * rate_share(self.step, self.steps)
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.history.losses.append(total / words)
        self.history.accuracies.append(right / words)

    @torch.no_grad()
    def _validate(self, progress: Progress) -> dict[str, float]:
        assert self.held_out is not None
        self.network.eval()
        total, right = 0.0, 0
        for batch in self.held_out.batches(np.arange(len(self.held_out.windows)), device()):
            loss, hits = self._measure(self.held_out, batch)
            total, right = total + loss.item(), right + hits
            progress(self.step / self.steps)
        known = max(1, int((self.held_out.codes >= 0).sum()))
        return {"accuracy": right / len(self.held_out), "loss": total / known}

    def _measure(self, examples: Examples, batch: Batch) -> tuple[torch.Tensor, int]:
        """The loss summed over the batch's words, and how many of them are labelled rightly."""
        codes = torch.as_tensor(examples.codes[batch.words], device=device())
        logits = batch.piece_logits(self.network)
        losses = torch.nn.functional.cross_entropy(
            logits, codes[batch.owners], reduction="none", ignore_index=-1
        )
        return (losses * batch.shares).sum(), int((batch.by_word(logits.detach()).argmax(1) == codes).sum())


def rate_share(step: int, steps: int) -> float:
    rising = max(1, round(WARM_UP * steps))
    return min((step + 1) / rising, (steps - step) / (steps - rising + 1))


def has_fast_bfloat16() -> bool:
    """Without instructions for it, bfloat16 is many times slower than float32."""
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    able = torch.cpu.get_capabilities()
    return device().type == "cpu" and bool(able.get("avx512_bf16") or able.get("amx_bf16"))


@contextmanager
def _seeded(seed: int, step: int) -> Iterator[None]:
    devices = [] if device().type == "cpu" else [torch.accelerator.current_device_index()]
    with torch.random.fork_rng(devices), torch.enable_grad():
        torch.manual_seed(int(np.random.SeedSequence([seed, step]).generate_state(1)[0]))
        yield


def _classifier(base: LoadedModel, labels: list[str]) -> Any:
    """A copy of the base model with a new head. The loaded model is shared, so it must stay as it is."""
    config = copy.deepcopy(base.network.config)
    config.id2label = dict(enumerate(labels))
    config.label2id = {label: code for code, label in enumerate(labels)}
    config.tuned_from = getattr(config, "tuned_from", None) or _lasting_name(base.name)
    unfit = _("The model “{name}” is of a type that cannot be trained to label tokens.")
    try:
        network = transformers.AutoModelForTokenClassification.from_config(
            config, trust_remote_code=False, dtype=torch.float32
        )
    except ValueError:
        raise InputError(unfit.format(name=base.name)) from None
    if network.base_model.load_state_dict(base.network.state_dict(), strict=False).missing_keys:
        raise InputError(unfit.format(name=base.name))
    network.get_input_embeddings().requires_grad_(False)
    return network.to(device())


def _lasting_name(name: str) -> str:
    """A name that also holds outside the workspace."""
    return _lasting_name(names.unpack(name)[0]) if names.is_tuned(name) else name

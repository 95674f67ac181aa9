"""Fine-tuning BERT on STREUSLE's roles: accuracy on the dev split, and time against a plain recipe.

    python -m benchmarks.tuning accuracy [--epochs 3] [--seed 0] [--out FOLDER]
    python -m benchmarks.tuning speed [--every 10]

The plain recipe is float32 AdamW at 1e-4 on length-sorted batches of 24 sentences, frozen word embeddings.
`speed` times both on an even sample of one epoch's steps. The targets are 83% and a ratio of at most 1.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

import topolens
from benchmarks.streusle import corpus
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.loading import locate
from topolens.analysis.model_names import DEFAULT_ENCODER
from topolens.analysis.tuning.settings import TuningSettings
from topolens.analysis.tuning.task import make_task
from topolens.analysis.tuning.training import Trainer, has_fast_bfloat16

TARGET = 0.83


def accuracy(train: Corpus, dev: Corpus, epochs: int, seed: int, out: Path) -> bool:
    wall, cpu = time.perf_counter(), time.process_time()
    folder = topolens.finetune(train, label="role", epochs=epochs, seed=seed, validation=dev, out=out)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    curve = json.loads((folder / "training.json").read_text(encoding="utf-8"))["validation"]
    for point in curve:
        print("epoch {epoch}: accuracy {accuracy:.1%}, loss {loss:.3f}".format(**point))
    print(f"{wall:.0f} s on the clock, {cpu:.0f} s of CPU time")
    return curve[-1]["accuracy"] >= TARGET


def plain_recipe(train: Corpus, labels: list[str]) -> tuple[Callable[[Any], None], list[Any]]:
    folder = locate(DEFAULT_ENCODER)[0]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForTokenClassification.from_pretrained(folder, num_labels=len(labels))
    network.train().get_input_embeddings().requires_grad_(False)
    optimizer = torch.optim.AdamW([each for each in network.parameters() if each.requires_grad], 1e-4)
    rows = []
    for _id, sentence in train.tokens.groupby("sentence_id", sort=False):
        encoded = tokenizer(list(sentence["word"]), is_split_into_words=True)
        codes = [labels.index(role) if role in labels else -100 for role in sentence["role"]]
        rows.append({**encoded, "labels": [-100 if at is None else codes[at] for at in encoded.word_ids()]})
    rows.sort(key=lambda row: len(row["input_ids"]))
    collate = transformers.DataCollatorForTokenClassification(tokenizer)

    def learn(batch: Any) -> None:
        network(**batch).loss.nan_to_num().backward()
        optimizer.step()
        optimizer.zero_grad()

    return learn, [collate(rows[start : start + 24]) for start in range(0, len(rows), 24)]


def epoch_seconds(learn: Callable[[Any], None], steps: Sequence[Any], every: int) -> np.ndarray:
    """Wall and CPU time of an epoch, from the middle step of each `every`; the steps are sorted by length."""
    sample = steps[every // 2 :: every]
    learn(sample[0])  # the first step allocates the optimizer's state
    before = np.array([time.perf_counter(), time.process_time()])
    for step in sample:
        learn(step)
    return (np.array([time.perf_counter(), time.process_time()]) - before) * len(steps) / len(sample)


def speed(train: Corpus, every: int) -> bool:
    settings = TuningSettings(label="role")
    trainer = Trainer(make_task(train, settings), DEFAULT_ENCODER, settings)
    lengths = trainer.examples.lengths
    steps = trainer.examples.steps(trainer.steps_per_epoch, np.random.default_rng(0))
    ours = epoch_seconds(trainer.learn, sorted(steps, key=lambda step: lengths[step].mean()), every)
    plain = epoch_seconds(*plain_recipe(train, trainer.task.labels), every)
    for name, (wall, cpu) in {"Topolens": ours, "plain recipe": plain}.items():
        print(f"{name}: {wall:.0f} s per epoch on the clock, {cpu:.0f} s of CPU time")
    print(f"ratio {ours[0] / plain[0]:.2f}")
    return bool(ours[0] <= plain[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["accuracy", "speed"])
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--every", type=int, default=10)
    parser.add_argument("--out", type=Path, help="keep the model here")
    asked = parser.parse_args()
    train = corpus()
    print(f"{torch.get_num_threads()} threads, {'bfloat16' if has_fast_bfloat16() else 'float32'}")
    if asked.measure == "speed":
        met = speed(train, asked.every)
    else:
        dev = corpus("streusle-4.2-dev.conllulex")
        with tempfile.TemporaryDirectory() as scratch:
            met = accuracy(train, dev, asked.epochs, asked.seed, asked.out or Path(scratch))
    raise SystemExit(0 if met else "The target is missed.")


if __name__ == "__main__":
    main()

"""Which tokens a model learns from, and which it is tested on. Free of torch, so that forms can check it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from topolens.analysis.corpus.corpus import Corpus, attribute_name
from topolens.analysis.tuning.settings import TuningSettings
from topolens.errors import InputError
from topolens.i18n import _, ngettext

MOST_LABELS = 1000


@dataclass(frozen=True, eq=False)
class Labelled:
    corpus: Corpus
    token_ids: np.ndarray  # ascending
    codes: np.ndarray  # each token's place in the task's labels; -1 if training never saw its label


@dataclass(frozen=True, eq=False)
class Task:
    label: str
    labels: list[str]
    training: Labelled
    validation: Labelled | None
    notices: tuple[str, ...]


def make_task(corpus: Corpus, settings: TuningSettings, validation: Corpus | None = None) -> Task:
    label = attribute_name(settings.label)
    taught = _labelled_ids(corpus, label, _("The corpus"))
    tested, notices = np.empty(0, int), []
    if validation is not None:
        tested = _labelled_ids(validation, label, _("The validation corpus"))
        # A sentence that the model has learnt would flatter it.
        seen = _texts(validation, tested).isin(_texts(corpus, taught)).to_numpy()
        if seen.all():
            raise InputError(_("Every labelled sentence of the validation corpus is in the training corpus."))
        if count := int(seen.sum()):
            message = ngettext(
                "{count} validation token was left out, because its sentence is also trained on.",
                "{count} validation tokens were left out, because their sentences are also trained on.",
                count,
            )
            notices.append(message.format(count=count))
        tested = tested[~seen]
    elif settings.held_out:
        taught, tested = _split(corpus, taught, settings)
    labels = sorted(set(corpus.tokens[label].iloc[taught].astype("str")))
    if not 2 <= len(labels) <= MOST_LABELS:
        message = _("A classifier needs 2 to {most:,} labels, and “{name}” has {count:,} to train on.")
        raise InputError(message.format(most=MOST_LABELS, name=label, count=len(labels)))

    def coded(source: Corpus, token_ids: np.ndarray) -> Labelled:
        values = source.tokens[label].iloc[token_ids].astype("str")
        return Labelled(source, token_ids, pd.Index(labels).get_indexer(values))

    held_out = coded(validation or corpus, tested) if len(tested) else None
    if held_out and (held_out.codes < 0).all():
        message = _("No validation token has a label that occurs in training, such as “{example}”.")
        raise InputError(message.format(example=labels[0]))
    if held_out and (count := int((held_out.codes < 0).sum())):
        message = ngettext(
            "{count} validation token has a label that training never shows, and counts as wrong.",
            "{count} validation tokens have labels that training never shows, and count as wrong.",
            count,
        )
        notices.append(message.format(count=count))
    return Task(label, labels, coded(corpus, taught), held_out, tuple(notices))


def _labelled_ids(corpus: Corpus, label: str, which: str) -> np.ndarray:
    if label not in corpus.attributes or corpus.tokens[label].isna().all():
        message = _("{corpus} has no attribute “{name}” to learn. It has: {known}.")
        known = ", ".join(name for name in corpus.attributes if name != label) or _("none")
        raise InputError(message.format(corpus=which, name=label, known=known))
    return corpus.select(label)


def _texts(corpus: Corpus, token_ids: np.ndarray) -> pd.Series:
    """Each token's sentence, without the case and spacing that differ between file formats."""
    numbers, places = np.unique(corpus.spans[token_ids, 0], return_inverse=True)
    plain = np.array(["".join(corpus.sentences[number].casefold().split()) for number in numbers], object)
    return pd.Series(plain[places], dtype=object)


def _split(corpus: Corpus, token_ids: np.ndarray, settings: TuningSettings) -> tuple[np.ndarray, np.ndarray]:
    """By sentence, with copies of a sentence on the same side."""
    groups, distinct = pd.factorize(_texts(corpus, token_ids))
    if len(distinct) < 2:
        raise InputError(_("There is only one labelled sentence, so none can be held out."))
    count = max(1, round(settings.held_out * len(distinct)))
    held = np.isin(groups, np.random.default_rng(settings.seed).permutation(len(distinct))[:count])
    return token_ids[~held], token_ids[held]

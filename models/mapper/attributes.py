"""The words and attributes of an embedding's tokens, in the form that colouring, counting and search need."""

import numpy as np
import pandas as pd

from topolens.analysis.corpus.corpus import FOCUS
from topolens.models.corpus.stored import load_corpus
from topolens.models.mapper.stored import corpus_of, root_corpus, token_ids
from topolens.models.runs import files
from topolens.models.runs.tables import Run
from topolens.models.sessions.attributes import added_attributes
from topolens.models.team.actor import Actor

_USUAL_LABELS = ("role", "sense", "label", "upos", "pos")


def _by_frequency(column: pd.Series) -> pd.Categorical:
    order = column.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    return pd.Categorical(column, categories=order)


@files.remembered(16)
def _table(embedding: Run) -> pd.DataFrame:
    corpus = corpus_of(embedding)
    tokens = corpus.tokens.iloc[token_ids(embedding)]
    columns = {"word": tokens["word"].str.lower()} | {name: tokens[name] for name in corpus.attributes}
    return pd.DataFrame(
        {name: _by_frequency(column) for name, column in columns.items() if column.notna().any()}
    )


@files.remembered(32)
def _added(run: Run, embedding: Run, name: str) -> pd.Categorical:
    return _by_frequency(load_corpus(run).tokens[name].iloc[token_ids(embedding)])


def attributes_of(actor: Actor, embedding: Run) -> pd.DataFrame:
    """A row for each vector. Every column is categorical, with its commonest value first."""
    added = added_attributes(actor, root_corpus(embedding))
    return _table(embedding).assign(**{name: _added(run, embedding, name) for name, run in added.items()})


def label_attribute(table: pd.DataFrame, chosen: str | None = None) -> str:
    """The chosen attribute if there is such, else a label that most tokens have, else the word."""
    if chosen and chosen in table:
        return chosen
    filled = [name for name in table if name not in ("word", FOCUS) and table[name].notna().mean() > 0.5]
    varied = [name for name in filled if 1 < len(table[name].cat.categories) <= 100]
    return next((name for name in (*_USUAL_LABELS, *varied) if name in varied), "word")


def matching(table: pd.DataFrame, search: str) -> np.ndarray:
    """(rows,) whether the word or any attribute is one of the terms. `name=a,b` looks at one attribute."""
    name, _equals, values = search.partition("=")
    columns, terms = (
        ([name.strip().lower()], values)
        if values and name.strip().lower() in table
        else (table.columns, search)
    )
    found = np.zeros(len(table), bool)
    for column in (table[name] for name in columns):
        labels = column.cat.categories.str.casefold()
        whole = labels == terms.strip().casefold()  # a label may itself hold a comma or a space
        wanted = whole if whole.any() else labels.isin(terms.casefold().replace(",", " ").split())
        found |= np.append(wanted, False)[column.cat.codes]
    return found


def numeric_attributes(table: pd.DataFrame) -> list[str]:
    """Those that every token has as a number, and so can be a lens."""
    whole = [name for name in table if name != "word" and table[name].notna().all()]
    return [
        name for name in whole if pd.to_numeric(table[name].cat.categories, errors="coerce").notna().all()
    ]

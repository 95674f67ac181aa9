"""Derive a corpus with one more attribute and the same token ids."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import pandas as pd

from topolens.models.corpus.stored import load_corpus
from topolens.models.database import transaction
from topolens.models.mapper.elements import tokens_of
from topolens.models.mapper.stored import root_corpus
from topolens.models.targets.tables import Target
from topolens.workers.corpus.importing import corpus_facts
from topolens.workers.job import Job


def derive(job: Job) -> dict[str, Any]:
    """Elements overlap, so a token that is given several values keeps them all, as "A + B"."""
    asked, corpus = job.parameters, load_corpus(job.inputs["corpus"])
    given: dict[int, set[str]] = defaultdict(set)
    with transaction() as session:
        for each in asked.values:
            for token in tokens_of(session.get_one(Target, each.target)).tolist():
                given[token].add(each.value)
    column = pd.Series({token: " + ".join(sorted(values)) for token, values in given.items()}, dtype="str")
    tokens = corpus.tokens.copy(deep=False)
    tokens[asked.name] = column
    derived = replace(corpus, tokens=tokens)
    job.write("corpus", derived.to_bytes())
    several = sum(len(values) > 1 for values in given.values())
    return corpus_facts(derived) | {
        "attribute": asked.name,
        "corpus": root_corpus(job.inputs["corpus"]).id,
        "with_several": several,
    }

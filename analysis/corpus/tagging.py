"""Automatic parts of speech and lemmas for English, from TextBlob's Brill lexicon and simplemma.

Both ship their data, so nothing is downloaded. docs/data.md gives their accuracy.
"""

import warnings
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.corpus.table import free_name
from topolens.errors import InputError
from topolens.i18n import _

_PENN = {
    "NOUN": "NN NNS",
    "PROPN": "NNP NNPS",
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "AUX": "MD",
    "ADJ": "JJ JJR JJS",
    "ADV": "RB RBR RBS WRB",
    "PRON": "PRP PRP$ WP WP$ WDT EX",
    "DET": "DT PDT",
    "ADP": "IN RP",
    "PART": "TO POS",
    "CCONJ": "CC",
    "NUM": "CD LS",
    "INTJ": "UH",
    "SYM": "SYM $ #",
}
_UNIVERSAL = {penn: universal for universal, tags in _PENN.items() for penn in tags.split()}
# Where Universal Dependencies draws its lines elsewhere than the Penn Treebank.
_WORDS = {
    "AUX": "be am is are was were been being 'm 're 've 'll 'd "
    "don't doesn't didn't isn't wasn't aren't can't won't",
    "PART": "not n't",
    "PRON": "something anything nothing everything someone anyone everyone somebody anybody everybody nobody",
    "SCONJ": "if because while whether although though unless",
}
_FIXED = {word: universal for universal, words in _WORDS.items() for word in words.split()}
_HELPING = {"have", "has", "had", "do", "does", "did"}
_CLAUSE_OPENERS = {"that", "as", "since", "until", "before", "after"}
_SUBJECTS = {"i", "we", "he", "she", "they", "you", "it", "there"}
_LEAST_KNOWN = 0.5


def with_tags(corpus: Corpus) -> Corpus:
    """The corpus with model-labelled `upos` and `lemma`. The file's own columns stay as they are."""
    import simplemma

    with warnings.catch_warnings(action="ignore"):  # TextBlob leaves its lexicon file open
        from textblob.en import lexicon, parser

        len(lexicon)

    words = [word.replace("’", "'") for word in corpus.tokens["word"].tolist()]
    sample = [word for word in words[:: max(1, len(words) // 5000)] if word.isalpha()]
    if sum(word in lexicon or word.lower() in lexicon for word in sample) < _LEAST_KNOWN * len(sample):
        raise InputError(_("Automatic tags are for English, and most words of this corpus are not English."))
    tags: list[str] = []
    for start, end in pairwise([*np.flatnonzero(np.diff(corpus.spans[:, 0], prepend=-1)), len(words)]):
        sentence = words[start:end]
        tags += _universal(sentence, [tag for _word, tag in parser.find_tags(sentence)])
    lemma_of = cache(lambda word: simplemma.lemmatize(word, lang="en"))
    lemmas = [word if tag == "PROPN" else lemma_of(word) for word, tag in zip(words, tags, strict=True)]

    tokens, added = corpus.tokens.copy(deep=False), []
    for name, values in (("upos", tags), ("lemma", lemmas)):
        added.append(free_name(f"auto {name}" if name in tokens else name, tokens.columns))
        tokens[added[-1]] = pd.array(values, dtype="str")
    notice = _("“{upos}” and “{lemma}” are model-labelled. Expect mistakes.").format(
        upos=added[0], lemma=added[1]
    )
    return replace(
        corpus,
        tokens=tokens,
        notices=(*corpus.notices, notice),
        model_labelled=(*corpus.model_labelled, *added),
    )


def _universal(words: list[str], penn: list[str]) -> list[str]:
    """Penn tags as universal ones. The lexicon knows no context, so neighbours settle common cases."""
    lower, penn = [word.lower() for word in words] + [""], [*penn, ""]
    tags = []
    for at, word in enumerate(lower[:-1]):
        tag = _FIXED.get(word) or _UNIVERSAL.get(penn[at], "X")
        before, after = penn[at - 1], penn[at + 1]
        if not any(map(str.isalnum, word)):
            tag = "SYM" if word in "$%€£+=#" else "PUNCT"
        elif word == "to":
            tag = "PART" if after.startswith(("VB", "RB")) or after == "NN" else "ADP"
        elif word in _HELPING:
            tag = "AUX" if after in ("VB", "VBN", "VBD", "RB", "PRP") else "VERB"
        elif word == "'s":
            tag = "AUX" if before in ("PRP", "EX", "WP", "IN", "DT") else "PART"
        elif word in _CLAUSE_OPENERS and lower[at + 1] in _SUBJECTS:
            tag = "SCONJ"
        elif word in ("this", "that", "these", "those"):
            tag = "DET" if after.startswith(("NN", "JJ")) else "SCONJ" if after in ("DT", "PRP$") else "PRON"
        elif penn[at] == "NN" and (before == "MD" or lower[at - 1] in ("i", "we", "they", "n't", "please")):
            tag = "VERB"
        elif penn[at] in ("VB", "VBP") and before in ("DT", "JJ", "PRP$") and tag == "VERB":
            tag = "NOUN"
        tags.append(tag)
    return tags

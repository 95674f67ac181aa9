"""Groups of words that occur together in a corpus, by non-negative factorisation of its sentences.

A topic is only a candidate: a claim about one names its words, so testing the claim needs no topic model.
"""

import warnings
from collections import Counter
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from topolens.analysis.agents.usages import WORD
from topolens.analysis.corpus.corpus import Corpus

_TOPICS, _WORDS, _SENTENCES, _VOCABULARY = 16, 5, 2000, 600
_KNOWN: WeakKeyDictionary[Corpus, list[list[str]]] = WeakKeyDictionary()


def is_content_word(word: str) -> bool:
    return word.isalpha() and len(word) > 2 and word not in ENGLISH_STOP_WORDS


def topics_of(corpus: Corpus) -> list[list[str]]:
    if corpus not in _KNOWN:
        _KNOWN[corpus] = _factorise(corpus.sentences[:: 1 + len(corpus.sentences) // _SENTENCES])
    return _KNOWN[corpus]


def _factorise(sentences: list[str]) -> list[list[str]]:
    bags = [set(filter(is_content_word, WORD.findall(text[:2000].lower()))) for text in sentences]
    counts = Counter(word for bag in bags for word in sorted(bag))
    words = [word for word, count in counts.most_common(_VOCABULARY) if 3 <= count <= len(bags) / 5]
    if len(words) < 2 * _TOPICS:
        return []
    weights = TfidfVectorizer(analyzer=list, vocabulary=words).fit_transform(bags)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        loadings = NMF(min(_TOPICS, len(bags)), max_iter=25, random_state=0).fit(weights).components_
    return [[words[index] for index in np.argsort(-row)[:_WORDS] if row[index] > 0] for row in loadings]

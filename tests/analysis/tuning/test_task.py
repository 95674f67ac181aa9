import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topolens
from tests.tuning_data import STARTS, corpus
from topolens.analysis.corpus.corpus import Corpus
from topolens.analysis.tuning.attributes import with_predictions
from topolens.analysis.tuning.settings import checked_settings
from topolens.analysis.tuning.task import make_task

TWICE = corpus(STARTS * 2)


def task(source=TWICE, validation=None, **settings):
    return make_task(source, checked_settings(**{"label": "role"} | settings), validation)


def texts(side):
    return {side.corpus.sentences[number] for number in side.corpus.spans[side.token_ids, 0]}


@given(st.floats(0.001, 0.5), st.integers(0, 100))
def test_a_split_loses_no_token_and_keeps_copies_of_a_sentence_together(share, seed):
    made = task(held_out=share, seed=seed)
    assert sorted([*made.training.token_ids, *made.validation.token_ids]) == list(TWICE.select("role"))
    assert not texts(made.training) & texts(made.validation)
    assert abs(len(texts(made.validation)) - share * len(set(TWICE.sentences))) <= 1


def test_validation_leaves_out_sentences_that_are_trained_on():
    made = task(corpus(), corpus(["WE ate", "she danced"]))
    assert {text.split()[0] for text in texts(made.validation)} == {"she"}
    assert "4 validation tokens were left out" in made.notices[0]


def test_a_label_that_only_validation_has_is_no_class():
    made = task(validation=corpus(["he met"], {"noon": "Time", "once": "Manner"}))
    assert (made.labels, list(made.validation.codes)) == (["Place", "Time"], [1, -1])
    assert "counts as wrong" in made.notices[0]


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"label": "sense"}, "no attribute “sense” to learn. It has: role"),
        ({"label": "word"}, "no attribute “word”"),
        ({"source": corpus(senses={"noon": "Time"})}, "needs 2 to 1,000 labels"),
        ({"source": corpus(["we ate"], {"noon": "Time"}), "held_out": 0.2}, "only one labelled sentence"),
        ({"validation": corpus()}, "Every labelled sentence"),
        ({"validation": corpus(["he met"], {"noon": "p.Time"})}, "No validation token has a label"),
        ({"epochs": 0}, "epochs"),
        ({"learning_rate": float("nan")}, "learning_rate"),
        ({"epoch": 3}, "setting epoch"),
    ],
)
def test_refusals_name_the_cause(asked, cause):
    with pytest.raises(topolens.InputError, match=cause):
        task(**asked)


def test_predictions_never_overwrite_an_attribute():
    source = corpus(["we ate"])
    ids = source.select("role")
    predicted = pd.Series(["Time", "Time", "Time", "Place"], index=[0, *ids[:3]], dtype="str")
    once = with_predictions(source, "role", predicted, {"training": ids[:1], "held-out": ids[1:]})
    twice = Corpus.from_bytes(with_predictions(once, "role", predicted.iloc[:0]).to_bytes())
    assert twice.attributes == [
        "role",
        "predicted role",
        "prediction",
        "split",
        "predicted role 2",
        "prediction 2",
    ]
    assert twice.tokens["prediction"].dropna().to_dict() == dict.fromkeys(ids[:3], "right")
    assert np.array_equal(twice.select("split=held-out"), ids[1:])
    assert "predicted role" in twice.model_labelled and "split" not in twice.model_labelled

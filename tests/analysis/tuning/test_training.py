import json
from itertools import islice

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import topolens
from tests.tiny_models import tiny_gpt2, tiny_roberta
from tests.tuning_data import QUICK, SENSES, STARTS, base_model, corpus
from topolens.analysis.loading import load_model
from topolens.analysis.tuning import examples, training
from topolens.analysis.tuning.predicting import predict
from topolens.analysis.tuning.settings import TuningSettings
from topolens.analysis.tuning.task import make_task
from topolens.analysis.tuning.training import Trainer, rate_share

UNSEEN = corpus(["she danced", "he ate"])


def trainer(source=None, model=None, **values):
    settings = TuningSettings(**QUICK | values)
    return Trainer(make_task(source or corpus(), settings), model or base_model(), settings)


def same(first, second):
    return all(torch.equal(each, second.state_dict()[name]) for name, each in first.state_dict().items())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("tuned") / "new" / "model"
    return topolens.finetune(corpus(), base_model(), epochs=6, validation=UNSEEN, out=out, **QUICK)


def test_transformers_reads_the_folder_and_gets_the_reported_accuracy(folder):
    network = transformers.AutoModelForTokenClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    logits = [network(**tokenizer(text, return_tensors="pt")).logits[0, 3] for text in UNSEEN.sentences]
    theirs = [network.config.id2label[int(each.argmax())] for each in logits]
    truth = list(UNSEEN.tokens["role"].dropna())
    assert theirs == truth == list(predict(load_model(folder, "tokens"), UNSEEN, UNSEEN.select("role")))
    codes = torch.tensor([network.config.label2id[label] for label in truth])
    loss = torch.nn.functional.cross_entropy(torch.stack(logits), codes).item()
    last = json.loads((folder / "training.json").read_text())["validation"][-1]
    assert last == {"epoch": 6, "accuracy": 1.0, "loss": pytest.approx(loss, abs=1e-5)}


def test_the_folder_embeds_like_any_model_and_the_loaded_base_is_untouched(folder):
    assert same(
        load_model(base_model()).network.encoder, transformers.AutoModel.from_pretrained(base_model()).encoder
    )
    before, after = (
        np.asarray(topolens.embed(UNSEEN, each, [2], "role")[2]) for each in (base_model(), folder)
    )
    assert before.shape == after.shape and not np.allclose(before, after, atol=0.1)


def test_a_model_that_is_tuned_again_gets_a_new_head_and_remembers_its_origin(folder):
    again = trainer(corpus(senses={"noon": "A", "home": "B", "night": "C"}), str(folder)).network
    assert (again.config.id2label, again.config.tuned_from) == ({0: "A", 1: "B", 2: "C"}, base_model())
    assert again.classifier.out_features == 3


def test_a_folder_with_files_is_refused_before_training(folder):
    with pytest.raises(topolens.InputError, match="not empty"):
        topolens.finetune(corpus(), base_model(), label="role", out=folder, progress=pytest.fail)


@pytest.mark.parametrize("stop", [3, 8])
def test_resuming_gives_the_same_weights(stop, tmp_path):
    whole, first, second = (trainer(epochs=2, held_out=0.05) for _ in range(3))
    assert [epoch for epoch in whole.train() if epoch] == [1, 2]
    list(islice(first.train(), stop))
    first.save_state(tmp_path / "state")
    second.load_state(tmp_path / "state")
    list(second.train())
    assert same(whole.network, second.network) and whole.history == second.history


def test_the_seed_matters_and_the_callers_generator_is_left_alone():
    state = torch.get_rng_state()
    with torch.no_grad():
        first, second = trainer(seed=1), trainer(seed=2)
        next(first.train()), next(second.train())
    assert first.history.losses != second.history.losses
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("at_once", [2048, 20])
def test_the_gradient_is_that_of_each_word_alone(at_once, monkeypatch):
    monkeypatch.setattr(examples, "_PIECES_AT_ONCE", at_once)
    monkeypatch.setattr(training, "has_fast_bfloat16", lambda: False)
    monkeypatch.setattr(training, "LONGEST_GRADIENT", 1e9)
    rows = [["we", "xyz", "at"], ["they", "slept", "at", "qq", "."], ["at"]]
    labels = {"xyz": "A", "qq": "B", "at": "B"}
    table = [f"{n},{word},{labels.get(word, '')}" for n, row in enumerate(rows) for word in row]
    made = trainer(topolens.read_corpus("\n".join(["sentence_id,word,role", *table]).encode(), name="a.csv"))
    network = made.network.eval()
    monkeypatch.setattr(network, "train", lambda: None)  # no dropout
    losses = []
    for row in rows:
        encoded = made.base.tokenizer(row, is_split_into_words=True, return_tensors="pt")
        chances = network(**encoded).logits[0].log_softmax(1)
        for at, word in enumerate(row):
            if word in labels:
                losses.append(-chances[slice(*encoded.word_to_tokens(at)), "AB".index(labels[word])].mean())
    expected = torch.autograd.grad(torch.stack(losses).mean(), list(made.weights.values()))
    found = []
    made.optimizer.register_step_pre_hook(lambda *_: found.extend(w.grad for w in made.weights.values()))
    next(made.train())
    torch.testing.assert_close(found, list(expected), atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("make", [tiny_roberta, tiny_gpt2])
def test_other_architectures_learn(make, tmp_path):
    source = corpus()
    source.tokens["role"] = source.tokens["word"].map(SENSES)  # a causal model cannot look ahead
    model = make(tmp_path / "base", texts=source.sentences)
    out = topolens.finetune(source, model, epochs=4, held_out=0.2, out=tmp_path / "out", **QUICK)
    assert json.loads((out / "training.json").read_text())["validation"][-1]["accuracy"] == 1
    assert len(topolens.embed(source, out, [1], "role")[1]) == len(source.sentences)


def test_a_label_beyond_the_models_context_is_learnt_in_a_window():
    made = trainer(corpus(["we ate " * 100]))
    window, first, _end = made.examples.places[0]
    assert made.base.tokenizer.decode(made.examples.windows[window][first : first + 2]) == "at noon"
    assert next(made.train()) == 1


def test_a_loss_that_is_not_a_number_stops_training():
    made = trainer()
    made.network.classifier.bias.data[0] = torch.nan
    with pytest.raises(topolens.InputError, match="broke down at step 1"):
        next(made.train())


@given(st.integers(1, 40), st.integers(0, 99))
def test_steps_take_every_window_once_however_uneven_the_labels(count, seed):
    source = corpus([STARTS[0] + " at" * 50, *STARTS[1:10]])
    made = examples.Examples(
        load_model(base_model()), make_task(source, TuningSettings(label="role")).training
    )
    steps = made.steps(count, np.random.default_rng(seed))
    assert len(steps) == count and all(map(len, steps))
    assert sorted(np.concatenate(steps)) == list(range(len(made.windows)))


@given(st.integers(1, 500))
def test_every_step_has_a_rate_and_the_peak_is_the_setting(steps):
    shares = [rate_share(step, steps) for step in range(steps)]
    assert min(shares) > 0 and max(shares) == 1

"""The whole command, with tiny models on a made-up corpus. The verdicts mean nothing here."""

import itertools

import pytest
from click.testing import CliRunner

from tests.circuit_models import circuit_model
from tests.factories import client_of
from tests.tiny_models import tiny_bert
from tests.tuning_data import STARTS, base_model, table
from topolens.cli import main
from topolens.models.boards import boards
from topolens.models.runs import runs

PHRASES = {
    "my home": "Possessor",
    "as nurses": "Identity",
    "as ever": "ComparisonRef",
    "since noon": "StartTime",
    "until night": "EndTime",
    "until then": "EndTime",
}


def roles():
    lines = ["sentence_id,word,role,function,lexcat,upos"]
    for number, (start, (phrase, role)) in enumerate(itertools.product(STARTS[:6], PHRASES.items())):
        for word, label, tag in zip(
            f"{start} {phrase}".split(), ["", "", role, ""], ["PRON", "VERB", "ADP", "NOUN"], strict=True
        ):
            lines.append(f"{number},{word},{label},{label},{tag},{tag}")
    return "\n".join(lines).encode()


def replicate(*options):
    return CliRunner().invoke(main, ["replicate", *map(str, options)], catch_exceptions=False)


def test_each_claim_gets_a_finding_on_the_board_and_a_second_go_computes_nothing(actor, project, tmp_path):
    (file := tmp_path / "roles.csv").write_bytes(roles())
    encoder = tiny_bert(tmp_path / "bert", [*STARTS, *PHRASES], layers=12, width=8)
    options = ["--streusle", file, "--epochs", 1, "--encoder", encoder, "--causal", circuit_model("llama")]
    result = replicate(*options, "--project", project.id)
    assert result.exit_code == 0, result.output

    [board] = boards.visible(actor, project.id)
    findings = [tile.note for tile in board.tiles if tile.note]
    assert len(findings) == 9 and boards.url_of(board) in result.output
    shown = {tile.target.run.kind for tile in board.tiles if tile.target}
    assert shown >= {"graph", "explanation", "attribution", "placement", "intervention"}
    with client_of(actor) as client:
        assert "The ball mapper groups by role too" in client.get(f"/api/v1/boards/{board.id}/export").text

    def attempts():
        actor.session.expire_all()
        return {run.id: run.attempt for run in runs.search(actor, project.id, limit=1000)}

    before = attempts()
    again = replicate(*options, "--project", project.id)
    assert attempts() == before
    assert again.stdout.splitlines()[:-1] == result.stdout.splitlines()[:-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "needs the attribute “function”"),
        (["--tuned", "some/model", "--epochs", 2], "which --tuned skips"),
        (["--encoder", base_model], "a model with 12 layers"),
    ],
)
def test_unfit_materials_are_refused_before_any_training(database, tmp_path, options, cause):
    (file := tmp_path / "senses.csv").write_bytes(table())
    encoder = tiny_bert(tmp_path / "bert", layers=12, width=8)
    options = [each() if callable(each) else each for each in options]
    result = replicate("--streusle", file, "--encoder", encoder, *options)
    assert result.exit_code and cause in result.output

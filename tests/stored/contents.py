"""What a project holds, read as the product reads it, and in terms that no change of format may alter."""

from hashlib import sha256

from topolens.models.boards import boards
from topolens.models.circuits.stored import load_circuit
from topolens.models.corpus.stored import load_corpus
from topolens.models.mapper.elements import element_of
from topolens.models.mapper.stored import load_cloud, load_graph
from topolens.models.notes import notes
from topolens.models.provenance import log, reproductions, reviews
from topolens.models.runs import files, runs
from topolens.models.sessions import answers, sessions
from topolens.models.targets.tables import TOKEN_KINDS
from topolens.models.tuning import checkpoints

PASSWORD = "only for this test"


def _digest(data):
    return sha256(data).hexdigest()[:12]


READERS = {
    "upload": lambda run: _digest(files.read(run, "file")),
    "corpus": lambda run: _digest(" ".join(load_corpus(run).tokens["word"]).encode()),
    "embedding": lambda run: [_digest(load_cloud(run, n).vectors.tobytes()) for n in run.result["layers"]],
    "graph": lambda run: _digest(str([node.tolist() for node in load_graph(run).nodes]).encode()),
    "explanation": lambda run: run.result["explanation"]["text"],
    "tuning": lambda run: _digest(b"".join(checkpoints.contents(run, 1)["model.safetensors"])),
    "circuit": lambda run: [len(load_circuit(run).nodes), load_circuit(run).edges.nnz],
}


def all_runs(actor, project_id):
    return sorted(runs.search(actor, project_id, reruns=True), key=lambda run: run.created_at)


def contents(actor, project_id):
    return {
        "runs": [
            [run.kind, run.status, len(runs.lineage(actor.session, run)), READERS.get(run.kind, bool)(run)]
            for run in all_runs(actor, project_id)
        ],
        "notes": [
            [
                [note.current.claim, note.current.text.partition("/")[0], note.current.tags],
                [len(note.current.citations), reviews.status(note, reviews.of(actor, note.id))],
                note.target.kind in TOKEN_KINDS and len(element_of(note.target).rows),
            ]
            for note in notes.search(actor, project_id)
        ],
        "answers": [
            [answer.values for answer in answers.revealed(actor, session.id)]
            for session in sessions.of_project(actor, project_id)
        ],
        "boards": [[tile.caption for tile in board.tiles] for board in boards.visible(actor, project_id)],
        "reproductions": [reproductions.outcome(each) for each in reproductions.search(actor, project_id)],
        "log": next(each.digest for each in log.search(actor, project_id) if each.action != "project.import"),
    }

"""Read stored corpora. Results never change, so each process keeps the latest few."""

from topolens.analysis.corpus.corpus import Corpus
from topolens.models.runs import files
from topolens.models.runs.tables import Run

# Runs with the file `corpus`, and `workers.corpus.importing.corpus_facts` in their result.
CORPUS_KINDS = ("corpus", "attribute", "prediction")


@files.remembered(8)
def load_corpus(run: Run) -> Corpus:
    return Corpus.from_bytes(files.read(run, "corpus"))

"""Read stored corpora. Results never change, so each process keeps the latest few."""

from topolens.analysis.corpus.corpus import Corpus
from topolens.models.runs import files
from topolens.models.runs.tables import Run


@files.remembered(8)
def load_corpus(run: Run) -> Corpus:
    return Corpus.from_bytes(files.read(run, "corpus"))

"""The example project that builds itself on the first start."""

from importlib.resources import files

from topolens.i18n import _
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.corpus.importing import import_corpus
from topolens.workers.submit import submit

FILE = "ambiguous-words.csv"


def start(actor: Actor) -> None:
    description = _(
        "How BERT tells the senses of ten small words apart. The sentences are model-written "
        "and their senses model-labelled."
    )
    if project := projects.create_once(actor, "example", _("Example: ambiguous words"), description):
        corpus = import_corpus(
            actor, project.id, FILE, (files("topolens.workers.examples") / FILE).read_bytes()
        )
        submit(actor, project.id, "embedding", {"corpus": corpus.id})

"""What indexing a collection will cost in time and storage, and whether it fits."""

from dataclasses import dataclass
from typing import Any

from topolens import settings
from topolens.analysis.influence.size import MAX_PASSAGES, WEB_PAGE, Size, size_of_file, size_of_texts
from topolens.errors import InputError
from topolens.i18n import _
from topolens.models.corpus.stored import load_corpus
from topolens.models.influence.stored import open_upload
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.corpus import estimating as costs
from topolens.workers.submit import prepare

ENCODER = costs.Shape(depth=12, width=384, inner=1536)
CHARACTERS_PER_PIECE = 4
LABEL_BYTES = 100  # a passage's document, name and source
LARGE_FLOPS = 3e12  # some twenty seconds; the page starts anything smaller without asking


@dataclass(frozen=True)
class CollectionEstimate:
    passages: int
    text: str
    large: bool
    refusal: str | None = None


def estimate(size: Size, file_bytes: int = 0) -> CollectionEstimate:
    """`file_bytes` are those of a file that is still to be stored."""
    pieces = size.characters / CHARACTERS_PER_PIECE + 2 * size.passages
    flops = pieces * ENCODER.depth * ENCODER.layer_flops
    vectors = 2 * ENCODER.width * size.passages
    stored = vectors + size.characters + LABEL_BYTES * size.passages + file_bytes
    roughly = int(float(f"{size.passages:.2g}"))
    text = _("About {count:,} passages.").format(count=roughly) + " " + costs.cost_text(flops, stored)
    return CollectionEstimate(size.passages, text, flops > LARGE_FLOPS, _why_not(size, stored, vectors))


def _why_not(size: Size, stored: int, vectors: int) -> str | None:
    advice = " " + _("Use a part of the documents.")
    if size.passages > MAX_PASSAGES:
        message = _("The collection has about {count:,} passages, and the limit is {limit:,}.")
        return message.format(count=size.passages, limit=MAX_PASSAGES) + advice
    if (free := costs.free_disk()) is not None and stored + min(stored, costs.SPARE_BYTES) > free:
        message = _("The collection needs {size} and some room to spare, but the disk has {free} free.")
        return message.format(size=costs.size_text(stored), free=costs.size_text(free)) + advice
    # With Redis the worker is on another machine. An index that grows is copied, so it needs twice its size.
    if not settings.redis_url() and 2 * vectors > (memory := costs.memory_bytes()):
        message = _("Searching the collection needs {size} of memory, and this machine has {memory}.")
        return message.format(size=costs.size_text(2 * vectors), memory=costs.size_text(memory)) + advice
    return None


def require_room(size: Size, file_bytes: int = 0) -> None:
    if refusal := estimate(size, file_bytes).refusal:
        raise InputError(refusal)


def _size(asked: Any, inputs: dict[str, Run]) -> Size:
    if corpus := inputs.get("corpus"):
        return size_of_texts(load_corpus(corpus).sentences)
    if upload := inputs.get("file"):
        return size_of_file(open_upload(upload), upload.parameters["name"], upload.result["bytes"])
    return WEB_PAGE.times(asked.documents)


def estimate_for(actor: Actor, values: dict[str, Any]) -> CollectionEstimate:
    """The estimate for a request as `submit` takes it, with the same checks of who may ask."""
    request = prepare(actor, "collection", values)
    inputs = {name: runs.finished(actor, run.id) for name, run in request.inputs.items()}
    actor.session.commit()  # files are read in transactions of their own
    return estimate(_size(request.parameters, inputs))


def check_collection(actor: Actor, project_id: str, asked: Any, inputs: dict[str, Run]) -> None:
    """For `Kind.check`. The worker checks again, having counted every passage."""
    if all(run.status == "done" for run in inputs.values()):
        require_room(_size(asked, inputs))

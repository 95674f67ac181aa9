from typing import Annotated, Any

from pydantic import Field, model_validator

from topolens.analysis.circuits.circuit import Direction
from topolens.analysis.circuits.settings import InterventionSettings, TraceSettings, TrainingSettings
from topolens.analysis.circuits.stories import View
from topolens.analysis.model_names import DEFAULT_CAUSAL, folder_revision, is_folder
from topolens.errors import ForbiddenError, InputError
from topolens.i18n import N_, _
from topolens.models.circuits.stored import CIRCUIT_KINDS, TRANSCODER_KINDS, load_circuit
from topolens.models.corpus.stored import CORPUS_KINDS
from topolens.models.runs.tables import Run
from topolens.models.team.actor import Actor
from topolens.workers.agents.kinds import Language, Setup
from topolens.workers.agents.resources import prompter_in
from topolens.workers.kind import FromRun, Kind, Parameters
from topolens.workers.mapper.kinds import Seed
from topolens.workers.prompts.parameters import Name, Prompt, Subject

PAGE = "/projects/{project}/circuits/{run}"
TRANSCODER_PAGE = "/projects/{project}/transcoders/{run}"
MOST_LLM_LABELS = 60

NodeId = Annotated[str, Field(pattern=r"^\w{1,40}$", description="As layer_feature_position.")]
Traced = Annotated[str, FromRun("circuit")]
Text = Annotated[
    str | None, FromRun(*CORPUS_KINDS), Field(description="Without one, the model writes the text.")
]


class CircuitParameters(TraceSettings):
    model: Subject = DEFAULT_CAUSAL
    prompt: Prompt
    transcoder: Annotated[str | None, FromRun(*TRANSCODER_KINDS)] = Field(
        None, description="Or else neurons."
    )


class ImportParameters(Parameters):
    name: str
    sha256: str


class InterventionParameters(InterventionSettings):
    circuit: Traced
    nodes: list[NodeId] | None = Field(None, max_length=10_000, description="By default, the whole circuit.")
    top: int | None = Field(None, ge=1, le=10_000, description="Or so many features with the largest effect.")
    contrast: Prompt | None = Field(None, description="Patch activations from this prompt.")


class FaithfulnessParameters(Parameters):
    circuit: Traced
    contrast: Prompt | None = Field(None, description="Ablate to this prompt's activations instead of 0.")
    seed: Seed = 0


class SurveyParameters(Parameters):
    circuit: Traced
    corpus: Text = None
    tokens: int = Field(18_432, ge=960, le=200_000)
    seed: Seed = 0


class LabelParameters(Parameters):
    survey: Annotated[str, FromRun("feature_survey")]
    units: list[Name] = Field(min_length=1, max_length=MOST_LLM_LABELS, description="As 3_41_+ or 3_41_-.")
    llm: Setup
    language: Language = "en"


class NarrativeParameters(Parameters):
    circuit: Annotated[str, FromRun(*CIRCUIT_KINDS)]
    view: View = "circuit"
    node: NodeId | None = None
    direction: Direction = "both"
    depth: int = Field(1, ge=1, le=3)
    survey: Annotated[str | None, FromRun("feature_survey")] = None
    llm: Setup = None
    language: Language = "en"


class ActivationParameters(Parameters):
    embedding: Annotated[str, FromRun("embedding")]
    circuit: Traced
    node: NodeId


class TrainingParameters(TrainingSettings):
    model: Subject = DEFAULT_CAUSAL
    corpus: Text = None


class PublishedParameters(Parameters):
    model: Subject
    name: Name = Field(description="A hub name or a folder, in circuit-tracer's layout. Admins only.")
    state: str = Field("", description="Filled in for a folder, whose files can change under its name.")

    @model_validator(mode="before")
    @classmethod
    def _with_state(cls, values: Any) -> Any:
        if (
            isinstance(values, dict)
            and not values.get("state")
            and is_folder(name := str(values.get("name"))[:200])
        ):
            return values | {"state": folder_revision(name)}
        return values


def _check_trace(actor: Actor, project_id: str, asked: CircuitParameters, inputs: dict[str, Run]) -> None:
    if asked.transcoder and (own := inputs["transcoder"].parameters["model"]) != asked.model:
        raise InputError(_("That transcoder belongs to the model “{name}”.").format(name=own))


def _check_nodes(
    actor: Actor, project_id: str, asked: InterventionParameters, inputs: dict[str, Run]
) -> None:
    if asked.nodes is not None and asked.top:
        raise InputError(_("Give either nodes or top, not both."))
    if inputs["circuit"].status == "done":
        load_circuit(inputs["circuit"]).features_among(asked.nodes)


def _check_llm(actor: Actor, project_id: str, asked: Any, inputs: dict[str, Run]) -> None:
    if asked.llm:
        prompter_in(actor.session, project_id, asked.llm)


def _check_same_model(
    actor: Actor, project_id: str, asked: ActivationParameters, inputs: dict[str, Run]
) -> None:
    if not fits(inputs["embedding"], inputs["circuit"]):
        message = _("The embedding must be of words, and made with the circuit's model “{name}”.")
        raise InputError(message.format(name=inputs["circuit"].parameters["model"]))


def fits(embedding: Run, circuit: Run) -> bool:
    asked = embedding.parameters
    return asked["model"] == circuit.parameters["model"] and asked["pooling"] != "sentence"


def _check_admin(actor: Actor, project_id: str, asked: PublishedParameters, inputs: dict[str, Run]) -> None:
    if not actor.user.is_admin:
        raise ForbiddenError(_("Only an admin can add a published transcoder."))


KINDS = [
    Kind(
        "circuit",
        N_("Circuit"),
        CircuitParameters,
        "topolens.workers.circuits.tracing:trace",
        summary="{prompt:.60}",
        page=PAGE,
        check=_check_trace,
    ),
    Kind("imported_circuit", N_("Imported circuit"), ImportParameters, None, summary="{name}", page=PAGE),
    Kind(
        "intervention",
        N_("Intervention"),
        InterventionParameters,
        "topolens.workers.circuits.tracing:intervene",
        role="annotator",
        page=PAGE,
        check=_check_nodes,
    ),
    Kind(
        "faithfulness_curve",
        N_("Faithfulness curve"),
        FaithfulnessParameters,
        "topolens.workers.circuits.tracing:draw_curve",
        role="annotator",
        page=PAGE,
    ),
    Kind(
        "feature_survey",
        N_("Feature survey"),
        SurveyParameters,
        "topolens.workers.circuits.tracing:survey",
        lane="long",
        page=PAGE,
    ),
    Kind(
        "feature_labels",
        N_("Feature labels"),
        LabelParameters,
        "topolens.workers.circuits.wording:label",
        role="annotator",
        page=PAGE,
        check=_check_llm,
    ),
    Kind(
        "circuit_narrative",
        N_("Circuit narrative"),
        NarrativeParameters,
        "topolens.workers.circuits.wording:narrate",
        lane=lambda asked, _inputs: "short" if asked.llm else "instant",
        role="annotator",
        page=PAGE,
        check=_check_llm,
        follows={"circuit": lambda run: [{"circuit": run.id}]},
    ),
    Kind(
        "feature_activation",
        N_("Feature activation"),
        ActivationParameters,
        "topolens.workers.circuits.tracing:colour",
        lane="long",
        summary="{node}",
        page=PAGE,
        check=_check_same_model,
    ),
    Kind(
        "transcoder",
        N_("Transcoder"),
        TrainingParameters,
        "topolens.workers.circuits.transcoders:train",
        lane="long",
        summary="{model}, {recipe}",
        page=TRANSCODER_PAGE,
    ),
    Kind(
        "published_transcoder",
        N_("Published transcoder"),
        PublishedParameters,
        "topolens.workers.circuits.transcoders:add_published",
        lane="long",
        summary="{name}",
        page=TRANSCODER_PAGE,
        check=_check_admin,
    ),
]

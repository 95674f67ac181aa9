"""What an address of the prompt page points at: a prompt, a tab, and perhaps a run and a part of it."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.dashboard.prompts.panel import Focus, view_panel
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import card, empty_state
from topolens.errors import NotFoundError
from topolens.i18n import _
from topolens.models.prompts.stored import RESULT_KINDS, Study, latest, study_of
from topolens.models.runs import runs
from topolens.models.runs.tables import Run
from topolens.models.targets import targets
from topolens.models.team import projects
from topolens.models.team.actor import Actor
from topolens.workers.kind import validated

TAB_OF = {
    "attribution": "words",
    "deletion": "words",
    "influence": "documents",
    "placement": "tasks",
    "causal": "tasks",
}


def study_url(project_id: str, study: Study, **more: str) -> str:
    query = {"prompt": study.prompt, "model": study.model, **({"chat": "1"} if study.chat else {}), **more}
    return f"/projects/{project_id}/prompts?{urlencode(query)}"


@dataclass(frozen=True)
class Place:
    actor: Actor
    project_id: str
    study: Study
    tab: str
    named: Run | None  # the result that the address names
    focus: Focus
    narrative: Run | None
    causal: Run | None = None  # a test of the model, shown beside this prompt

    @classmethod
    def at(cls, actor: Actor, project_id: str, query: dict[str, str]) -> "Place":
        run = runs.get(actor, query["run"], *RESULT_KINDS, "narrative") if "run" in query else None
        focus: dict[str, Any] = {"view": query.get("view")}
        if run and "target" in query and (target := targets.get(actor, query["target"])).run_id == run.id:
            focus = target.anchor
        narrative = None
        if run and run.kind == "narrative":
            run, narrative, focus = runs.inputs(actor.session, run)["result"], run, run.parameters
        causal = runs.get(actor, query["causal"], "causal") if "causal" in query else None
        if any(each and each.project_id != project_id for each in (run, causal)):
            raise NotFoundError(_("That run belongs to another project."))
        typed = Study(query.get("model") or DEFAULT_CAUSAL, query.get("prompt", ""), query.get("chat") == "1")
        tab = query.get("tab") or (TAB_OF[run.kind] if run else "words")
        study = study_of(actor, run) if run else typed
        return cls(actor, project_id, study, tab, run, validated(Focus, focus), narrative, causal)

    @property
    def edits(self) -> bool:
        return projects.may(self.actor, self.project_id, "editor")

    def chosen(self, kind: str) -> Run | None:
        return self.named if self.named and self.named.kind == kind else None

    def run(self, kind: str) -> Run | None:
        """The run that the address names, or else the prompt's latest of this kind."""
        if kind == "attribution" and (test := self.chosen("deletion")):
            return runs.inputs(self.actor.session, test)["attributions.0"]
        return self.chosen(kind) or latest(self.actor, self.project_id, kind, self.study)

    def url(self, **more: str) -> str:
        if self.named:  # a long prompt would not fit in an address
            return f"/projects/{self.project_id}/prompts?{urlencode({'run': self.named.id, **more})}"
        return study_url(self.project_id, self.study, **more)

    def panel(self, run: Run, focus: Focus | None = None) -> Any:
        if run.status != "done":
            return run_progress(self.actor, run)
        if run is self.named and self.tab == TAB_OF[run.kind]:
            return view_panel(self.actor, run, focus or self.focus, self.narrative)
        return view_panel(self.actor, run, focus or Focus())

    def not_yet(self) -> Any:
        advice = (
            _("Press Analyse to start.") if self.edits else _("An editor of this project can analyse it.")
        )
        return card("", empty_state(_("This prompt has not been analysed yet"), advice))

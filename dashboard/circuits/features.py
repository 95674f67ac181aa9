"""The feature explorer: a feature's label and its test, and what the feature does in other text."""

from typing import Any

from dash import html

from topolens.analysis.circuits.profiles import Profile, Survey
from topolens.analysis.narratives.facts import figure
from topolens.analysis.prompts.sequence import visible
from topolens.dashboard.agents.display import checks_list, fold, writer_tag
from topolens.dashboard.circuits.controls import do
from topolens.dashboard.circuits.scene import Scene
from topolens.dashboard.mapper.controls import embedding_name
from topolens.dashboard.runs.progress import run_progress
from topolens.dashboard.widgets import facts, term
from topolens.i18n import _, numeral
from topolens.models.agents import consent
from topolens.models.circuits.stored import made_from
from topolens.models.corpus.stored import CORPUS_KINDS
from topolens.models.runs import runs
from topolens.workers.circuits.kinds import fits


def _contexts(survey: Survey, profile: Profile) -> html.Ul:
    lines = []
    for at, (spot, value) in enumerate(zip(profile.top, profile.top_values, strict=True)):
        before, word, after = survey.context(spot)
        marks = {"data-label": figure(value), "data-item": f"contexts:{at}"}
        lines.append(html.Li([before, html.Mark(word), after], **marks))
    return html.Ul(lines, className="concordance")


def _histogram(profile: Profile) -> html.Div:
    # By the square root, or the rare strong activations would not show.
    tallest = max(profile.histogram) ** 0.5 or 1
    bars = [
        html.Div(style={"height": f"{count**0.5 / tallest:.1%}"}, title=numeral(count, ","))
        for count in profile.histogram
    ]
    ends = html.Div([html.Span(figure(end)) for end in profile.span], className="muted small")
    return html.Div([html.Div(bars), ends], className="histogram")


def feature_profile(scene: Scene) -> list[Any]:
    node, survey = scene.focus, scene.survey
    if not (node and survey and node.kind == "feature" and (profile := survey.profiles.get(node.unit))):
        return []
    label = scene.labels[node.unit]
    about = {
        _("Active on"): _("{share:.1%} of {count:,} tokens").format(
            share=profile.nonzero, count=survey.tokens
        ),
        _("Strongly on"): term(
            numeral(profile.strong, ".1%"), _("Above a tenth of its peak. The lower, the sparser.")
        ),
        _("Promotes"): ", ".join(map(visible, profile.promotes)),
        _("Suppresses"): ", ".join(map(visible, profile.suppresses)),
    }
    spread = _("How often it takes each value other than 0. Heights are square roots of the counts.")
    return [
        html.Div([html.H3(_("Label"), className="m-0"), writer_tag(label)], className="actions"),
        html.P(label.text, className="feature-label"),
        checks_list(label.checks),
        html.H3(_("Where it is strongest"), className="mt-3"),
        _contexts(survey, profile)
        if profile.top
        else html.P(_("It never fires in this text."), className="muted"),
        html.H3(term(_("Activations"), spread), className="mt-3"),
        _histogram(profile),
        facts(about),
    ]


def _survey_choices(scene: Scene) -> html.Div:
    corpora = runs.search(scene.actor, scene.run.project_id, CORPUS_KINDS, ["done"], limit=10)
    choices = [do(_("Text that the model writes"), "survey")]
    choices += [do(run.parameters.get("name", run.id), "survey", corpus=run.id) for run in corpora]
    return html.Div(choices, className="actions")


def _colouring(scene: Scene) -> html.Details:
    actor = scene.actor
    found = runs.search(actor, scene.run.project_id, ["embedding"], ["done"])
    choices = [
        do(embedding_name(actor, run), "colour", embedding=run.id) for run in found if fits(run, scene.run)
    ]
    none = _("Embed a corpus with this circuit's model, and the embedding is offered here.")
    return fold(
        _("Colour a mapper graph by it"),
        html.Div(choices, className="actions") if choices else html.P(none, className="muted m-0"),
    )


def feature_section(scene: Scene) -> html.Section:
    if not scene.focus or scene.focus.kind != "feature":
        return html.Section(html.P(_("Click a round node: those are the features."), className="muted m-0"))
    if not scene.runnable:
        return html.Section(
            html.P(_("An imported graph has no model here to read other text."), className="muted m-0")
        )
    parts = feature_profile(scene)
    if not parts:
        reason = (
            _("Only the most influential features were surveyed, and this is not one of them.")
            if scene.survey
            else _("Labels and examples appear once the model has read some text.")
        )
        parts = [html.P(reason, className="muted")]
    if scene.may("editor"):
        parts += [
            fold(_("Survey the features on a text"), _survey_choices(scene), opened=not scene.surveys),
            _colouring(scene),
        ]
    return html.Section(parts)


def labelling(scene: Scene) -> Any:
    """The progress of labels that are on their way, or else the offer of an LLM's."""
    actor, survey = scene.actor, scene.survey_run
    latest = scene.surveys[:1] + (made_from(actor, survey, "feature_labels")[:1] if survey else [])
    if waiting := [run for run in latest if run.status not in ("done", "cancelled")]:
        return run_progress(actor, waiting[0], "circuit-labelled")
    llm = consent.status(actor, scene.run.project_id)
    if survey and llm.enabled and scene.may("annotator"):
        return do(_("Label these features with {model}").format(model=llm.model), "label")
    return None

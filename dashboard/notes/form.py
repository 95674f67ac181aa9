"""The form under a thread. It lies outside the list, so nothing that one is typing is lost in a redraw."""

from dataclasses import replace
from typing import Any

import dash_bootstrap_components as dbc
from dash import MATCH, Input, Output, State, dcc, html, set_props

from topolens.dashboard.callbacks import callback, clicked, in_browser
from topolens.dashboard.notes.display import version_body
from topolens.dashboard.widgets import field
from topolens.errors import ConflictError
from topolens.i18n import _
from topolens.models.notes import notes
from topolens.models.notes.content import Content, split_words
from topolens.models.schema import new_id
from topolens.models.team.actor import Actor

FIELDS = ("text", "keywords", "tags", "claim", "counter_examples")


def part(key: Any, name: str) -> dict[str, Any]:
    return {"thread": key, "part": name}


def note_form(key: str, replying: bool) -> html.Div:
    def line(name: str, label: str, meaning: str) -> html.Label:
        return field(label, dbc.Input(id=part(key, name), value="", size="sm"), meaning)

    def area(name: str, label: str, meaning: str) -> html.Label:
        return field(label, dbc.Textarea(id=part(key, name), value="", rows=2, size="sm"), meaning)

    more = [
        html.Summary(_("Keywords, tags, finding")),
        line("keywords", _("Keywords"), _("What this is about, separated by commas. They label the graph.")),
        line("tags", _("Tags"), _("For sorting notes, such as “to check”. Separate them by commas.")),
        line("claim", _("Claim"), _("A claim makes this note a finding, which a colleague can review.")),
        area("counter_examples", _("Counter-examples"), _("The cases that speak against the claim.")),
    ]
    buttons = [
        dbc.Button(_("Save note"), id=part(key, "save"), size="sm"),
        dbc.Button(_("Cancel"), id=part(key, "cancel"), size="sm", color="light", className="note-cancel"),
    ]
    label = _("Your reply") if replying else _("Your note")
    return html.Div(
        [
            html.Div(id=part(key, "banner"), className="note-banner", role="status"),
            area("text", label, _("Markdown works. Ctrl+Enter saves.")),
            html.Details(more, id=part(key, "more")),
            html.Div(buttons, className="actions"),
            dcc.Store(id=part(key, "mode"), data={"form": new_id()}),
        ],
        className="note-form",
    )


def set_form(key: str, mode: dict[str, Any], banner: Any, content: Content | None) -> None:
    set_props(part(key, "mode"), {"data": mode | {"form": new_id()}})
    set_props(part(key, "banner"), {"children": banner})
    if content:
        for name in FIELDS:
            value = getattr(content, name)
            set_props(part(key, name), {"value": value if isinstance(value, str) else ", ".join(value)})
        set_props(part(key, "more"), {"open": bool(content.claim or content.tags or content.keywords)})


def _edit(actor: Actor, key: str, mode: dict[str, Any], content: Content) -> None:
    note = notes.get(actor, mode["edit"])
    if content.claim.strip():
        cited = Content.of(note.current)
        content = replace(content, evidence=cited.evidence, counter_evidence=cited.counter_evidence)
    try:
        notes.edit(actor, note.id, mode["version"], content)
    except ConflictError as conflict:
        advice = _("The saved text is below, and yours is still in the form. Merge them and save again.")
        banner = [html.P(f"{conflict} {advice}"), html.Div(version_body(note.current), className="note")]
        set_form(key, mode | {"version": note.version}, str(conflict) if note.deleted_at else banner, None)
    else:
        set_form(key, {}, None, Content())


@callback(
    Output(part(MATCH, "changed"), "data", allow_duplicate=True),
    Input(part(MATCH, "save"), "n_clicks"),
    Input(part(MATCH, "cancel"), "n_clicks"),
    State(part(MATCH, "place"), "data"),
    State(part(MATCH, "mode"), "data"),
    *(State(part(MATCH, name), "value") for name in FIELDS),
    prevent_initial_call=True,
)
def save_note(
    actor: Actor, saves: int, cancels: int, place: dict[str, Any], mode: dict[str, Any], *typed: str | None
) -> str:
    saving, key = clicked()["part"] == "save", clicked()["thread"]
    text, keywords, tags, claim, against = (value or "" for value in typed)
    content = Content(text, split_words(tags), split_words(keywords), claim, against)
    if saving and "edit" in mode:
        _edit(actor, key, mode, content)
        return new_id()
    if saving:
        notes.write_once(actor, mode["form"], place["target"], content, mode.get("reply") or place["only"])
    set_form(key, {}, None, Content())
    return new_id()


in_browser(
    "notes.keep",
    Output(part(MATCH, "mode"), "clear_data"),
    Input(part(MATCH, "place"), "data"),
    Input(part(MATCH, "mode"), "data"),
    Input(part(MATCH, "banner"), "children"),
    *(Input(part(MATCH, name), "value") for name in FIELDS),
)

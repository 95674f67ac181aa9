"""How one note looks, wherever it is shown."""

from typing import Any

from dash import html

from topolens.dashboard.notes.markdown import markdown
from topolens.dashboard.widgets import moment
from topolens.i18n import _
from topolens.models.notes.tables import Note, NoteVersion


def quoted(words: dict[str, Any]) -> html.Figure:
    """An explanation, with who wrote it."""
    sources = {
        "built-in": _("Agent: the built-in explainer"),
        "llm": _("Agent: {model}").format(model=words.get("writer_model")),
        "person": _("An explanation edited by a person"),
    }
    return html.Figure([html.Figcaption(sources[words["writer"]]), words["text"]], className="agent-words")


def version_body(version: NoteVersion) -> list[Any]:
    words = [html.Span(word, className="tag info") for word in version.keywords]
    words += [html.Span(f"#{tag}", className="tag") for tag in version.tags]
    parts = [
        version.claim and html.P(version.claim, className="note-claim"),
        version.text and markdown(version.text),
        version.counter_examples
        and html.Div([html.H4(_("Counter-examples")), markdown(version.counter_examples)]),
        words and html.Div(words, className="note-words"),
    ]
    return [part for part in parts if part not in ("", [])]


def note_view(note: Note, *footer: Any) -> html.Article:
    """Carries its own data and uses no callback, so it also serves boards and exports."""
    editor = note.current.author
    edited = _("edited") if editor == note.author else _("edited by {name}").format(name=editor.name)
    byline = [
        html.Strong(note.author.name),
        html.Span(moment(note.created_at)),
        html.Span(edited) if note.version > 1 else None,
        html.Span(_("Finding"), className="tag good") if note.is_finding else None,
    ]
    parts = [html.Header(byline), *version_body(note.current), quoted(note.quote) if note.quote else None]
    return html.Article([*parts, html.Footer(list(footer)) if footer else None], className="note")

"""The preview of an upload, the controls that correct it, and the import."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, Output, State, ctx, dcc, html, no_update, set_props

from topolens.analysis.corpus.options import ReadOptions
from topolens.analysis.corpus.preview import ColumnPreview, Preview, preview_corpus, preview_vectors
from topolens.analysis.corpus.roles import ATTRIBUTE, IGNORE, TEXT_ROLES
from topolens.dashboard.callbacks import callback, go_to
from topolens.dashboard.corpus.contents import contents, counts, notices
from topolens.dashboard.corpus.receiving import reading_turn
from topolens.dashboard.widgets import card, field, term, worded_options
from topolens.i18n import N_, _
from topolens.models.corpus import staging
from topolens.models.team.actor import Actor
from topolens.models.team.tables import Project
from topolens.workers.corpus.importing import NamedFile, import_corpus, import_vectors
from topolens.workers.kind import page_of

Staged = dict[str, str] | None  # id and name

ROLES = {
    "word": N_("One word"),
    "sentence": N_("A whole sentence"),
    "tokens": N_("A list of words"),
    "focus": N_("The focus word"),
    "sentence_id": N_("Sentence id"),
    "position": N_("Position in the sentence"),
    ATTRIBUTE: N_("Attribute"),
    IGNORE: N_("Leave out"),
}
FORMATS = {
    "csv": N_("CSV or TSV"),
    "conllu": N_("CoNLL-U"),
    "conll": N_("CoNLL columns"),
    "jsonl": N_("JSONL"),
    "xlsx": N_("Excel workbook"),
    "parquet": N_("Parquet"),
    "text": N_("Plain text"),
    "lines": N_("One sentence a line"),
}
ENCODINGS = {
    "utf-8": N_("UTF-8"),
    "cp1252": N_("Western (Windows)"),
    "mac_roman": N_("Western (old Mac)"),
    "cp1250": N_("Central European"),
    "cp1251": N_("Cyrillic"),
    "cp1253": N_("Greek"),
    "cp1254": N_("Turkish"),
    "cp1255": N_("Hebrew"),
    "cp1256": N_("Arabic"),
    "cp932": N_("Japanese"),
    "cp949": N_("Korean"),
    "gb18030": N_("Simplified Chinese"),
    "big5": N_("Traditional Chinese"),
}
AUTO = "auto"
DEFAULTS = {
    **dict.fromkeys(["format", "encoding", "brackets"], AUTO),
    **{"header": "yes", "part": None, "tag": False, "keep_unclear": False},
}
_KEEP_COLUMNS = ("tag", "keep_unclear", "brackets")  # the others can change which columns there are
_SLOTS = ("file", "paste", "vectors", "metadata")


def _select(name: str, label: str, choices: dict[str, str], meaning: str = "") -> html.Label:
    options = worded_options(choices)
    return field(label, dbc.Select(options, DEFAULTS[name], id=f"upload-{name}", size="sm"), meaning)


def review_panel(project: Project) -> html.Div:
    automatic = {AUTO: N_("Automatic")}
    tags = term(
        _("Add parts of speech and lemmas"),
        _("Something to colour by. Model-labelled, for English; about one tag in ten is wrong."),
    )
    rare = [
        _select("format", _("Format"), automatic | FORMATS),
        _select("encoding", _("Encoding"), automatic | ENCODINGS, _("Change it if accents look wrong.")),
        _select("brackets", _("[Brackets]"), automatic | {"yes": N_("Mark the focus"), "no": N_("Are text")}),
        _select("header", _("First row of a table"), {"yes": N_("Names the columns"), "no": N_("Is data")}),
    ]
    keep = dbc.Checkbox(id="upload-keep_unclear", label=_("Keep unclear rows, without a focus"), value=False)
    corpus_only = [
        html.Div(keep, id="upload-unclear", hidden=True),
        dbc.Checkbox(id="upload-tag", label=tags, value=False),
        html.Details([html.Summary(_("Read it another way")), html.Div(rare, className="upload-options")]),
    ]
    actions = [
        dbc.Button(_("Import"), id="upload-import", disabled=True),
        dbc.Button(_("Cancel"), href=f"/projects/{project.id}", external_link=True, color="light"),
        html.Span(_("Importing…"), id="upload-importing", className="muted", hidden=True),
    ]
    panel = card(
        "",
        html.Div(_select("part", _("Sheet or array"), {}), id="upload-parts", hidden=True),
        html.Div(id="upload-preview"),
        html.Div(corpus_only, id="upload-corpus-only", className="upload-footer"),
        html.Div(actions, className="actions mt-3"),
    )
    return html.Div(
        [
            html.P(
                [dbc.Spinner(size="sm"), " ", _("Reading…")],
                id="upload-reading",
                className="muted",
                hidden=True,
            ),
            html.Div(panel, id="upload-review", hidden=True),
            dcc.Store(id="upload-request"),
            dcc.Store(id="upload-project", data=project.id),
        ]
    )


@callback(
    Output("upload-request", "data"),
    Input("upload-source", "value"),
    {slot: Input(f"upload-{slot}", "data") for slot in _SLOTS},
    {name: Input(f"upload-{name}", "value") for name in DEFAULTS},
    Input({"upload-column": ALL, "shown": ALL}, "value"),
    State("upload-request", "data"),
    prevent_initial_call=True,
)
def gather(
    actor: Actor,
    source: str,
    staged: dict[str, Staged],
    controls: dict[str, Any],
    roles: list[str],
    before: dict[str, Any] | None,
) -> Any:
    """Put what the page says into one request, which changes only when the user changes something."""
    files = [staged["vectors"], staged["metadata"]] if source == "vectors" else [staged[source]]
    if before is None or files[0] != before["files"][0]:
        for name in (name for name, value in DEFAULTS.items() if controls[name] != value):
            set_props(f"upload-{name}", {"value": DEFAULTS[name]})
        return {"source": source, "files": files, "controls": DEFAULTS, "columns": {}}
    columns = dict(before["columns"])
    shown = next(each for each in ctx.inputs_list if isinstance(each, list))
    for control, role in zip(shown, roles, strict=True):
        if role != control["id"]["shown"]:
            rivals = TEXT_ROLES if role in TEXT_ROLES else () if role in (ATTRIBUTE, IGNORE) else (role,)
            columns = {column: old for column, old in columns.items() if old not in rivals}
            columns[control["id"]["upload-column"]] = role
    reread = any(controls[name] != before["controls"][name] for name in DEFAULTS if name not in _KEEP_COLUMNS)
    if reread or files != before["files"]:
        columns = {}
    request = before | {"source": source, "files": files, "controls": controls, "columns": columns}
    return no_update if request == before else request


def _options(request: dict[str, Any]) -> ReadOptions:
    if request["source"] == "vectors":
        return ReadOptions.of(columns=request["columns"] or None)
    chosen = {name: value for name, value in request["controls"].items() if value != AUTO}
    return ReadOptions.of(sheet=chosen.pop("part"), columns=request["columns"] or None, **chosen)


def _named(actor: Actor, staged: dict[str, str]) -> NamedFile:
    return staged["name"], staging.path_of(actor, staged["id"]).read_bytes()


def _preview(actor: Actor, request: dict[str, Any]) -> Preview:
    first, *others = request["files"]
    path = staging.path_of(actor, first["id"])
    with reading_turn:
        if request["source"] != "vectors":
            return preview_corpus(path, name=first["name"], **dict(_options(request)))
        table = others[0] and staging.path_of(actor, others[0]["id"])
        names = {"name": first["name"], "metadata_name": others[0] and others[0]["name"]}
        return preview_vectors(
            path, table, **names, array=request["controls"]["part"], **dict(_options(request))
        )


def _column(column: ColumnPreview) -> html.Label:
    options = worded_options(ROLES)
    select = dbc.Select(
        options, column.role, id={"upload-column": column.name, "shown": column.role}, size="sm"
    )
    examples = html.Span(" · ".join(column.examples) or _("empty"), className="muted small")
    return html.Label([html.Span(column.name), examples, select], className="field")


def _shown(preview: Preview) -> list[Any]:
    if preview.error:
        head = [
            html.H2(_("This cannot be imported yet")),
            html.P(preview.error, className="corpus-notice bad", role="alert"),
        ]
    elif preview.vectors:
        size = _("{count:,} vectors of {width:,} dimensions").format(
            count=preview.vectors, width=preview.width
        )
        head = [
            html.H2(size),
            *notices([_("With no model behind them, checks that embed new sentences are off.")]),
        ]
    else:
        kind = html.Span(_(FORMATS[str(preview.format)]), className="tag ms-2")
        head = [html.H2([counts(preview.sentences, preview.words, preview.focus_words), kind])]
    columns = []
    if preview.columns and preview.format not in ("text", "lines"):
        cards = html.Div(list(map(_column, preview.columns)), className="corpus-columns mt-2")
        summary = html.Summary(_("What each column holds"), className="mb-1")
        columns = [html.Details([summary, cards], open=preview.format != "conllu" or bool(preview.error))]
    return [*head, *notices(preview.notices), *columns, None if preview.error else contents(preview)]


@callback(
    Output("upload-preview", "children"),
    Output("upload-review", "hidden"),
    Output("upload-import", "disabled"),
    Input("upload-request", "data"),
    running=[
        (Output("upload-reading", "hidden"), False, True),
        (Output("upload-review", "className"), "upload-busy", ""),
    ],
    prevent_initial_call=True,
)
def show_preview(actor: Actor, request: dict[str, Any]) -> tuple[Any, bool, bool]:
    if request["files"][0] is None:
        return None, True, True
    preview, controls = _preview(actor, request), request["controls"]
    set_props("upload-corpus-only", {"hidden": request["source"] == "vectors"})
    set_props("upload-unclear", {"hidden": not (preview.unclear_focus or controls["keep_unclear"])})
    if not controls["part"]:
        parts = preview.sheets or preview.arrays
        set_props("upload-parts", {"hidden": len(parts) < 2})
        set_props("upload-part", {"options": parts})
    return _shown(preview), False, bool(preview.error)


@callback(
    Input("upload-import", "n_clicks"),
    State("upload-request", "data"),
    State("upload-project", "data"),
    running=[
        (Output("upload-importing", "hidden"), False, True),
        (Output("upload-import", "className"), "disabled", ""),
    ],
    prevent_initial_call=True,
)
def import_upload(actor: Actor, clicks: int, request: dict[str, Any], project_id: str) -> None:
    staged = [each for each in request["files"] if each]
    with reading_turn:
        first, *others = (_named(actor, each) for each in staged)
        if request["source"] == "vectors":
            run = import_vectors(
                actor,
                project_id,
                first,
                next(iter(others), None),
                request["controls"]["part"],
                _options(request),
            )
        else:
            run = import_corpus(actor, project_id, *first, _options(request))
            actor.session.commit()
    for each in staged:
        staging.discard(actor, each["id"])
    go_to(page_of(run))

"""How a finding's standing and its reviews are shown."""

from collections.abc import Sequence

from dash import html

from topolens.dashboard.widgets import moment
from topolens.i18n import N_, _
from topolens.models.notes.tables import Note
from topolens.models.provenance import reviews
from topolens.models.provenance.tables import Review

STATUSES = {
    "open": (N_("not reviewed"), ""),
    "edited": (N_("edited since review"), "info"),
    "changes": (N_("changes requested"), "warn"),
    "rejected": (N_("rejected"), "bad"),
    "approved": (N_("approved"), "good"),
}


def verdict_tag(status: str) -> html.Span:
    name, tone = STATUSES[status]
    return html.Span(_(name), className=f"tag {tone}")


def standing_line(note: Note, given: Sequence[Review]) -> html.Span:
    status = reviews.status(note, given)
    names = [each.author.name for each in reviews.standing(note, given) if each.verdict == status]
    return html.Span([verdict_tag(status), " ", html.Span(", ".join(names), className="muted small")])


def review_view(review: Review, present_version: int) -> html.Div:
    details = [moment(review.created_at), _("version {number}").format(number=review.version)]
    if void := review.version != present_version:
        details.append(_("void, as the finding was edited afterwards"))
    line = [
        html.Strong(review.author.name),
        verdict_tag(review.verdict),
        html.Span(" · ".join(details), className="muted small"),
    ]
    return html.Div(
        [html.Div(line, className="actions"), review.comment], className="review void" if void else "review"
    )

"""The built-in explainer's words for a fact."""

from collections.abc import Sequence

from topolens.analysis.agents.findings import Finding
from topolens.i18n import N_, _

# Each completes "They …", and is followed by its form as a keyword.
_PLACES = {
    "first": (N_("open their sentence"), N_("sentence start")),
    "last": (N_("end their sentence"), N_("sentence end")),
    "early": (N_("are among the first four words"), N_("early")),
    "late": (N_("are among the last three words"), N_("late")),
    "deep": (N_("come after ten or more words"), N_("far into sentence")),
    "short": (N_("are in a sentence of at most ten words"), N_("short sentences")),
    "long": (N_("are in a sentence of over twenty words"), N_("long sentences")),
    "repeated": (N_("are in a sentence that has the same word again"), N_("repeated")),
    "after-punctuation": (N_("come right after punctuation"), N_("after punctuation")),
    "before-punctuation": (N_("come right before punctuation"), N_("before punctuation")),
    "before-number": (N_("come right before a number"), N_("before a number")),
    "before-capital": (N_("come right before a capitalised word"), N_("before a capital")),
}
_FIELDS = {
    "word": (N_("are {values}"), "{value}"),
    "previous": (N_("come right after {values}"), N_("after “{value}”")),
    "next": (N_("come right before {values}"), N_("before “{value}”")),
    "context": (N_("share a sentence with {values}"), "{value}"),
    "substitute": (N_("stand where a masked model would write {values}"), "≈ {value}"),
    ".": (N_("have the {name} {values}"), "{value}"),
    "previous.": (N_("follow a word with the {name} {values}"), N_("after {value}")),
    "next.": (N_("precede a word with the {name} {values}"), N_("before {value}")),
}
_LONGEST_VALUE = 40


def quoted(value: str) -> str:
    return _("“{value}”").format(value=_short(value))


def either(items: Sequence[str]) -> str:
    return (
        items[0]
        if len(items) == 1
        else _("{some} or {last}").format(some=", ".join(items[:-1]), last=items[-1])
    )


def percent(share: float) -> str:
    return _("{number}%").format(number=round(100 * share))


def predicate(finding: Finding) -> str:
    if finding.field == "place":
        return _(_PLACES[finding.values[0]][0])
    side, dot, name = finding.field.partition(".")
    values = [_short(value) if dot else quoted(value) for value in finding.values]
    return _(_FIELDS[side + dot][0]).format(name=name, values=either(values))


def keyword(field: str, value: str) -> str:
    if field == "place":
        return _(_PLACES[value][1])
    side, dot, _name = field.partition(".")
    return _(_FIELDS[side + dot][1]).format(value=_short(value))


def _short(value: str) -> str:
    return value if len(value) <= _LONGEST_VALUE else value[:_LONGEST_VALUE] + "…"

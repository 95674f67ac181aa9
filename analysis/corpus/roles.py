"""Which column holds what: guessed from names and values, and corrected by the user."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from topolens.analysis.corpus.corpus import CORE_COLUMNS, FOCUS, attribute_name
from topolens.analysis.corpus.table import Table, changes, free_name, is_list, mask
from topolens.errors import InputError
from topolens.i18n import _

ATTRIBUTE, IGNORE = "attribute", "ignore"
TEXT_ROLES = ("word", "sentence", "tokens")
_NAMES = {  # without spaces and punctuation, best first
    "word": ["word", "token", "form", "wordform"],
    "sentence": ["sentence", "text", "sentences", "sentencetext", "sent", "context"],
    "tokens": ["tokens", "words"],
    "focus": ["focus", "focusword", "targetword"],
    "sentence_id": [
        f"{stem}{ending}"
        for ending in ("id", "#", "no", "nr", "num", "number", "idx", "index")
        for stem in ("sentence", "sent")
    ],
    "position": ["position", "tokenid", "wordid", "tokenindex", "wordindex"],
}
ROLES = (*_NAMES, ATTRIBUTE, IGNORE)
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Layout:
    roles: dict[str, str]  # role -> column
    attributes: dict[str, str]  # attribute name -> column

    def role_of(self, column: str) -> str:
        """The column's role as `columns=` would spell it."""
        default = ATTRIBUTE if column in self.attributes.values() else IGNORE
        return next((role for role, holder in self.roles.items() if holder == column), default)


def _key(header: str) -> str:
    return re.sub(r"[\s_.:-]", "", header.lower())


def role_by_name(header: str) -> str | None:
    key = _key(header)
    return next((role for role, names in _NAMES.items() if key in names), None)


def find_layout(table: Table, corrections: Mapping[str, str | None] | None) -> Layout:
    chosen = _checked(table, corrections or {})
    roles = {role: column for column, role in chosen.items() if role in _NAMES}
    free = [column for column in table.columns if column not in chosen]
    guessed = {}
    for role, names in _NAMES.items():
        if candidates := [
            column for column in free if _key(column) in names and _has_values(table, column, role)
        ]:
            guessed[role] = min(candidates, key=lambda column: names.index(_key(column)))
    if any(role in roles for role in TEXT_ROLES):
        guessed = {role: column for role, column in guessed.items() if role not in TEXT_ROLES}
    else:
        _settle_text(table, guessed, roles.get("sentence_id") or guessed.get("sentence_id"))
    roles = guessed | roles
    if "word" not in roles:
        roles.pop("position", None)
        if "sentence_id" not in roles and "id" in free:
            roles["sentence_id"] = "id"
    elif "position" in guessed and not _counts(table.columns[roles["position"]]):
        del roles["position"]
    if "word" in roles and "sentence_id" not in roles and "id" in free and _repeats(table.columns["id"]):
        roles["sentence_id"] = "id"

    attributes: dict[str, str] = {}
    for column in table.columns:
        wish = chosen.get(column, ATTRIBUTE)
        if column not in roles.values() and wish != IGNORE:
            name = column if wish in ROLES else wish
            attributes[free_name(name, [*CORE_COLUMNS, FOCUS, *attributes])] = column
    return Layout(roles, attributes)


def _checked(table: Table, corrections: Mapping[str, str | None]) -> dict[str, str]:
    chosen = {attribute_name(column): attribute_name(role or IGNORE) for column, role in corrections.items()}
    for column in chosen:
        if column not in table.columns:
            message = _("The file has no column “{name}”. It has: {known}.")
            raise InputError(message.format(name=column, known=", ".join(table.columns)))
    wishes = list(chosen.values())
    if twice := [role for role in _NAMES if wishes.count(role) > 1]:
        raise InputError(_("Only one column can hold “{role}”.").format(role=twice[0]))
    if sum(role in wishes for role in TEXT_ROLES) > 1:
        message = _(
            "Choose one column for the text: words, sentences or lists. A sentence's word is its focus."
        )
        raise InputError(message)
    return chosen


def _has_values(table: Table, column: str, role: str) -> bool:
    cells = table.columns[column]
    return role in TEXT_ROLES or cells.null_count < len(cells)


def _share(cells: pa.Array, pattern: str) -> float:
    sample = cells[:_SAMPLE_ROWS].drop_null()
    return float(mask(pc.match_substring_regex(sample, pattern)).mean()) if len(sample) else 0.0


def _counts(cells: pa.Array) -> bool:
    return not is_list(cells) and bool(mask(pc.match_substring_regex(cells, r"^\d{1,15}$")).all())


def _repeats(cells: pa.Array) -> bool:
    """Whether the same id usually runs on for several rows, as it does with a word in each row."""
    return not is_list(cells) and bool(changes(cells[:_SAMPLE_ROWS]).mean() < 0.6)


def _settle_text(table: Table, roles: dict[str, str], ids: str | None) -> None:
    """Names mislead (`text` may hold single words, `sentence` a number), so the values decide the shape."""
    named = {role: roles.pop(role) for role in ("tokens", "word", "sentence") if role in roles}
    cells = {role: table.columns[column] for role, column in named.items()}
    for role, column in named.items():
        if is_list(cells[role]) or _share(cells[role], r"""(?s)^\[\s*['"].*['"]\s*\]$""") > 0.5:
            roles["tokens"] = column
            return
    grouped = ids is not None and _repeats(table.columns[ids])
    if "word" in named and "sentence" in named:
        numbered = _share(cells["sentence"], r"^((?i:sent\w*):? )?[[:graph:]]+$") > 0.9
        if _spelled_out(cells["word"], cells["sentence"]) or numbered:
            roles["word"] = named["word"]
            if ids is None:
                roles["sentence_id"] = named["sentence"]
        else:
            roles["sentence"] = named["sentence"]
            roles.setdefault("focus", named["word"])
    elif "word" in named:
        roles["word"] = named["word"]
    elif "sentence" in named:
        single = grouped and _share(cells["sentence"], r"\s|^.{16,}|。") < 0.1
        roles["word" if single else "sentence"] = named["sentence"]
    elif "tokens" in named:
        roles["tokens" if _share(cells["tokens"], r"\s") > 0.5 else "word"] = named["tokens"]


def _spelled_out(words: pa.Array, sentences: pa.Array) -> bool:
    """Whether the rows list their sentences word by word, rather than one focus word for each."""
    texts = sentences[:_SAMPLE_ROWS].drop_null()
    if not len(texts):
        return True
    whole = sum(len("".join(text.split())) for text in texts.filter(changes(texts)).to_pylist())
    return sum(map(len, words[:_SAMPLE_ROWS].drop_null().to_pylist())) >= 0.8 * whole

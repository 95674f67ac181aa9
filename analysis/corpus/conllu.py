"""CoNLL-U, with its extensions CoNLL-U Plus and CoNLL-U-Lex."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from topolens.analysis.corpus.conll import COMMENT, first_row, sentence_ids, split_lines
from topolens.analysis.corpus.table import NO_TEXT, Surface, Table, column_names, mask
from topolens.errors import InputError
from topolens.i18n import _

STANDARD = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
LEX = [*STANDARD, "smwe", "lexcat", "lexlemma", "ss", "ss2", "wmwe", "wcat", "wlemma", "lextag"]
DECLARATION = re.compile(rb"\s*#\s*global\.columns\s*=([^\n]+)")


def read_conllu(text: bytes) -> Table:
    declared = DECLARATION.match(text)
    names = column_names(declared[1].decode().split()) if declared else STANDARD
    comment = "^[ \t\ufeff]*#" if names[:1] == ["id"] else COMMENT
    first = first_row(text, comment)
    tabs = "\t" in first  # pasting often turns tabs into spaces
    if not declared and len(first.split("\t" if tabs else None)) > (len(STANDARD) + len(LEX)) / 2:
        names = LEX
    if "form" not in names:
        raise InputError(_("The file's global.columns line names no FORM column, so it holds no words."))
    lines = split_lines(text, len(names), tabs, comment)
    columns = dict(zip(names, lines.columns, strict=True))
    lines.columns.clear()
    forms = columns.pop("form")
    if "id" in columns:
        is_word, is_piece, starts = _structure(columns.pop("id"), lines.numbers)
    else:
        is_word = is_piece = np.ones(len(forms), bool)
        starts = lines.breaks
    if (unwritten := is_piece & mask(forms.is_null())).any():
        raise InputError(_("Line {line} has no word.").format(line=lines.numbers[unwritten][0]))
    spaced = np.ones(len(forms), bool)
    if "misc" in columns:
        spaced = ~mask(pc.match_substring_regex(columns["misc"], r"(^|\|)SpaceAfter=No($|\|)"))
    surface = Surface(forms.filter(is_piece), spaced[is_piece], (np.cumsum(is_piece) - 1)[is_word])
    numbers = lines.numbers[is_word]
    words = {"sentence_id": sentence_ids(lines, numbers, starts), "word": forms.filter(is_word)}
    for name in list(columns):
        cells = columns.pop(name).filter(is_word)
        cells = pc.if_else(pc.equal(cells, "_"), NO_TEXT, cells)
        if cells.null_count < len(cells):
            words[f"{name} (2)" if name in words else name] = cells
    if names == LEX:
        senses = _supersenses(words)
        words = senses | words | senses  # they come first, as they are what people look for
    return Table(words, numbers, starts, surface=surface, presplit=True)


def _structure(ids: pa.Array, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which rows are words, which are written in the running text, and which words start a sentence."""
    parts = pc.extract_regex(ids, r"^(?P<first>\d{1,9})(?:(?P<mark>[-.])(?P<last>\d{1,9}))?$")
    if parts.null_count:
        row = int(mask(parts.is_null()).argmax())
        message = _("Line {line} starts with “{id}”, where a word number such as 3, 3-4 or 3.1 belongs.")
        raise InputError(message.format(line=numbers[row], id=(ids[row].as_py() or "")[:40]))
    first = parts.field("first").cast(pa.int64()).to_numpy()
    is_word, is_range = mask(pc.equal(parts.field("mark"), "")), mask(pc.equal(parts.field("mark"), "-"))
    counted = first[is_word]
    if not len(counted):
        raise InputError(_("The file holds comments but no words."))
    expected = np.concatenate([[1], counted[:-1] + 1])
    if (wrong := np.flatnonzero((counted != 1) & (counted != expected))).size:
        message = _(
            "Line {line} is word {found}, where word {expected} is due. A line is missing or out of order."
        )
        at = wrong[0]
        raise InputError(message.format(line=numbers[is_word][at], found=counted[at], expected=expected[at]))

    low, high = first[is_range], parts.field("last").filter(is_range).cast(pa.int64()).to_numpy()
    begin = np.cumsum(is_word)[is_range]  # the range's first word, counted over the file
    end = begin + high - low
    padded = np.append(counted, -1)
    fits = (high >= low) & (padded[begin] == low) & (padded[end.clip(0, len(counted))] == high)
    fits[1:] &= begin[1:] > end[:-1]
    if not fits.all():
        message = _("Line {line}: the words of this range do not follow it.")
        raise InputError(message.format(line=numbers[is_range][~fits][0]))
    depth = np.zeros(len(counted) + 1, np.int8)
    depth[begin] += 1
    depth[end + 1] -= 1
    is_piece = is_range.copy()
    is_piece[is_word] = np.cumsum(depth)[:-1] == 0
    return is_word, is_piece, counted == 1


def _supersenses(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """`role` and `function` are the preposition supersenses of single-word expressions, as in the paper."""
    nothing = pa.nulls(len(columns["word"]), NO_TEXT.type)
    single = columns.get("smwe", nothing).is_null()
    derived = {}
    for name, source in (("role", "ss"), ("function", "ss2")):
        senses = columns.get(source, nothing)
        kept = pc.and_(single, pc.starts_with(senses, "p."))
        derived[name] = pc.if_else(kept, pc.utf8_slice_codeunits(senses, 2), NO_TEXT)
    return derived | {"lexcat": pc.if_else(single, columns.get("lexcat", nothing), "MWE")}

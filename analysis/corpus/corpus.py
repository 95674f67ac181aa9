"""A corpus: running text, and the place of each word in it."""

import io
import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from topolens.errors import InputError
from topolens.i18n import _

CORE_COLUMNS = ("sentence_id", "position", "word")
FOCUS = "focus"  # the attribute that holds the word on focus rows, and is missing elsewhere
EVERY_WORD = "*"
FORMAT_VERSION = 1


def attribute_name(header: str) -> str:
    """The name under which a column is kept: lower case, with single spaces."""
    return " ".join(header.split()).lower()


@dataclass(frozen=True, eq=False)
class Corpus:
    """A token's id is its row number in `tokens`; the words of a sentence are consecutive rows."""

    tokens: pd.DataFrame  # sentence_id, position (from 0), word, then attributes as text or missing
    sentences: list[str]  # the text that a model reads
    spans: np.ndarray  # (tokens, 3): index into `sentences`, first character, end character
    notices: tuple[str, ...] = ()  # what the reader wants the user to know
    model_labelled: tuple[str, ...] = ()  # attributes that a model filled in

    @property
    def attributes(self) -> list[str]:
        return [column for column in self.tokens.columns if column not in CORE_COLUMNS]

    def context(self, token: int) -> tuple[str, str, str]:
        """The text before the token, the token as written, and the text after it."""
        sentence, start, end = self.spans[token]
        text = self.sentences[sentence]
        return text[:start], text[start:end], text[end:]

    def select(self, where: str | None = None) -> np.ndarray:
        """Ascending ids of the tokens that `where` keeps.

        `role` keeps tokens that have a role, `upos=ADP,SCONJ` those with one of these values in any case,
        and `*` every word. None keeps the focus words if any are marked, else every word.
        """
        where = (where or "").strip() or (FOCUS if FOCUS in self.tokens else EVERY_WORD)
        if where == EVERY_WORD:
            return np.arange(len(self.tokens))
        name, equals, values = (
            (where, "", "") if attribute_name(where) in self.tokens else where.partition("=")
        )
        known = ", ".join(["word", *self.attributes])
        if attribute_name(name) not in self.tokens:
            message = _("The corpus has no attribute “{name}”. It has: {known}.")
            raise InputError(message.format(name=name.strip(), known=known))
        column = self.tokens[attribute_name(name)].astype("str")
        kept = column.notna()
        if equals:
            # A value may itself hold a comma, so the whole text counts as one value too.
            wanted = {value.strip().casefold() for value in (values, *values.split(","))}
            kept = column.isin([value for value in column.dropna().unique() if value.casefold() in wanted])
        if not kept.any():
            message = _("No word matches “{where}”. The corpus has these attributes: {known}.")
            raise InputError(message.format(where=where, known=known))
        return np.flatnonzero(kept.to_numpy())

    def to_bytes(self) -> bytes:
        """The stored form: three compressed Arrow streams, for tokens, spans and sentences."""
        facts = {"version": FORMAT_VERSION, "notices": self.notices, "model_labelled": self.model_labelled}
        tokens = pa.Table.from_pandas(self.tokens, preserve_index=False)
        tables = (
            tokens.replace_schema_metadata({"topolens": json.dumps(facts)}),
            pa.table({"spans": self.spans.ravel()}),
            pa.table({"sentences": pa.array(self.sentences, pa.large_string())}),
        )
        sink = io.BytesIO()
        options = pa.ipc.IpcWriteOptions(compression="zstd")
        for table in tables:
            with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
                writer.write_table(table)
        return sink.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Corpus":
        source = pa.BufferReader(data)
        tokens = pa.ipc.open_stream(source).read_all()
        facts = json.loads(tokens.schema.metadata[b"topolens"])
        if facts["version"] > FORMAT_VERSION:
            raise InputError(_("This corpus was stored by a newer version of Topolens. Upgrade to read it."))
        spans = pa.ipc.open_stream(source).read_all()["spans"].to_numpy().reshape(-1, 3)
        sentences = pa.ipc.open_stream(source).read_all()["sentences"].to_pylist()
        return cls(
            tokens.to_pandas(), sentences, spans, tuple(facts["notices"]), tuple(facts["model_labelled"])
        )

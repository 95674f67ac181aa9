"""Read a corpus file."""

import csv
import itertools
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from topolens.analysis.corpus.corpus import FOCUS, Corpus, attribute_name

Sentence = tuple[str, str, list[tuple[int, int, dict[str, str]]]]


def read_corpus(source: str | os.PathLike[str], *, name: str | None = None) -> Corpus:
    text = Path(source).read_text(encoding="utf-8-sig")
    sentences = _conllu(text) if ".conllu" in (name or str(source)) else _table(text)
    rows, spans = [], []
    for number, (label, _text, words) in enumerate(sentences):
        for position, (start, end, values) in enumerate(words):
            rows.append(
                {"sentence_id": label, "position": position} | {k: v or None for k, v in values.items()}
            )
            spans.append((number, start, end))
    return Corpus(pd.DataFrame(rows), [sentence[1] for sentence in sentences], np.array(spans))


def _table(text: str) -> list[Sentence]:
    rows = [{attribute_name(k): v for k, v in row.items()} for row in csv.DictReader(text.splitlines())]
    sentences: list[Sentence] = []
    if "word" in rows[0]:
        for label, group in itertools.groupby(rows, lambda row: row.pop("sentence_id")):
            running, words = "", []
            for row in group:
                words.append((len(running), len(running) + len(row["word"]), row))
                running += row["word"] + " "
            sentences.append((label, running[:-1], words))
        return sentences
    for number, row in enumerate(rows, 1):
        before, focus, after = re.split(r"[\[\]]", row.pop("sentence"))
        running, words = before + focus + after, []
        for match in re.finditer(r"\w+|\S", running):
            marked = {FOCUS: focus, **row} if match.start() == len(before) else {}
            words.append((*match.span(), {"word": match[0], **marked}))
        sentences.append((str(number), running, words))
    return sentences


def _conllu(text: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    for block in text.strip().split("\n\n"):
        running, words, last, span = "", [], 0, (0, 0)
        for cells in (line.split("\t") for line in block.split("\n") if not line.startswith("#")):
            if "." in cells[0]:
                continue
            if "-" in cells[0] or int(cells[0]) > last:
                span = (len(running), len(running) + len(cells[1]))
                running += cells[1] + ("" if "SpaceAfter=No" in cells[9] else " ")
                last = int(cells[0].split("-")[-1])
            if "-" not in cells[0]:
                values = {"word": cells[1], "lemma": cells[2], "upos": cells[3], "xpos": cells[4]}
                if len(cells) == 19:
                    single = cells[10] == "_"
                    values["lexcat"] = cells[11] if single else "MWE"
                    for key, cell in (("role", cells[13]), ("function", cells[14])):
                        values[key] = cell[2:] if single and cell.startswith("p.") else ""
                words.append((*span, values))
        label = re.search(r"# sent_id = (.*)", block)
        sentences.append((label[1] if label else str(len(sentences) + 1), running.rstrip(), words))
    return sentences

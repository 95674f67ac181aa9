"""Compare the catalogues with the source: python scripts/translations.py [--update]

With --update, new messages are added with empty translations, and unused ones are dropped.
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

from babel.messages import Catalog
from babel.messages.pofile import escape, read_po

import topolens
from topolens.i18n import CATALOGUES, LANGUAGES

Source = str | tuple[str, str]  # a message, or its singular and plural

TRANSLATED = [code for code in LANGUAGES if code != "en"]
MARKERS = {"_": 1, "N_": 1, "ngettext": 2}  # how many of each marker's arguments are text


def marked() -> dict[Source, str]:
    """Each message in the source, and where it first appears."""
    package, found = Path(topolens.__file__).parent, {}
    for path in sorted([*package.glob("*.py"), *package.glob("*/**/*.py")]):
        calls = (each for each in ast.walk(ast.parse(path.read_bytes())) if isinstance(each, ast.Call))
        for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
            texts = call.args[: MARKERS.get(getattr(call.func, "id", ""), 0)]
            if texts and all(isinstance(text, ast.Constant) for text in texts):
                source = texts[0].value if len(texts) == 1 else (texts[0].value, texts[1].value)
                found.setdefault(source, f"{path.relative_to(package)}:{call.lineno}")
    return found


def catalogue(code: str) -> Catalog:
    with (CATALOGUES / f"{code}.po").open("rb") as file:
        return read_po(file, abort_invalid=True)


def translations(code: str) -> dict[Source, Source]:
    return {each.id: each.string for each in catalogue(code) if each.id and not each.fuzzy}


def _forms(message: Source) -> tuple[str, ...]:
    return (message,) if isinstance(message, str) else message


def _placeholders(text: str) -> set[tuple[str, str | None]]:
    return {(name, spec) for _literal, name, spec, _kind in Formatter().parse(text) if name is not None}


def problems(sources: dict[Source, str], translated: dict[Source, Source]) -> Iterator[str]:
    for source, place in sources.items():
        if not all(forms := _forms(translated.get(source, ""))):
            yield f"missing: {source!r} ({place})"
        elif list(map(_placeholders, forms)) != list(map(_placeholders, _forms(source))):
            yield f"other placeholders: {source!r} ({place})"
    yield from (f"unused: {source!r}" for source in translated if source not in sources)


def write(code: str, sources: dict[Source, str], translated: dict[Source, Source]) -> None:
    """Sorted, unwrapped and without line numbers, so that a diff shows only what changed."""
    path = CATALOGUES / f"{code}.po"
    entries = [re.split(r"\n\n|\n\Z", path.read_text(encoding="utf-8"))[0]]
    for source in sorted(sources, key=lambda source: (_forms(source)[0].casefold(), _forms(source))):
        if isinstance(source, str):
            lines = {"msgid": source, "msgstr": translated.get(source, "")}
        else:
            keys = ("msgid", "msgid_plural", "msgstr[0]", "msgstr[1]")
            lines = dict(zip(keys, (*source, *translated.get(source, ("", ""))), strict=True))
        entries.append("\n".join(f"{key} {escape(text)}" for key, text in lines.items()))
    path.write_text("\n\n".join(entries) + "\n", encoding="utf-8")


def main() -> int:
    sources, found = marked(), []
    for code in TRANSLATED:
        if "--update" in sys.argv:
            write(code, sources, translations(code))
        found += [f"{code}: {problem}" for problem in problems(sources, translations(code))]
    print("\n".join(found) or f"All {len(sources):,} messages are translated.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())

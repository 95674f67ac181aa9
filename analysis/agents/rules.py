"""Rules over the facts of a token: what built-in claims assert, and what users type as hypotheses.

    word = for, to and next.upos = VERB and not (role = Purpose or place = first)

Parsed, a rule is JSON: {"field", "values"}, {"all": [rules]}, {"any": [rules]} or {"not": rule}.
"""

import re
from collections.abc import Iterator, Set
from difflib import get_close_matches
from typing import Any

from topolens.analysis.agents.usages import PLACES, Fact
from topolens.errors import InputError
from topolens.i18n import _

Rule = dict[str, Any]

TEXT_FIELDS = ("word", "previous", "next", "context", "substitute")
MOST_CHARACTERS = 2000
_DEEPEST = 20
_PIECE = re.compile(r"""\s*("[^"]*"|“[^”]*”|!=|==?|[(),]|(?:[^\s(),=!"“]|!(?!=))+|\S)""")
_SIGNS = ("=", "==", "!=", "(", ")", ",", '"', "“")


def holds(rule: Rule, facts: Set[Fact]) -> bool:
    if "field" in rule:
        return any((rule["field"], value) in facts for value in rule["values"])
    if "not" in rule:
        return not holds(rule["not"], facts)
    if "all" in rule:
        return all(holds(part, facts) for part in rule["all"])
    return any(holds(part, facts) for part in rule["any"])


def leaves(rule: Rule) -> Iterator[Rule]:
    if "field" in rule:
        yield rule
    else:
        for part in [rule["not"]] if "not" in rule else rule.get("all") or rule["any"]:
            yield from leaves(part)


def parse_rule(text: str, labels: dict[str, Set[str]]) -> Rule:
    """`labels` holds the values of each attribute, so that a slip is named instead of matching nothing."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(_("A rule can have at most {limit} characters.").format(limit=MOST_CHARACTERS))
    parser = _Parser(_PIECE.findall(text), labels)
    rule = parser.alternatives(0)
    if parser.pieces:
        raise parser.expected(_("“and” or “or”"))
    return rule


class _Parser:
    def __init__(self, pieces: list[str], labels: dict[str, Set[str]]) -> None:
        self.pieces, self.labels = pieces, labels

    def take(self, *wanted: str) -> bool:
        return bool(self.pieces and self.pieces[0].lower() in wanted and self.pieces.pop(0))

    def expected(self, what: str) -> InputError:
        found = f"“{self.pieces[0]}”" if self.pieces else _("nothing")
        message = _(
            "The rule needs {what} where it has {found}. A rule looks like: word = for and next = the"
        )
        return InputError(message.format(what=what, found=found))

    def alternatives(self, depth: int) -> Rule:
        options = [[self.condition(depth)]]
        while (both := self.take("and")) or self.take("or"):
            if not both:
                options.append([])
            options[-1].append(self.condition(depth))
        rules = [parts[0] if len(parts) == 1 else {"all": parts} for parts in options]
        return rules[0] if len(rules) == 1 else {"any": rules}

    def condition(self, depth: int) -> Rule:
        if depth > _DEEPEST:
            raise InputError(_("A rule can be nested at most {limit} deep.").format(limit=_DEEPEST))
        if self.take("not"):
            return {"not": self.condition(depth + 1)}
        if self.take("("):
            rule = self.alternatives(depth + 1)
            if not self.take(")"):
                raise self.expected("“)”")
            return rule
        name = self.name(_("a field"))
        negated = self.take("!=")
        if not negated and not self.take("=", "=="):
            raise self.expected("“=”")
        values = [self.name(_("a value"))]
        while self.take(","):
            values.append(self.name(_("a value")))
        rule = self.leaf(name, values)
        return {"not": rule} if negated else rule

    def name(self, what: str) -> str:
        if not self.pieces or self.pieces[0] in _SIGNS:
            raise self.expected(what)
        piece = self.pieces.pop(0)
        quoted = len(piece) > 1 and piece[0] + piece[-1] in ('""', "“”", "''", "‘’")
        return piece[1:-1] if quoted else piece

    def leaf(self, name: str, values: list[str]) -> Rule:
        if name.lower() in TEXT_FIELDS:
            return {"field": name.lower(), "values": [value.lower() for value in values]}
        if name.lower() == "place":
            return {"field": "place", "values": _known(values, set(PLACES), name)}
        side, _dot, attribute = name.partition(".")
        if side.lower() not in ("previous", "next", ""):
            side, attribute = "", name
        matches = _spellings(attribute, self.labels.keys())
        if not matches:
            fields = ", ".join([*TEXT_FIELDS, "place", *self.labels])
            message = _("There is no field “{name}”. The fields are: {fields}.")
            raise InputError(message.format(name=name, fields=fields))
        known = self.labels[matches[0]]
        return {"field": f"{side.lower()}.{matches[0]}", "values": _known(values, known, name)}


def _spellings(typed: str, known: Set[str]) -> list[str]:
    return [typed] if typed in known else sorted(each for each in known if each.lower() == typed.lower())


def _known(values: list[str], known: Set[str], field: str) -> list[str]:
    for value in values:
        if not _spellings(value, known):
            message = _("No token has {field} “{value}”. Values include: {known}.")
            closest = get_close_matches(value, known, n=8, cutoff=0)
            raise InputError(message.format(field=field, value=value, known=", ".join(closest)))
    return [spelling for value in values for spelling in _spellings(value, known)]

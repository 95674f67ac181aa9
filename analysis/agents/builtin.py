"""The built-in explainer: statistics put into sentences, one claim each.

The kinds of claim, with their data:

    is       rule, weight, side    members fit the rule more (less, if the weight is negative) than tokens
                                   nearby; with `share`, that share of the members fits it
    trend    rule, weight, side    the rule fits more often towards the end of an edge or path
    steady   aspects, side         nothing changes along it
    differs  rule, weight          the rule fits the first of two elements more than the second
    alike    aspects               nothing tells the two apart
    note                           examples and cautions, which assert nothing
"""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, zip_longest

from topolens.analysis.agents.aspects import QUICK, Reader
from topolens.analysis.agents.explanation import Claim, Explanation
from topolens.analysis.agents.findings import Facts, Finding, select, significant
from topolens.analysis.agents.material import Side
from topolens.analysis.agents.store import MEMORY, Store
from topolens.analysis.agents.usages import Usage, distinct, sample
from topolens.analysis.agents.wording import either, keyword, percent, predicate, quoted
from topolens.analysis.embeddings.cloud import Cloud
from topolens.i18n import N_, _, ngettext

_MOST_CLAIMS, _MOST_CHANGES = 4, 2
_MOST_FOR_MODEL = 40  # tokens per group, when each costs a pass through the masked model
_NAMES = (N_("the first"), N_("the second"))


@dataclass(frozen=True)
class BuiltInExplainer:
    aspects: tuple[str, ...] = QUICK
    store: Store = MEMORY

    def write(self, cloud: Cloud, cases: list[list[Side]]) -> list[Explanation]:
        return [_Draft(Reader(cloud, self.store), self.aspects).explain(sides) for sides in cases]


def changes(
    reader: Reader, aspects: tuple[str, ...], first: list[Usage], second: list[Usage]
) -> list[Finding]:
    """What the built-in explainer would say tells these two sets apart."""
    return list(_Draft(reader, aspects).contrast(first, second, _MOST_CLAIMS))


class _Draft:
    def __init__(self, reader: Reader, aspects: tuple[str, ...]) -> None:
        self.reader, self.aspects = reader, aspects
        self.claims: list[Claim] = []
        self.named: list[Finding] = []  # in the order in which they deserve a keyword

    def explain(self, sides: list[Side]) -> Explanation:
        if len(sides) == 2:
            self.compare(*sides)
        else:
            self.summarise(sides[0])
        for side in sides:
            self.claims += _cautions(side)
        self.claims.append(self.examples(sides))
        evidence = {
            "aspects": list(self.aspects),
            "members": [len(side.everyone) for side in sides],
            "read": [len(side.members) for side in sides],
        }
        return Explanation(
            " ".join(claim.text for claim in self.claims), self.keywords(sides), self.claims, evidence
        )

    def summarise(self, side: Side) -> None:
        inside, near = self.candidates(side.members), self.candidates(side.near)
        main = _main_words(side)
        offered = [each for each in significant(inside, near) if each != main]
        common = [
            each
            for each in significant(inside, self.candidates(side.elsewhere))
            if each.sign > 0 and each.field != "word" and each.column(inside).mean() >= 0.5
        ]
        inside, near = self.facts(side.members), self.facts(side.near)
        weights = select(inside, near, _stated(offered), _MOST_CLAIMS - side.ordered, [main])
        fields = {each.field for each in weights if each.sign > 0}
        typical = [each for each in _stated(common) if each.field not in fields and not _restates(each, main)]
        typical = typical[: max(0, 3 - len(weights))]
        weights = select(inside, near, [], 0, [*weights, *typical])
        self.identify(side, main, weights.pop(main), _("These {count} tokens are {words}."), 0)
        if side.ordered:
            self.follow(side, 0, _("the edge") if side.kind == "edge" else _("the path"))
        for finding in typical:
            text = (
                _("Most of them {predicate} ({share}).")
                if self.share(finding, side.everyone) > 0.5
                else _("Many {predicate} ({share}).")
            )
            text = text.format(
                predicate=predicate(finding), share=percent(self.share(finding, side.everyone))
            )
            self.add(
                "is",
                text,
                finding,
                weight=weights.pop(finding),
                side=0,
                share=self.share(finding, side.members),
            )
        for number, finding in enumerate(sorted(weights, key=lambda each: -each.sign)):
            if number == 0 and finding.sign > 0:
                text = _(
                    "Compared with the nearest tokens outside, more of them {predicate} ({ours} against {theirs})."
                )
            elif number == 0:
                text = _(
                    "Compared with the nearest tokens outside, fewer of them {predicate} ({ours} against {theirs})."
                )
            elif finding.sign > 0:
                text = _("More {predicate} ({ours} against {theirs}).")
            else:
                text = _("Fewer {predicate} ({ours} against {theirs}).")
            ours, theirs = (percent(self.share(finding, group)) for group in (side.everyone, side.near))
            text = text.format(predicate=predicate(finding), ours=ours, theirs=theirs)
            self.add("is", text, finding, weight=weights[finding], side=0)
        if not weights and side.near and self.share(main, side.near) > 0.8:
            self.claims.append(
                Claim("note", _("Nothing was found that sets them apart from the nearest tokens outside."))
            )

    def compare(self, first: Side, second: Side) -> None:
        self.identify(first, _main_words(first), 1, _("The first has {count} tokens, {words}."), 0)
        self.identify(second, _main_words(second), 1, _("The second has {count} tokens, {words}."), 1)
        weights = self.contrast(*exclusive(first, second), _MOST_CLAIMS)
        for finding, weight in weights.items():
            shares = [percent(self.share(finding, side.everyone)) for side in (first, second)][
                :: finding.sign
            ]
            text = _("More tokens of {name} {predicate} ({ours} against {theirs}).")
            name = _(_NAMES[finding.sign < 0])
            self.add(
                "differs",
                text.format(name=name, predicate=predicate(finding), ours=shares[0], theirs=shares[1]),
                finding,
                weight=weight,
            )
        self.named[2:] = [Finding(each.field, each.values, 1) for each in weights]
        if not weights:
            text = _("No difference between them is larger than chance would give.")
            self.claims.append(Claim("alike", text, {"aspects": list(self.aspects)}))
        both = self.candidates(distinct(first.members + second.members))
        for finding in _stated(significant(both, self.candidates(first.elsewhere))):
            least = min(self.share(finding, side.members) for side in (first, second))
            if finding.sign > 0 and finding.field != "word" and least >= 0.6:
                ours, theirs = (percent(self.share(finding, side.everyone)) for side in (first, second))
                text = _("In both, many {predicate} ({ours} and {theirs}).")
                for number in (0, 1):
                    self.add(
                        "is",
                        text.format(predicate=predicate(finding), ours=ours, theirs=theirs),
                        finding,
                        weight=1,
                        side=number,
                        share=least,
                    )
                break
        for number, side in enumerate((first, second)):
            if side.ordered:
                self.follow(side, number, _(_NAMES[number]))

    def identify(self, side: Side, main: Finding, weight: float, text: str, number: int) -> None:
        counts, total = Counter(usage.word.lower() for usage in side.everyone), len(side.everyone)
        covered = sum(counts[word] for word in main.values)
        words = either(
            [
                f"{quoted(word)} ({counts[word]})"
                for word in sorted(main.values, key=lambda word: -counts[word])
            ]
        )
        if covered == total and len(main.values) == 1:
            words = _("all {word}").format(word=quoted(main.values[0]))
        elif covered <= total / 2:
            words = _("{count} different words, such as {words}").format(count=len(counts), words=words)
        elif covered < total:
            words = _("mostly {words}").format(words=words)
        share = self.share(main, side.members)
        self.add("is", text.format(count=total, words=words), main, weight=weight, side=number, share=share)

    def follow(self, side: Side, number: int, name: str) -> None:
        start, end = side.ends()
        weights = self.contrast(end, start, _MOST_CHANGES)
        for finding, weight in weights.items():
            if finding.sign > 0:
                text = _("Along {name}, more and more {predicate}: {counts}.")
            else:
                text = _("Along {name}, fewer and fewer {predicate}: {counts}.")
            text = text.format(
                name=name, predicate=predicate(finding), counts=self.progression(finding, side)
            )
            self.add("trend", text, finding, weight=weight, side=number)
        if not weights:
            text = _("No change along {name} is larger than chance would give.").format(name=name)
            self.claims.append(Claim("steady", text, {"aspects": list(self.aspects), "side": number}))

    def progression(self, finding: Finding, side: Side) -> str:
        if side.kind == "edge":
            names = (
                _("{share} of the {count} only in its first node"),
                _("{share} of the {count} shared"),
                _("{share} of the {count} only in its second"),
            )
            return ", ".join(
                name.format(share=percent(self.share(finding, part)), count=len(part))
                for name, part in zip(names, side.counted, strict=True)
                if part
            )
        size = -(-len(side.counted) // 6)
        stretches = [list(chain(*side.counted[at : at + size])) for at in range(0, len(side.counted), size)]
        return " → ".join(percent(self.share(finding, stretch)) for stretch in stretches if stretch)

    def contrast(self, first: list[Usage], second: list[Usage], most: int) -> dict[Finding, float]:
        offered = _stated(significant(self.candidates(first), self.candidates(second)))
        return select(self.facts(first), self.facts(second), offered, most)

    def examples(self, sides: list[Side]) -> Claim:
        """The members that fit the claims best."""
        groups = [side.members for side in sides]
        if len(sides) == 1 and sides[0].ordered and all(ends := sides[0].ends()):
            groups = list(ends)
        shown: list[Usage] = []
        for direction, group in zip((1, -1), groups if len(groups) == 2 else groups * 2, strict=True):
            pool = [usage for usage in sample(group, _MOST_FOR_MODEL) if usage not in shown]
            facts, scores = self.facts(pool), [0.0] * len(pool)
            for claim in self.claims:
                if "rule" in claim.data:
                    turn = {"is": 1, "differs": direction, "trend": -direction}[claim.kind]
                    rule = claim.data["rule"]
                    column = Finding(rule["field"], tuple(rule["values"]), 1).column(facts)
                    scores += turn * (claim.data["weight"] or 0.1) * column
            if pool:
                shown.append(pool[max(range(len(pool)), key=scores.__getitem__)])
        text = ngettext("Example: {examples}", "Examples: {examples}", len(shown))
        examples = " · ".join(_("“{value}”").format(value=usage.excerpt()) for usage in shown)
        return Claim("note", text.format(examples=examples), {"rows": [usage.row for usage in shown]})

    def keywords(self, sides: list[Side]) -> list[str]:
        """What the claims name, then the commonest facts; the last resort counts the tokens."""
        named = [
            [keyword(each.field, value) for value in each.values] for each in self.named if each.sign > 0
        ]
        words = [word for rank in zip_longest(*named) for word in rank if word]
        members = sides[0].members
        counts = Counter(
            fact for facts in self.candidates(members) for fact in sorted(facts) if fact[0] != "topic"
        )
        usual = Counter(chain.from_iterable(self.candidates(sides[0].elsewhere)))
        scale = len(members) / max(1, len(sides[0].elsewhere))
        words += [
            keyword(*fact) for fact in sorted(counts, key=lambda fact: usual[fact] * scale - counts[fact])[:6]
        ]
        total = len(sides[0].everyone)
        words += [ngettext("{count} token", "{count} tokens", total).format(count=total), _("no pattern")]
        return list({word.lower(): word for word in words}.values())[:3]

    def add(self, kind: str, text: str, finding: Finding, **data: object) -> None:
        self.claims.append(Claim(kind, text, {"rule": finding.rule, **data}))
        self.named.append(finding)

    def affordable(self, usages: list[Usage]) -> list[Usage]:
        return sample(usages, _MOST_FOR_MODEL) if "substitutes" in self.aspects else usages

    def candidates(self, usages: list[Usage]) -> list[Facts]:
        return self.reader.candidates(self.affordable(usages), self.aspects)

    def facts(self, usages: list[Usage]) -> list[Facts]:
        return self.reader.facts(self.affordable(usages), "substitutes" in self.aspects)

    def share(self, finding: Finding, usages: list[Usage]) -> float:
        facts = self.facts(usages) if finding.field == "substitute" else self.reader.facts(usages)
        return round(float(finding.column(facts).mean()), 3) if usages else 0.0


def exclusive(first: Side, second: Side) -> tuple[list[Usage], list[Usage]]:
    """The members that only one of the two holds; all of them where one lies inside the other."""
    shared = {usage.key for usage in first.members} & {usage.key for usage in second.members}
    ones, twos = ([usage for usage in side.members if usage.key not in shared] for side in (first, second))
    return ones or first.members, twos or second.members


def _main_words(side: Side) -> Finding:
    words: list[str] = []
    covered = 0
    for word, count in Counter(usage.word.lower() for usage in side.members).most_common(4):
        if covered < 0.8 * len(side.members) and (count > 1 or not words or len(side.members) < 6):
            words.append(word)
            covered += count
    return Finding("word", tuple(words), 1)


def _stated(findings: list[Finding]) -> list[Finding]:
    """With each topic spelled out as its words."""
    return [
        Finding("context", tuple(each.values[0].split()), each.sign) if each.field == "topic" else each
        for each in findings
    ]


def _restates(finding: Finding, main: Finding) -> bool:
    """Whether a label, such as the lemma, only repeats the words."""
    return finding.field.startswith(".") and {value.lower() for value in finding.values} <= set(main.values)


def _cautions(side: Side) -> list[Claim]:
    total, different = len(side.everyone), len(distinct(side.everyone))
    notes = []
    if total - different >= max(1, total / 10):
        text = _(
            "Caution: {copies} of the {count} tokens repeat another's sentence, and may be close for that alone."
        )
        notes.append(text.format(copies=total - different, count=total))
    most = Counter(usage.text for usage in distinct(side.everyone)).most_common(1)[0][1]
    if most >= max(2, total / 2):
        notes.append(
            _("Caution: {most} of the {count} tokens are from one sentence.").format(most=most, count=total)
        )
    return [Claim("note", text) for text in notes]

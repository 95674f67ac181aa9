"""The built-in explainer: statistics put into sentences, one claim each.

The kinds of claim, with their data:

    is       rule, weight, side    members fit the rule more (less, if the weight is negative) than tokens
                                   nearby; with `share` and `of`, it fitted that share of so many members
    trend    rule, weight, side    the rule fits more often towards the end of an edge or path
    steady   aspects, side         nothing changes along it
    differs  rule, weight          the rule fits the first of two elements more than the second
    alike    aspects               nothing tells the two apart
    note                           examples and cautions, which assert nothing

A claim that did not survive the correction for multiple testing has `tentative`, and says "possibly".
"""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

from topolens.analysis.agents.angles import QUICK
from topolens.analysis.agents.explanation import Claim, Explanation
from topolens.analysis.agents.findings import Finding
from topolens.analysis.agents.illustrating import cautions, examples, keywords
from topolens.analysis.agents.material import LEAST_MEMBERS, Side, exclusive
from topolens.analysis.agents.store import MEMORY, Store
from topolens.analysis.agents.survey import Survey
from topolens.analysis.agents.usages import Usage
from topolens.analysis.agents.wording import either, percent, predicate, quoted
from topolens.analysis.embeddings.cloud import Cloud
from topolens.i18n import N_, _, numeral

_MOST_CONTRASTS, _MOST_CHANGES, _ENOUGH_CLAIMS = 4, 2, 3
_STRETCHES = 6
_NAMES = (N_("the first"), N_("the second"))
_EDGE_PARTS = (
    N_("{share} of the {count} only in the first node"),
    N_("{share} of the {count} shared"),
    N_("{share} of the {count} only in the second"),
)
_CONTRASTS = {  # by whether it is the first to be stated, and its sign
    (True, 1): N_("Compared with the nearest tokens outside, more {predicate} ({ours} against {theirs})."),
    (True, -1): N_("Compared with the nearest tokens outside, fewer {predicate} ({ours} against {theirs})."),
    (False, 1): N_("More {predicate} ({ours} against {theirs})."),
    (False, -1): N_("Fewer {predicate} ({ours} against {theirs})."),
}
_LEADS = {
    (True, 1): N_(
        "Compared with the nearest tokens outside, possibly more {predicate} ({ours} against {theirs})."
    ),
    (True, -1): N_(
        "Compared with the nearest tokens outside, possibly fewer {predicate} ({ours} against {theirs})."
    ),
    (False, 1): N_("Possibly more {predicate} ({ours} against {theirs})."),
    (False, -1): N_("Possibly fewer {predicate} ({ours} against {theirs})."),
}
_DIFFERENCES = {  # by whether it is tentative, and its sign
    (False, 1): N_("More tokens of the first {predicate} ({ours} against {theirs})."),
    (False, -1): N_("More tokens of the second {predicate} ({theirs} against {ours})."),
    (True, 1): N_("Possibly more tokens of the first {predicate} ({ours} against {theirs})."),
    (True, -1): N_("Possibly more tokens of the second {predicate} ({theirs} against {ours})."),
}


@dataclass(frozen=True)
class BuiltInExplainer:
    aspects: tuple[str, ...] = QUICK
    store: Store = MEMORY

    def write(self, cloud: Cloud, cases: list[list[Side]]) -> list[Explanation]:
        return [_Draft(Survey(cloud, self.store, self.aspects)).explain(sides) for sides in cases]


class _Draft:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.claims: list[Claim] = []

    def explain(self, sides: list[Side]) -> Explanation:
        if len(sides) == 2:
            self.compare(*sides)
        else:
            self.summarise(sides[0])
        if any(claim.data.get("tentative") for claim in self.claims):
            text = _("“Possibly” marks a lead that may be chance. Its figures leave out the held-out tokens.")
            self.claims.append(Claim("note", text))
        claims = [*self.claims, *chain(*map(cautions, sides)), examples(self.survey, self.claims, sides)]
        evidence = {
            "aspects": list(self.survey.aspects),
            "members": [side.size for side in sides],
            "read": [len(side.members) for side in sides],
        }
        text = " ".join(dict.fromkeys(claim.text for claim in claims))
        return Explanation(text, keywords(self.survey, self.claims, sides[0]), claims, evidence)

    def summarise(self, side: Side) -> None:
        survey, main = self.survey, _main_words(side)
        offered = self.contrasts(side, main)
        weights = survey.select(side.members, side.near, offered, _MOST_CONTRASTS, [main])
        fields = {each.field for each in weights if each.sign > 0}
        typical = [each for each in self.typical(side, main) if each.field not in fields]
        typical = survey.unlike(side.members + side.elsewhere, typical, list(weights)[1:])
        firm = sum(not each.tentative for each in weights)
        typical = typical[: max(0, _ENOUGH_CLAIMS - max(firm, len(weights) - 2))]
        weights = survey.select(side.members, side.near, [], 0, [*weights, *typical])
        self.identify(side, 0, _("These {count} tokens are {words}."), weights.pop(main))
        if side.ordered:
            self.follow(side, 0, _("the edge") if side.kind == "edge" else _("the path"))
        for finding in typical:
            share = survey.share(finding, side.everyone)
            text = _("All of them {predicate}.") if share == 1 else _("{share} of them {predicate}.")
            text = text.format(predicate=predicate(finding), share=percent(share))
            self.add("is", text, finding, weight=weights.pop(finding), side=0, **self.seen(finding, side))
        for number, finding in enumerate(sorted(weights, key=lambda each: (each.tentative, -each.sign))):
            texts, ours = (_LEADS, side.members) if finding.tentative else (_CONTRASTS, side.everyone)
            text = self.against(_(texts[number == 0, finding.sign]), finding, ours, side.near)
            seen = self.seen(finding, side)
            majority = seen if finding.sign > 0 and seen["share"] >= 0.5 and not finding.tentative else {}
            self.add("is", text, finding, weight=weights[finding], side=0, **majority)
        if not weights and survey.share(main, side.near) > 0.8:
            text = _("Nothing that was looked at sets them apart from the nearest tokens outside.")
            self.claims.append(Claim("note", text))

    def compare(self, first: Side, second: Side) -> None:
        self.identify(first, 0, _("The first has {count} tokens, {words}."), 1)
        self.identify(second, 1, _("The second has {count} tokens, {words}."), 1)
        weights = self.survey.contrast(*exclusive(first, second), _MOST_CONTRASTS, leads=True)
        for finding, weight in weights.items():
            groups = exclusive(first, second) if finding.tentative else (first.everyone, second.everyone)
            text = self.against(_(_DIFFERENCES[finding.tentative, finding.sign]), finding, *groups)
            self.add("differs", text, finding, weight=weight)
        if not weights:
            text = _("No difference between them is larger than chance would give.")
            self.claims.append(Claim("alike", text, {"aspects": list(self.survey.aspects)}))
        for finding in self.typical(first, _main_words(first)):
            if min(self.survey.share(finding, side.members) for side in (first, second)) >= 0.6:
                text = _("In both, many {predicate} ({ours} and {theirs}).")
                text = self.against(text, finding, first.everyone, second.everyone)
                for number, side in enumerate((first, second)):
                    self.add("is", text, finding, weight=0, side=number, **self.seen(finding, side))
                break
        for number, side in enumerate((first, second)):
            if side.ordered:
                self.follow(side, number, _(_NAMES[number]))

    def contrasts(self, side: Side, main: Finding) -> list[Finding]:
        """What sets members apart from nearby tokens, leaving out what they lack just by their word."""
        survey = self.survey
        namesakes = [usage for usage in side.near if usage.word.lower() in main.values]
        return [
            each
            for each in survey.significant(side.members, side.near, leads=True)
            if not _restates(each, main)
            if each.sign > 0
            or (
                len(namesakes) >= LEAST_MEMBERS
                and survey.share(each, namesakes) > survey.share(each, side.members)
            )
        ]

    def typical(self, side: Side, main: Finding) -> list[Finding]:
        """What is true of most members, and less so of tokens from anywhere."""
        return [
            each
            for each in self.survey.significant(side.members, side.elsewhere)
            if each.sign > 0 and each.field != "word" and not _restates(each, main)
            if self.survey.share(each, side.members) >= 0.5
        ]

    def identify(self, side: Side, number: int, text: str, weight: float) -> None:
        main, counts = _main_words(side), Counter(usage.word.lower() for usage in side.everyone)
        named = sorted(main.values, key=lambda word: -counts[word])
        words = either([f"{quoted(word)} ({counts[word]})" for word in named])
        covered = sum(counts[word] for word in named) / counts.total()
        if len(counts) == 1:
            words = _("all {word}").format(word=quoted(named[0]))
        elif covered <= 0.5:
            words = _("{count} different words, such as {words}").format(count=len(counts), words=words)
        elif covered < 1:
            words = _("mostly {words}").format(words=words)
        text = text.format(count=numeral(side.size, ","), words=words)
        self.add("is", text, main, weight=weight, side=number, **self.seen(main, side))

    def follow(self, side: Side, number: int, name: str) -> None:
        start, end = side.ends()
        weights = self.survey.contrast(end, start, _MOST_CHANGES)
        for finding, weight in weights.items():
            if finding.sign > 0:
                text = _("Along {name}, more and more {predicate}: {counts}.")
            else:
                text = _("Along {name}, fewer and fewer {predicate}: {counts}.")
            text = text.format(name=name, predicate=predicate(finding), counts=self.course(finding, side))
            self.add("trend", text, finding, weight=weight, side=number)
        if not weights:
            text = _("No change along {name} is larger than chance would give.").format(name=name)
            if side.kind == "edge":
                text = _(
                    "Along {name}, from the {first} only in the first node through the {shared} shared to "
                    "the {second} only in the second, no change is larger than chance would give."
                ).format(
                    name=name, **dict(zip(("first", "shared", "second"), map(len, side.counted), strict=True))
                )
            self.claims.append(Claim("steady", text, {"aspects": list(self.survey.aspects), "side": number}))

    def course(self, finding: Finding, side: Side) -> str:
        if side.kind == "edge":
            return ", ".join(
                _(name).format(share=self.percent(finding, part), count=len(part))
                for name, part in zip(_EDGE_PARTS, side.counted, strict=True)
                if part
            )
        size = -(-len(side.counted) // _STRETCHES)
        stretches = [list(chain(*side.counted[at : at + size])) for at in range(0, len(side.counted), size)]
        return " → ".join(self.percent(finding, stretch) for stretch in stretches if stretch)

    def against(self, text: str, finding: Finding, ours: list[Usage], theirs: list[Usage]) -> str:
        shares = {"ours": self.percent(finding, ours), "theirs": self.percent(finding, theirs)}
        return text.format(predicate=predicate(finding), **shares)

    def percent(self, finding: Finding, usages: list[Usage]) -> str:
        return percent(self.survey.share(finding, usages))

    def seen(self, finding: Finding, side: Side) -> dict[str, float]:
        return {"share": self.survey.share(finding, side.members), "of": len(side.members)}

    def add(self, kind: str, text: str, finding: Finding, **data: object) -> None:
        marks = {"tentative": True} if finding.tentative else {}
        self.claims.append(Claim(kind, text, {"rule": finding.rule, **data, **marks}))


def _main_words(side: Side) -> Finding:
    """The commonest words, until they cover most members."""
    words: list[str] = []
    covered = 0
    for word, count in Counter(usage.word.lower() for usage in side.members).most_common(4):
        if covered < 0.8 * len(side.members) and (count > 1 or not words or len(side.members) < 6):
            words.append(word)
            covered += count
    return Finding("word", tuple(words), 1)


def _restates(finding: Finding, main: Finding) -> bool:
    """Whether it only repeats the main words, as a lemma may."""
    values = {value.lower() for value in finding.values}
    return (finding.field == "word" or finding.field.startswith(".")) and values == set(main.values)

"""What the plain words of a sentence settle, in English and German, before an LLM reads the rest.

A small LLM reads "second-highest" as "lowest" now and then, which would strike out a true sentence. So
where a sentence leaves no doubt, the form of the reply offers only that reading.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

ENDS = {
    "highest": r"highest|largest|greatest|biggest|maximum|höchste\w*|größte\w*",
    "lowest": r"lowest|smallest|minimum|niedrigste\w*|kleinste\w*|geringste\w*",
}
RELATIONS = {
    "higher": r"higher|larger|greater|bigger|more|above|exceeds?|höher\w*|größer\w*|mehr",
    "lower": r"lower|smaller|less|below|niedriger\w*|kleiner\w*|geringer\w*|weniger",
}
DIRECTIONS = {
    "rises": r"ris(?:es?|ing)|grow\w*|increas\w+|climb\w*|steig\w+|wächst",
    "falls": r"fall\w*|shrink\w*|decreas\w+|declin\w+|drop\w*|sink\w+|fällt",
}
PARTS = {
    "early": r"earl(?:y|ier|iest)|start|beginning|initial|first (?:\w+ )?layers|first third|früh\w*|Anfang",
    "middle": r"middle|midway|Mitte|mittler\w+",
    "late": r"late(?:r|st)?|end|final|last|spät\w*|Ende|letzte\w*",
}
ORDINALS = {
    "second": r"second(?! half)|2nd|runner-up|zweit\w*",
    "third": r"(?<!first )(?<!middle )(?<!last )(?<!final )third|3rd|dritt(?!el)\w*",
    "fourth": r"fourth|4th|viert\w*",
    "fifth": r"fifth|5th|fünft\w*",
}
MEASURES = {
    "average": r"average|Durchschnitt\w*|durchschnittlich\w*",
    "score": r"(?<!average )scores?",
    "probability": r"probability|Wahrscheinlichkeit",
    "norm": r"norms?|size|Größe",
    "change": r"changes?|\w*[äÄ]nderung\w*",
    "similarity": r"similarity|Ähnlichkeit",
    "distance": r"distance|Abstand",
}
_NEAR = r"|nearest|closest|most (?:similar|alike|like)|ähnlichste\w*|am nächsten"
_FAR = r"|f[au]rthest|least (?:similar|alike|like)"
_NOT = r"not|\w+n['’]t|never|nicht|nie"
# With these, a superlative may mean the other end or another place.
_TWIST = (
    rf"{_NOT}|no|none|nothing|kein\w*|negativ\w*|against|gegen|among|one of|top \w+|two|three|five|next|"
    r"after|behind|but|except|eine[rs]? der|unter|nach|außer"
)
_REASONING = (
    r"because|since|so|thus|hence|therefore|suggest\w*|indicat\w+|mean\w*|impl(?:y|ies|ying)|reflect\w*|"
    r"weil|also|daher|deshalb|deutet|bedeutet"
)


@dataclass(frozen=True)
class Wording:
    text: str  # the sentence, with the names of items blanked out

    def has(self, words: str) -> bool:
        return bool(re.search(rf"\b(?:{words})\b", self.text, re.I))

    def named(self, meanings: Mapping[str, str]) -> list[str]:
        return [meaning for meaning, words in meanings.items() if self.has(words)]

    def readings(self, meanings: Mapping[str, str]) -> list[str]:
        """The one meaning that the sentence plainly has, or else all of them."""
        found = self.named(meanings)
        return found if len(found) == 1 and not self.has(_TWIST) else list(meanings)

    def ends(self, by_distance: bool) -> list[str]:
        """The nearest has the highest similarity, but the lowest distance."""
        high, low = (_FAR, _NEAR) if by_distance else (_NEAR, _FAR)
        return self.readings({"highest": ENDS["highest"] + high, "lowest": ENDS["lowest"] + low})

    @property
    def place(self) -> str | None:
        found = self.named(ORDINALS) or ["first"] * (len(self.ends(False)) == 1)
        return found[0] if len(found) == 1 and not self.has(_TWIST) else None

    @property
    def directed(self) -> bool:
        return any(map(self.named, (ENDS, RELATIONS, DIRECTIONS, ORDINALS)))

    @property
    def interprets(self) -> bool:
        return self.has(_REASONING)

    @property
    def denies(self) -> bool:
        """Whether its first clause, or one that ranks or compares, says what is not so."""
        clauses = [Wording(part) for part in re.split(r"[,;:]\s|\b(?:but|aber)\b", self.text)]
        return any(each.has(_NOT) and (each.directed or each is clauses[0]) for each in clauses)

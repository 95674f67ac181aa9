"""The kinds of fact that the built-in explainer may use, and the choices of them that give candidates."""

from collections.abc import Iterable
from typing import Literal, get_args

from topolens.errors import InputError
from topolens.i18n import N_, _

Aspect = Literal["words", "labels", "neighbours", "place", "topics", "substitutes"]

ASPECTS: tuple[Aspect, ...] = get_args(Aspect)
QUICK = ASPECTS[:-1]  # those that need no model
ANGLES: dict[str, tuple[Aspect, ...]] = {
    N_("Everything"): QUICK,
    N_("Without labels"): ("words", "neighbours", "place", "topics"),
    N_("Labels"): ("labels",),
    N_("Neighbours and place"): ("neighbours", "place"),
    N_("Context"): ("topics",),
    N_("Masked-model substitutes"): ("substitutes",),
}


def checked_aspects(aspects: Iterable[str]) -> tuple[Aspect, ...]:
    wanted = {aspects} if isinstance(aspects, str) else set(aspects)
    if not wanted or not wanted <= set(ASPECTS):
        raise InputError(_("Choose aspects among: {choices}.").format(choices=", ".join(ASPECTS)))
    return tuple(name for name in ASPECTS if name in wanted)

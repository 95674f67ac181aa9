"""Lists of layers as people type them, such as “1, 4, 9-12”."""

import re
from collections.abc import Sequence
from itertools import groupby

from topolens.errors import InputError
from topolens.i18n import _


def parse_layers(typed: str | None) -> list[int] | None:
    """None stands for all layers."""
    text = re.sub(r"\s*[-–]\s*", "-", (typed or "").strip())
    if text.lower() in ("", "all", _("all")):
        return None
    layers: set[int] = set()
    for part in re.findall(r"[^,;\s]+", text) or [text]:
        match = re.fullmatch(r"(\d{1,3})(?:-(\d{1,3}))?", part)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise InputError(_("“{text}” is not a list of layers such as 1, 4, 9-12.").format(text=typed))
        layers.update(span)
    return sorted(layers)


def layers_text(layers: Sequence[int]) -> str:
    spans = [
        [layer for _at, layer in run]
        for _gap, run in groupby(enumerate(layers), lambda pair: pair[1] - pair[0])
    ]
    return ", ".join(f"{span[0]}–{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)

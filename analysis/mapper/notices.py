"""What a graph tells its reader. A note is stored as data, and worded in each reader's language."""

from typing import Any

from topolens.analysis.mapper.settings import LENSES
from topolens.i18n import N_, _

Note = tuple[str, dict[str, Any]]

_WORDING = {
    "covered": N_("{covered} of {total} covered; the rest are noise."),
    "empty": N_(
        "The graph is empty: no point has {min_points} points, itself included, within eps {eps:g} in its "
        "interval. Try eps {suggestion:g}."
    ),
    "sparse intervals": N_(
        "The graph is empty: no interval holds {min_points} points. "
        "Try fewer intervals with eps {suggestion:g}, or a lower minimum of points."
    ),
    "too few": N_("The graph is empty: a cluster needs {min_points} points, and there are only {total}."),
    "other lens": N_("The lens “{asked}” varies too little here, so the lens “{used}” was used instead."),
    "quantile": N_(
        "A few extreme lens values would take up most of a uniform cover, so a quantile cover was used."
    ),
    "no elbow": N_("The nearest-neighbour distances have no elbow, so the automatic eps was used instead."),
    "no scale": N_("The points give no distance to choose eps from, so {eps:g} was used."),
}


def lens_label(lens: str) -> str:
    return _(LENSES[lens]) if lens in LENSES else lens


def worded(note: Note) -> str:
    key, values = note
    lenses = {name: lens_label(values[name]) for name in ("asked", "used") if name in values}
    return _(_WORDING[key]).format(**values | lenses)

"""The settings of a mapper graph, shared by Python, runs, the API and the command line."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from topolens.errors import InputError
from topolens.i18n import N_, _

MOST_INTERVALS = 1000
MOST_OVERLAP = 0.9
MOST_MIN_POINTS = 100

Auto = Literal["auto"]
Metric = Literal["euclidean", "cosine"]

LENSES = {
    "l2": N_("L2 norm"),
    "centroid": N_("distance from the centroid"),
    "density": N_("density"),
    "eccentricity": N_("eccentricity"),
    "pca1": N_("first principal component"),
    "pca2": N_("second principal component"),
    "pca3": N_("third principal component"),
}


class MapperSettings(BaseModel):
    """A ball mapper uses only `eps` and `metric`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Literal["classical", "ball"] = Field(
        default="classical",
        description=N_("Classical mapper clusters slices of the points; ball mapper covers them with balls."),
    )
    lens: str = Field(
        default="auto",
        min_length=1,
        max_length=200,
        description=N_(
            "The number that the points are sliced by: l2, centroid, density, eccentricity, pca1, pca2 and "
            "so on, or a numeric attribute. auto is l2 unless the lengths of the vectors hardly vary."
        ),
    )
    cover: Literal["auto", "uniform", "quantile"] = Field(
        default="auto",
        description=N_(
            "Intervals of equal width (uniform) or with equally many points (quantile). "
            "auto is uniform unless a few extreme values would take up most intervals."
        ),
    )
    intervals: Annotated[int, Field(ge=1, le=MOST_INTERVALS)] | Auto = Field(
        default="auto",
        description=N_("How many slices the lens is cut into. auto is 50, or fewer below 4,000 points."),
    )
    overlap: float = Field(
        default=0.5,
        ge=0,
        le=MOST_OVERLAP,
        description=N_("The share of an interval that also lies in the next one."),
    )
    min_points: int = Field(
        default=3,
        ge=1,
        le=MOST_MIN_POINTS,
        description=N_("How many points within eps, itself included, make a point the core of a cluster."),
    )
    eps: Annotated[float, Field(gt=0)] | Literal["auto", "elbow"] = Field(
        default="auto",
        description=N_(
            "Points at most this far apart are neighbours. auto picks it from the graphs that it gives; "
            "elbow takes the knee of the nearest-neighbour distances."
        ),
    )
    metric: Metric = Field(
        default="euclidean", description=N_("Euclidean distance, or cosine distance (1 minus the cosine).")
    )


def checked_settings(**values: Any) -> MapperSettings:
    """Like the constructor, but a bad value raises InputError."""
    try:
        return MapperSettings(**values)
    except ValidationError as error:
        name = error.errors()[0]["loc"][0]
        causes = "; ".join(fault["msg"] for fault in error.errors() if fault["loc"][0] == name)
        message = _("The mapper setting {name} cannot be {value}: {cause}.")
        raise InputError(
            message.format(name=name, value=repr(values[str(name)])[:80], cause=causes)
        ) from None

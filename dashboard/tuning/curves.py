"""Loss and accuracy during training. `assets/tuning.css` colours them, so that they follow the theme."""

from typing import Any

from topolens.i18n import _
from topolens.models.runs.tables import Run


def curve(run: Run, measure: str) -> dict[str, Any]:
    training, validation = run.result.get("training", {}), run.result.get("validation", [])
    is_share = measure == "accuracy"
    hover = {"hovertemplate": "%{y:.1%}" if is_share else "%{y:.3f}"}
    lines = [
        {
            "name": _("training"),
            "x": training.get("epoch", []),
            "y": training.get(measure, []),
            "mode": "lines",
        },
        {
            "name": _("held-out"),
            "x": [point["epoch"] for point in validation],
            "y": [point[measure] for point in validation],
            "mode": "lines+markers",
        },
    ]
    epochs = run.parameters["epochs"]
    still = {"fixedrange": True, "zeroline": False}
    scale = {"range": [0, 1.03], "tickformat": ".0%"} if is_share else {"rangemode": "tozero"}
    return {
        "data": [line | hover for line in lines],
        "layout": {
            "xaxis": {"title": {"text": _("Epoch")}, "range": [0, 1.02 * epochs], "dtick": -(-epochs // 10)}
            | still,
            "yaxis": scale | still,
            "margin": {"l": 48, "r": 8, "t": 8, "b": 44, "pad": 5},
            "showlegend": False,
            "paper_bgcolor": "transparent",
            "plot_bgcolor": "transparent",
        },
    }

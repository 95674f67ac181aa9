"""Loss and accuracy during training."""

from typing import Any

from topolens.dashboard.charts import line_figure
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
    scale = {"range": [0, 1.03], "tickformat": ".0%"} if is_share else {"rangemode": "tozero"}
    axis = {"title": {"text": _("Epoch")}, "range": [0, 1.02 * epochs], "dtick": -(-epochs // 10)}
    return line_figure([line | hover for line in lines], axis, scale)

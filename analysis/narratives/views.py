"""The facts of each view of each result."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np

from topolens.analysis.attribution.result import METHOD_NAMES, Attribution
from topolens.analysis.attribution.trust import DeletionTest
from topolens.analysis.functions.prompt_set import name_of
from topolens.analysis.functions.result import CausalTest, Placement
from topolens.analysis.functions.tasks import TASK_NAMES
from topolens.analysis.influence.result import Influence
from topolens.analysis.narratives.facts import Facts, Order, Series
from topolens.analysis.prompts.sequence import Span, Unit, joined, visible
from topolens.errors import InputError
from topolens.i18n import N_, _

Result = Attribution | DeletionTest | Influence | Placement | CausalTest
View = Literal["attribution", "deletion", "influence", "types", "categories", "map", "layers", "causal"]

VIEW_NAMES: dict[View, str] = {
    "attribution": N_("Attribution"),
    "deletion": N_("Deletion test"),
    "influence": N_("Similar documents"),
    "types": N_("Task types"),
    "categories": N_("Task categories"),
    "map": N_("Task map"),
    "layers": N_("Layer by layer"),
    "causal": N_("Causal test"),
}
_VIEWS: dict[type, tuple[View, ...]] = {
    Attribution: ("attribution",),
    DeletionTest: ("deletion",),
    Influence: ("influence",),
    Placement: ("types", "categories", "map", "layers"),
    CausalTest: ("causal",),
}


def facts_of(result: Result, view: View | None = None, unit: Unit = "word", output: int = 0) -> Facts:
    """`unit` and `output` choose the part of an attribution that is explained."""
    views = _VIEWS[type(result)]
    if view is not None and view not in views:
        message = _("This result has no view “{view}”. Its views are: {known}.")
        raise InputError(message.format(view=view, known=", ".join(views)))
    if isinstance(result, Attribution):
        return _attribution(result, unit, output)
    if isinstance(result, DeletionTest):
        return _deletion(result)
    if isinstance(result, Influence):
        return _influence(result)
    if isinstance(result, CausalTest):
        return _causal(result)
    return _placement(result, view or "types")


def _of_spans(id: str, title: str, spans: list[Span], values: np.ndarray, percent: bool = False) -> Series:
    keys = [f"{span.start}-{span.end}" for span in spans]
    return Series(id, title, keys, [span.name for span in spans], values.tolist(), percent, "text")


def _of_items(
    id: str, title: str, items: Mapping[str, tuple[str, float]], percent: bool = False, order: Order = "none"
) -> Series:
    names, values = zip(*items.values(), strict=True)
    return Series(id, title, list(items), list(names), list(values), percent, order)


def _attribution(result: Attribution, unit: Unit, output: int) -> Facts:
    grouped = result.by(unit)
    if not 0 <= output < len(grouped.outputs):
        message = _("There is no output {at}: they are numbered from 0 to {last}.")
        raise InputError(message.format(at=output, last=len(grouped.outputs) - 1))
    focus, prompt = grouped.outputs[output], grouped.prompt_length
    context = {
        "prompt": joined(result.prompt),
        "continuation": joined(result.continuation),
        "explained": focus.name,
        "method": result.method,
    }
    if result.contrast and focus.start <= len(result.prompt) + result.contrast.output < focus.end:
        context["instead_of"] = visible(result.contrast.other.label)
    earlier = slice(prompt + output)
    title = _("score of each earlier word for the output “{word}”").format(word=focus.name)
    series = [
        _of_spans("score", title, grouped.inputs[earlier], grouped.scores[earlier, output]),
        _of_spans(
            "probability", _("probability of each output word"), grouped.outputs, grouped.probabilities, True
        ),
    ]
    if len(grouped.outputs) > 1:
        title = _("average score of each prompt word over the whole continuation")
        series.append(
            _of_spans("average", title, grouped.inputs[:prompt], grouped.scores[:prompt].mean(axis=1))
        )
    about = (
        _("How much each earlier word spoke for an output word (positive) or against it (negative).")
        if result.signed
        else _("How sensitive an output word is to each earlier word. Scores have no direction.")
    )
    names = [[span.name for span in side] for side in (grouped.inputs, grouped.outputs)]
    return Facts("attribution", about, series, context, heatmap=(names[0], names[1], grouped.scores))


def _deletion(test: DeletionTest) -> Facts:
    drops: dict[str, tuple[str, float]] = {m: (_(METHOD_NAMES[m]), test.mean_drop(m)) for m in test.drops}
    drops["random"] = (_("Random order"), test.random_drop)
    about = _("The words that each method ranks highest are deleted. A larger drop means a better method.")
    series = _of_items("drop", _("average drop in the continuation's probability"), drops, percent=True)
    return Facts("deletion", about, [series], {"trusted": test.trusted or "none"})


def _influence(found: Influence) -> Facts:
    items = {str(at): (match.passage.name, match.similarity) for at, match in enumerate(found.matches)}
    context = {"prompt": found.prompt, "training_data": found.training_data or "no"}
    context |= {f"sentence of {match.passage.name}": match.sentence for match in reversed(found.matches)}
    about = _("The documents that are closest in meaning to the prompt. Similarity does not prove influence.")
    return Facts("influence", about, [_of_items("similarity", _("similarity to the prompt"), items)], context)


def _placement(placed: Placement, view: View) -> Facts:
    context = {"prompt": placed.prompt}

    def named(values: Mapping[str, float]) -> dict[str, tuple[str, float]]:
        return {id: (name_of(id), value) for id, value in values.items()}

    if view == "layers":
        norms, changes = (
            {
                str(at): (_("layer {number}").format(number=at), value)
                for at, value in enumerate(values, first)
            }
            for first, values in enumerate((placed.norms, placed.changes))
        )
        series = [
            _of_items("norm", _("size (norm) of the state after each layer"), norms, order="layers"),
            _of_items("change", _("change that each layer makes to the state"), changes, order="layers"),
        ]
        return Facts(
            view, _("The model's state at the prompt's last token, layer by layer."), series, context
        )
    if view == "map":
        distances = named({id: math.dist(point, placed.point) for id, point in placed.points.items()})
        series = [
            _of_items("distance", _("distance from the prompt on the map"), distances),
            _of_items(
                "kept", _("share of the variation shown"), {"map": (_("map"), placed.variance_kept)}, True
            ),
        ]
        about = _("A three-dimensional map of task categories, with the prompt among them.")
        return Facts(view, about, series, context, points=np.array([*placed.points.values(), placed.point]))
    types = view == "types"
    similarities = named(placed.type_similarities if types else placed.category_similarities)
    right = {"test": (_("test prompts"), placed.accuracy.type if types else placed.accuracy.category)}
    series = [
        _of_items("similarity", _("similarity to the prompt"), similarities),
        _of_items("accuracy", _("share of test prompts that are placed correctly"), right, percent=True),
    ]
    return Facts(
        view, _("How much the model's state for the prompt resembles that for known tasks."), series, context
    )


def _causal(test: CausalTest) -> Facts:
    accuracies = {
        "plain": (_("no vector"), test.zero_shot),
        "vector": (_("task vector"), test.with_vector),
        "random": (_("random vector"), test.random_mean),
        "examples": (_("ten examples"), test.few_shot),
    }
    heads = {
        f"{each.layer}.{each.head}": (
            _("head {layer}.{head}").format(layer=each.layer, head=each.head),
            each.effect,
        )
        for each in test.heads
    }
    series = [
        _of_items("accuracy", _("share of right answers"), accuracies, percent=True),
        _of_items("effect", _("effect of each chosen attention head"), heads),
    ]
    about = _(
        "A task's vector is added to prompts that give no examples, to see if the model then does the task."
    )
    return Facts("causal", about, series, {"task": _(TASK_NAMES.get(test.task, N_("Your own pairs")))})

"""Where a prompt lies among the tasks, and whether a task's vector makes the model do the task."""

from dataclasses import dataclass, field

from topolens.analysis.functions.prompt_set import Language, name_of
from topolens.analysis.functions.space import Accuracy, Metric

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Placement:
    prompt: str
    language: Language  # of the prompts that it was compared with
    metric: Metric
    type_similarities: dict[str, float]  # by id
    category_similarities: dict[str, float]
    points: dict[str, Point]  # the categories on three principal axes
    point: Point  # the prompt
    variance_kept: float
    norms: list[float]  # of the last token's state: its embedding, then after each layer
    changes: list[float]  # how far each layer, from 1, moves that state
    accuracy: Accuracy
    notices: list[str] = field(default_factory=list)

    @property
    def types(self) -> list[tuple[str, float]]:
        """Names and similarities, best first."""
        return _ranked(self.type_similarities)

    @property
    def categories(self) -> list[tuple[str, float]]:
        return _ranked(self.category_similarities)


def _ranked(similarities: dict[str, float]) -> list[tuple[str, float]]:
    return sorted(((name_of(id), value) for id, value in similarities.items()), key=lambda pair: -pair[1])


@dataclass(frozen=True)
class Head:
    layer: int  # from 1
    head: int  # from 0
    effect: float  # the probability of the right answer that it restores


@dataclass(frozen=True)
class Trial:
    word: str
    answer: str
    plain: str  # the model's next token, without and with the vector
    steered: str
    plain_right: bool
    steered_right: bool


@dataclass(frozen=True)
class CausalTest:
    """Accuracies on held-out words."""

    task: str
    heads: list[Head]
    layer: int  # after which the vector is added
    zero_shot: float
    with_vector: float
    with_random: list[float]  # random vectors of the same length
    few_shot: float  # with examples in the prompt: what the model can do at best
    trials: list[Trial]

    @property
    def random_mean(self) -> float:
        return sum(self.with_random) / len(self.with_random)

    @property
    def gain(self) -> float:
        return self.with_vector - self.zero_shot

    @property
    def random_gain(self) -> float:
        return self.random_mean - self.zero_shot

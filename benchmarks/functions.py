"""Leave-one-out accuracy of the function space by metric and layer, and the causal test of every task.

python -m benchmarks.functions [--model NAME] [--part space|causal]
"""

import argparse
from typing import get_args

from topolens.analysis.functions.causal import causal_test
from topolens.analysis.functions.layers import blocks
from topolens.analysis.functions.placing import last_states
from topolens.analysis.functions.prompt_set import Language, built_in
from topolens.analysis.functions.space import Metric, Space
from topolens.analysis.functions.tasks import TASK_NAMES
from topolens.analysis.model_names import DEFAULT_CAUSAL
from topolens.analysis.prompts.forward import subject


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=DEFAULT_CAUSAL)
    parser.add_argument("--part", choices=["space", "causal"])
    options = parser.parse_args()
    model = subject(options.model)
    layers = tuple(round(share * len(blocks(model.network))) for share in (1, 0.75, 0.5))
    for language in get_args(Language) if options.part != "causal" else ():
        states = last_states(model, built_in(language), layers)
        for at, layer in enumerate(layers):
            found = {m: Space(built_in(language), states[:, at], m).accuracy() for m in get_args(Metric)}
            cells = ", ".join(f"{m} {each.type:.1%} / {each.category:.1%}" for m, each in found.items())
            print(f"{language}, layer {layer}, type / category: {cells}", flush=True)
    for task in TASK_NAMES if options.part != "space" else ():
        test = causal_test(model, task)
        print(
            f"{task}: {len(test.trials)} words, layer {test.layer}: zero-shot {test.zero_shot:.0%}, "
            f"vector {test.with_vector:.0%}, random {test.random_mean:.0%} "
            f"(best {max(test.with_random):.0%}), ten examples {test.few_shot:.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()

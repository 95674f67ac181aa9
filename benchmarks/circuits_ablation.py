"""Zero the 20 features with the largest effect, beside matched random ones; and score the built-in labels.

python -m benchmarks.circuits_ablation [--model NAME] [--transcoder FILE] [--labels]
"""

import argparse

import numpy as np
from safetensors.torch import load_file

import topolens
from benchmarks.measuring import verdict
from topolens.analysis.circuits.labels import built_in_label
from topolens.analysis.circuits.surveying import survey
from topolens.analysis.circuits.transcoder import Transcoder
from topolens.analysis.prompts.forward import subject

PROMPTS = (
    "The Eiffel Tower is in the city of",
    "The capital of Japan is the city of",
    "The opposite of hot is",
    "Monday, Tuesday, Wednesday,",
    "One, two, three, four,",
    "When Mary and John went to the shop, John gave a drink to",
    "The keys to the old cabinet",
    "She poured herself a cup of",
    "The sun rises in the east and sets in the",
    "Shakespeare wrote Romeo and",
    "People in Brazil speak",
    "Water is made of hydrogen and",
    "He was born in the United States of",
    "The doctor said that she could not come because",
    "A dog barks and a cat",
    "Thank you very",
    "The war lasted from 1914 to",
    "Michael Jordan plays the sport of",
    "for i in range(10",
    "The children washed their hands before they",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai-community/gpt2")
    parser.add_argument("--transcoder", help="as benchmarks.circuits_transcoder saves it")
    parser.add_argument("--labels", action="store_true", help="score the labels instead")
    asked = parser.parse_args()
    transcoder = asked.transcoder and Transcoder.from_tensors(load_file(asked.transcoder))
    (score_labels if asked.labels else ablate)(asked.model, transcoder)


def ablate(model: str, transcoder: Transcoder | None) -> None:
    circuits = [topolens.trace(model, prompt, transcoder) for prompt in PROMPTS]
    tests = [topolens.intervene(circuit, circuit.strongest(20)) for circuit in circuits]
    own, chance = sum(abs(test.change) for test in tests), sum(test.chance() for test in tests)
    print(
        f"summed |Δp| {own:.2f} against {chance:.2f}: {own / chance:.1f}x", verdict("≥ 8x", own >= 8 * chance)
    )
    print(f"beats its controls on {sum(test.p_value() <= 0.05 for test in tests)} of {len(tests)} prompts")
    print(f"controls have {np.mean([test.matched_size for test in tests]):.2f} of the features' size")
    print(f"unexplained {1 - np.mean([circuit.scores.replacement for circuit in circuits]):.2f}")


def score_labels(model: str, transcoder: Transcoder | None) -> None:
    found = survey(subject(model), topolens.trace(model, PROMPTS[0], transcoder))
    checks = [built_in_label(found, unit).checks[0] for unit in list(found.profiles)[:100]]
    tested = [check for check in checks if check.passed is not None]
    score, shuffled = np.mean([(check.score, check.data["shuffled"]) for check in tested], axis=0)
    print(
        f"labels: {len(tested)} of {len(checks)} testable, {sum(bool(check.passed) for check in tested)} pass"
    )
    print(f"mean score {score:.2f}, shuffled {shuffled:.2f}")


if __name__ == "__main__":
    main()

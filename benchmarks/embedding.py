"""Embedding all words and layers of STREUSLE with BERT, beside a plain transformers loop."""

from collections.abc import Callable

import numpy as np

import topolens
from benchmarks.measuring import measure, print_head, print_row, verdict
from benchmarks.streusle import corpus
from topolens.analysis.model_names import DEFAULT_ENCODER

COMPARED = slice(None, None, 10)  # of the words; all of them would be 1.7 GB to send back
Work = Callable[[], np.ndarray]  # gives (layers, compared words, width)


def ours() -> Work:
    from topolens.analysis.loading import load_model

    words, embed = corpus(), topolens.embed
    load_model(DEFAULT_ENCODER)

    def work() -> np.ndarray:
        vectors = embed(words, DEFAULT_ENCODER)
        return np.stack([vectors[layer].vectors[COMPARED] for layer in vectors])

    return work


def loop() -> Work:
    """Batches of 32 sentences in file order."""
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    words = corpus()
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    network = transformers.AutoModel.from_pretrained(DEFAULT_ENCODER)

    @torch.inference_mode()
    def work() -> np.ndarray:
        vectors = np.empty((12, len(words.spans), 768), np.float32)
        for first in range(0, len(words.sentences), 32):
            batch = tokenizer(
                words.sentences[first : first + 32],
                padding=True,
                return_offsets_mapping=True,
                return_tensors="pt",
            )
            offsets = batch.pop("offset_mapping").numpy()
            states = torch.stack(network(**batch, output_hidden_states=True).hidden_states[1:]).numpy()
            for row in range(*np.searchsorted(words.spans[:, 0], [first, first + 32])):
                sentence, start, end = words.spans[row] - (first, 0, 0)
                pieces = (offsets[sentence, :, 1] > start) & (offsets[sentence, :, 0] < end)
                vectors[:, row] = states[:, sentence, pieces].mean(axis=1)
        return vectors[:, COMPARED]

    return work


def main() -> None:
    own, peer = measure(ours), measure(loop)
    ratio, difference = peer.seconds / own.seconds, np.abs(own.result - peer.result).max()
    print_head("Work", "Peer", "Topolens", "Ratio", "Target")
    work = f"Embedding {len(corpus().tokens):,} words, 12 layers (largest difference {difference:.0e})"
    print_row(
        work, peer, own, f"{ratio:.1f}x", verdict("≥ 2.5x, equal to 1e-3", ratio >= 2.5 and difference < 1e-3)
    )


if __name__ == "__main__":
    main()

"""The task's account of itself, for the page's Setup."""

import functools
import math

from imsyn.agreement.grammar import DATASET_SIZE, PAIRS, Grammar
from imsyn.agreement.settings import BLOCK, Settings

INSTRUMENT = f"minimal pairs, {PAIRS:,} a condition, whole-sentence log probability"
EVALUATION = (
    f"Percent of {PAIRS:,} minimal pairs in which the grammatical sentence is likelier. Seen pairs follow "
    "each point's own training distribution. Unseen pairs use held-out pairings, uniformly, whatever α is. "
    "In mismatch pairs the other nouns disagree with the subject."
)


@functools.cache
def setup_lines(settings: Settings) -> dict[str, str]:
    sizes = [len(part) for part in Grammar(settings).dataset(seed=0).values()]
    # A language too small to fill a dataset gives each seed a slightly different number of sentences.
    about = "" if sum(sizes) == DATASET_SIZE else "about "
    epoch = math.ceil(sizes[0] / settings.batch)
    pairing = "the subject at offset k from the verb has weight (k+1)^−α"
    return {
        "model": (
            f"GPT with tied embeddings · {settings.layers} layers × {settings.heads} heads"
            f" × {settings.width} wide · {settings.parameters:,} parameters"
            f" · block {BLOCK} · dropout {settings.dropout:g}"
        ),
        "training": (
            f"AdamW (β 0.9/0.95, weight decay 0.1) · constant rate {settings.lr:g} · gradients clipped at 1"
            f" · batch {settings.batch} · {settings.steps:,} steps · fresh weights and data for each seed"
        ),
        "language": (
            f"{settings.vocab} nouns and {settings.vocab} verbs ({settings.tokens} tokens)"
            f" · holdout {settings.holdout} unseen nouns for each verb"
        ),
        "pairing": pairing if settings.pairing == "zipfian" else "each verb has a single subject",
        "data regime": (
            f"one dataset of {about}{sum(sizes):,} distinct sentences, {sizes[0]:,} to train on"
            f" · {epoch:,} steps an epoch · {settings.steps / epoch:.1f} epochs"
        ),
    }

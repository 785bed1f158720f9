"""BPE vocabulary size at a fixed budget of parameters: a larger vocabulary leaves a narrower model."""

import math
from pathlib import Path

import torch
from bpe import encode, learn_merges
from small_gpt import HEADS, LAYERS, SmallGPT, fit, mean_loss, parameter_count

from imsyn import Trial


def width_for(params: dict) -> int:
    def miss(width: int) -> int:
        return abs(parameter_count(params["vocab"], width, params["context"]) - params["budget"])

    return min(range(HEADS, 1024, HEADS), key=miss)


def check_params(params: dict) -> None:
    if params["vocab"] < 256:
        raise ValueError("vocab must leave room for the 256 single bytes")


def describe_params(params: dict) -> dict:
    width = width_for(params)
    count = parameter_count(params["vocab"], width, params["context"])
    return {
        "setup": {
            "model": f"GPT with tied embeddings · {LAYERS} layers × {width} wide · {count:,} parameters",
            "training": f"AdamW · {params['steps']:,} steps of {params['batch'] * params['context']} tokens",
            "data": "WikiText-2: the tokenizer and the model learn from its validation text (1.1 MB)",
        },
        "evaluation": "Scored on all of WikiText-2's test text. Compression is its bytes for each token.",
        "instrument": "cross-entropy over consecutive windows of the test text",
    }


def train(trial: Trial) -> dict[str, float]:
    params = trial.params
    training, test = (Path(params[name]).read_text(encoding="utf-8") for name in ("training", "test"))
    merges = learn_merges(training, params["vocab"])
    training_ids, test_ids = (torch.tensor(encode(text, merges)) for text in (training, test))

    model = SmallGPT(params["vocab"], width_for(params), params["context"])
    bytes_per_token = len(training.encode()) / len(training_ids)
    for step, loss in fit(model, training_ids, params["steps"], params["batch"], params["lr"]):
        trial.log(step=step, train_bits_per_byte=loss / math.log(2) / bytes_per_token)

    loss, compression = mean_loss(model, test_ids), len(test.encode()) / len(test_ids)
    return {
        "bits_per_byte": loss / math.log(2) / compression,
        "perplexity": math.exp(loss),
        "compression": compression,
        "embedding_share": 100 * model.tokens.weight.numel() / sum(w.numel() for w in model.parameters()),
        "epochs": params["steps"] * params["batch"] * params["context"] / len(training_ids),
    }

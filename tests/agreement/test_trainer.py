"""The fast trainer against the plain one in benchmarks/, which shares no code with it."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest
import torch

from imsyn.agreement.evaluation import log_probabilities
from imsyn.agreement.grammar import BOS, EOS, PAD, Grammar
from imsyn.agreement.hardware import choose_device
from imsyn.agreement.settings import Settings
from imsyn.agreement.training import Trainer, _dropout, batches
from imsyn.core.problems import Failure

_spec = importlib.util.spec_from_file_location(
    "plain", Path(__file__).parents[2] / "benchmarks/plain_trainer.py"
)
plain = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(plain)

SETTINGS = Settings(alpha=1.2, dropout=0)


def in_plain_layout(models, part=lambda weight: weight):
    """The first model's weights, or their gradients, under the plain model's names."""
    found = {}
    for name, weight in models.named_parameters():
        value = part(weight)[0].detach().clone()
        is_linear = name.endswith("weight")
        name = name.replace("layers", "blocks").replace("gain", "weight")
        found[name if "." in name else f"{name}.weight"] = value.T if is_linear else value.squeeze(0)
    return found


def plain_twin(trainer):
    model = plain.Model(SETTINGS.tokens, dropout=0)
    model.load_state_dict(in_plain_layout(trainer.models))
    return model


def plain_loss(model, sentences):
    words = [[token for token in row if token not in (PAD, BOS, EOS)] for row in sentences.tolist()]
    losses, real = plain.token_losses(model, words)
    return losses.sum() / real.sum()


def test_the_model_has_the_papers_size():
    models = Trainer(SETTINGS, [42], "cpu").models
    assert sum(weight.numel() for weight in models.parameters()) == SETTINGS.parameters == 1_635_584


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.04)])
def test_loss_and_clipped_gradients_match_the_plain_computation(precision, tolerance):
    trainer = Trainer(SETTINGS, [42], "cpu", precision)
    twin, batch = plain_twin(trainer), next(batches([Grammar(SETTINGS)], [42], "cpu"))
    expected = plain_loss(twin, batch[0])
    expected.backward()
    assert torch.nn.utils.clip_grad_norm_(twin.parameters(), 1.0) > 1

    assert trainer.losses(batch).item() == pytest.approx(expected.item(), rel=tolerance / 10)
    trainer.step(batch)
    ours = in_plain_layout(trainer.models, lambda weight: weight.grad)
    for name, weight in twin.named_parameters():
        assert (ours[name] - weight.grad).norm() < tolerance * weight.grad.norm(), name


def test_optimiser_steps_match_the_plain_computation():
    trainer, data = Trainer(SETTINGS, [42], "cpu"), batches([Grammar(SETTINGS)], [42], "cpu")
    twin, start = plain_twin(trainer), in_plain_layout(trainer.models)
    groups = [
        {"params": [weight for weight in twin.parameters() if weight.dim() == rank], "weight_decay": decay}
        for rank, decay in ((2, 0.1), (1, 0.0))
    ]
    optimiser = torch.optim.AdamW(groups, lr=6e-4, betas=(0.9, 0.95))
    for _ in range(3):
        batch = next(data)
        trainer.step(batch)
        optimiser.zero_grad()
        plain_loss(twin, batch[0]).backward()
        torch.nn.utils.clip_grad_norm_(twin.parameters(), 1.0)
        optimiser.step()
    ours = in_plain_layout(trainer.models)
    for name, weight in twin.named_parameters():
        # The keys' bias has no effect, so its gradient is rounding error, which Adam magnifies.
        tolerance = 0.05 if name.endswith("qkv.bias") else 0.002
        assert (ours[name] - weight).norm() < tolerance * (weight - start[name]).norm(), name
    # Places that no sentence reaches are moved by weight decay alone.
    assert torch.allclose(
        ours["places.weight"][20:], start["places.weight"][20:] * (1 - 6e-5) ** 3, rtol=1e-6
    )


def test_low_precision_arithmetic_follows_the_updated_weights():
    trainer = Trainer(Settings(width=32), [42], "cpu", "bfloat16")
    trainer.step(next(batches([Grammar(SETTINGS)], [42], "cpu")))
    for kept, working in zip(trainer.models.parameters(), trainer.working.parameters(), strict=True):
        assert kept.dtype == torch.float32
        assert torch.equal(kept.bfloat16(), working)


def test_models_trained_together_match_models_trained_singly():
    settings = [Settings(width=32, dropout=0, alpha=alpha) for alpha in (0.0, 1.2, 3.0)]
    grammars, seeds = [Grammar(each) for each in settings], [1, 2, 2]

    def trained(which):
        own_seeds = [seeds[i] for i in which]
        trainer = Trainer(settings[0].shape, own_seeds, "cpu")
        data = batches([grammars[i] for i in which], own_seeds, "cpu")
        for _ in range(20):
            trainer.step(next(data))
        return trainer.losses(next(data))

    assert torch.allclose(trained([0, 1, 2]), torch.cat([trained([i]) for i in range(3)]), rtol=1e-4)


def test_scoring_with_shared_prefixes_matches_the_plain_computation():
    trainer = Trainer(SETTINGS, [42], "cpu")
    pairs = Grammar(SETTINGS).pairs("unseen_mismatch", 42, count=40)
    sentences = torch.from_numpy(pairs[np.lexsort(pairs[:, 0].T[::-1])]).flatten(0, 1)
    losses, _ = plain.token_losses(plain_twin(trainer), sentences[:, 1:-1].tolist())
    assert torch.allclose(log_probabilities(trainer.models, sentences[None])[0], -losses.sum(1), atol=1e-3)


def test_dropout_drops_a_tenth_and_keeps_the_mean():
    drop = _dropout(0.1, 42, "cpu")
    first, second = drop(torch.ones(1000, 1000)), drop(torch.ones(1000, 1000))
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.002)
    assert first.mean() == pytest.approx(1, abs=0.002)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.001)


def test_a_gpu_is_chosen_only_where_torch_can_use_it(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)  # as under a driver that is too old
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_device(None)[0] == "cpu"
    assert choose_device("mps") == ("mps", "float32")
    with pytest.raises(Failure, match="Choose from cpu, mps"):
        choose_device("cuda")

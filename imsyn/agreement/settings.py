"""The task's parameters, with the paper's values as defaults."""

from collections.abc import Iterator
from typing import Annotated, Literal, get_type_hints

import msgspec
from msgspec import Meta, Struct

from imsyn.agreement.words import NOUNS
from imsyn.core.problems import suggest
from imsyn.record.manifest import Params

BLOCK = 50  # positions that the model has embeddings for
Positive = Annotated[int, Meta(ge=1)]


class Settings(Struct, frozen=True):
    alpha: Annotated[float, Meta(ge=0)] = 1.0
    pairing: Literal["zipfian", "oneshot"] = "zipfian"
    vocab: Annotated[int, Meta(ge=2, le=len(NOUNS))] = 40
    holdout: Positive = 10
    layers: Positive = 2
    heads: Positive = 4
    width: Positive = 256
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    steps: Annotated[int, Meta(ge=0)] = 1200
    batch: Positive = 32
    lr: Annotated[float, Meta(gt=0)] = 6e-4
    eval_every: Annotated[int, Meta(ge=0)] = 0  # 0: only at the end

    @property
    def tokens(self) -> int:
        return 4 * self.vocab + 7

    @property
    def parameters(self) -> int:
        layer = 12 * self.width**2 + 13 * self.width
        return (self.tokens + BLOCK + 2) * self.width + self.layers * layer

    @property
    def shape(self) -> "Settings":
        """Without what only the data depends on. Models of one shape can be trained as one."""
        return msgspec.structs.replace(self, alpha=0, pairing="zipfian", holdout=1)


_TYPES = get_type_hints(Settings, include_extras=True)


def read_settings(params: Params) -> Settings:
    return msgspec.convert(params, Settings, strict=False)


def complaints(params: Params) -> Iterator[str]:
    valid = {}
    for name, value in params.items():
        if name not in _TYPES:
            yield f"the agreement task has no parameter `{name}`. {suggest(name, _TYPES)}"
            continue
        try:
            valid[name] = msgspec.convert(value, _TYPES[name], strict=False)
        except msgspec.ValidationError as cause:
            wanted = "Choose zipfian or oneshot" if name == "pairing" else cause
            yield f"`{name}` can't be {value}. {wanted}."
    settings = Settings(**valid)
    if settings.holdout >= settings.vocab:
        yield f"`holdout` ({settings.holdout}) must be below `vocab` ({settings.vocab}), or nothing is seen"
    if settings.width % settings.heads:
        yield f"`width` ({settings.width}) must be a multiple of `heads` ({settings.heads})"

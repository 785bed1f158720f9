"""What names usually mean in this field. Tables and logs rarely say which of their values are settings."""

import re
from collections.abc import Iterable
from functools import cache

# What may count a trial's steps, the likeliest first.
COUNTERS = (
    *("step", "_step", "global_step", "trainer/global_step", "train/global_step"),
    *("training_iteration", "iteration", "iter", "epoch"),
)

_EXPORT_PREFIX = re.compile(r"^(metrics|params|tags|config|summary)[./]", re.IGNORECASE)
# These are matched against a name's words, in lower case with a space between them.
_SETTING = re.compile(
    r"(.* )?(lr|learning rate|wd|(weight|lr) decay|bs|batch size|momentum|dropout|warmup( steps| ratio)?"
    r"|width|depth|layers?|heads?|(hidden|embed|embedding)( size| dim)?|dim|embd|(seq|sequence) len(gth)?"
    r"|alpha|beta ?\d?|gamma|lambda|eps|epsilon|temperature|smoothing|epochs|max steps|max iters|shots?"
    r"|fewshot|opt|optim|optimi[sz]er|scheduler|schedule|activation|model|arch|architecture|backbone"
    r"|method|variant|algo|algorithm|dataset|benchmark|task|env)( name| type)?"
)
_MEASURE = re.compile(
    r"(.* )?(\w*loss|\w*acc|accuracy|score|reward|return|errors?|err|f1|auc|auroc|precision|recall|ppl"
    r"|perplexity|bleu|rouge\w*|r?mse|mae|r2|m?iou|dice|map\d*|wer|bpb|bpc|nll|kl|entropy|norm|top ?\d"
    r"|correct|success|match|\w*time|seconds?|secs?|latency|throughput|memory|mem|flops?|flos|mfu"
    r"|epoch|step|iter|iteration|val|valid|test|eval|best|final)( .*)?"
)
_SETS_A_MEASURE = re.compile(
    r".* (weight|coeff?|scale|size|factor|every|interval|freq|split"
    r"|alpha|beta|gamma|lambda|temperature|margin|threshold|clip|type|fn)|(max|clip) .*norm"
)
_PRIVATE = re.compile(
    r"(.* )?(user ?(name)?|host ?(name)?|hosts|ip|node ?(name|list)?|port|addr(ess)?|wandb entity"
    r"|e ?mail|logname|(created|run|ran|submitted|trained|launched) ?by)"
    r"|owner|author|entity|account|login|machine|server|computer|masteraddr"
)
# About the machine, the person, the moment or where output went. None is a result, and some is private.
_BOOKKEEPING = re.compile(
    r"(.* )?((run|job|exp|experiment|trial|sweep|wandb|slurm) (id|uuid|name|tag)"
    r"|pid|jobid|stepid|devices?|gpu( id| ids| type)?|(local|global) rank|v num|notes|comments?"
    r"|(out|output|logs?|logging|save|ckpt|checkpoint|cache|work|run|results?|exp|tb) ?(dir|path|file|folder)"
    r"|artifact uri|resume( from( checkpoint)?)?|(start|end|wall) ?time|date|timestamp|created|updated)"
    r"|id|name|out|output|log|url|tags?|description|duration|runtime|source (type|name)|sweep|state|status"
    r"|(wandb|hydra|logger|mlflow|slurm)( .*)?|remarks?|unnamed \d+|"
)
HELD_OUT = "validation|valid|val|eval|test|dev"
_SEED = re.compile(r"(.* )?(seed|random state|fold)")
_BENCHMARK = re.compile(r"benchmark|dataset|task")


def short_name(name: str) -> str:
    """Without the prefix that MLflow and W&B put before it."""
    return _EXPORT_PREFIX.sub("", name.strip())


def find_name(names: Iterable[str], wanted: str) -> str | None:
    """By its exact spelling, else whatever its prefix, case and spacing."""
    names = list(names)
    return wanted if wanted in names else next((n for n in names if _loosely(n) == _loosely(wanted)), None)


def is_setting(name: str) -> bool:
    words = _words(name)
    return bool(_SETTING.fullmatch(words) and not is_measure(name)) or is_seed(name)


def is_measure(name: str) -> bool:
    return bool(_MEASURE.fullmatch(_words(name)) and not _SETS_A_MEASURE.fullmatch(_words(name)))


def is_bookkeeping(name: str) -> bool:
    internal = name.startswith("_") and not name.endswith("_")  # Hydra's `_target_` names a class
    is_tag = name.lower().startswith(("tags.", "tags/"))
    return internal or is_tag or is_private(name) or bool(_BOOKKEEPING.fullmatch(_words(name)))


def is_private(name: str) -> bool:
    """Whether its value is a person or a machine."""
    return bool(_PRIVATE.fullmatch(_words(name)))


def is_seed(name: str) -> bool:
    """A fold is one too: it is what two arms' repeats have in common."""
    return bool(_SEED.fullmatch(_words(name)))


def split_named(word: object) -> str | None:
    """The part of the data that it stands for, if any."""
    text = word.lower() if isinstance(word, str) else ""
    return "training" if text in ("train", "training") else text if re.fullmatch(HELD_OUT, text) else None


def is_benchmark(name: str) -> bool:
    return bool(_BENCHMARK.fullmatch(_words(name)))


def is_learning_rate(name: str) -> bool:
    return bool(re.fullmatch(r"(.* )?(lr|learning rate)", _words(name)))


@cache
def _loosely(name: str) -> str:
    return re.sub(r"[\s_-]+", "", short_name(name).casefold())


@cache
def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", short_name(name).casefold()))

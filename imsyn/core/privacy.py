"""Keeping credentials and the details of a machine out of what gets committed."""

import getpass
import os
import re
import socket
from pathlib import Path

MASK = "***"
SNAPSHOTS = "imsyn/snapshot-"  # how their folders begin, within git's own

_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|apikey|authorization)$"
    r"|(^|[-_.])(secret|pwd|credentials?|auth|(db|smtp|mail|admin|redis)[-_]?pass"
    r"|(api|access|secret|private|auth|wandb|license)[-_]?key"
    r"|(api|access|auth|bearer|refresh|hf|hub|huggingface|github|gh|gitlab|slack)[-_]?token)$",
    re.IGNORECASE,
)
# Values that only stand for a credential, or say that there is none.
_PLACEHOLDER = re.compile(
    r"|true|false|yes|no|on|off|none|null|empty|dummy|auto|\*+|\$\{?\w+\}?|\$?\{.*\}|<.*>|\[.*\]"
    r"|(?-i:[A-Z]+(_[A-Z]+)+)|[~.]/.*|[\w./-]+\.(json|ya?ml|pem|txt)",
    re.IGNORECASE,
)
# In this field a "token" or a "key" is more often a word or a column, so its value must look random too.
_TOKEN_NAME = re.compile(r"token$", re.IGNORECASE)
_KEY_NAME = re.compile(r"(^|[-_.])key$", re.IGNORECASE)
_ORDINARY_NAME = re.compile(
    r"(^|[-_.])(pad|[be]os|unk|sep|cls|mask|stop|start|end|special|per|cache|run|data|dataset|model|rng|s3)"
    r"[-_](token|key)$",
    re.IGNORECASE,
)
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]+")
_KNOWN_CREDENTIAL = re.compile(
    r"\b(hf_[A-Za-z0-9]{20,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|xox[abp]-[\w-]{20,}"
    r"|sk-(?=[\w-]{0,200}[A-Za-z0-9]{16})[\w-]{20,}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})"
    r"|(?<=://)([^/\s@:]*:[^/\s@]+|[A-Za-z0-9]{20,})(?=@)"
    r"|(?<=[?&])(?i:[\w-]*(token|signature|sig|secret|key|credential))=[^&\s\"']{8,}"
    r"|(?<=Bearer )[\w.~+/=-]{16,}"
    rf"|{_PRIVATE_KEY.pattern}"
)
_NAME_ENDING = r"(?:pass\w{0,6}|pwd|secret|credentials?|auth\w{0,9}|key|token|sig(?:nature)?)"
# The other patterns are slow on megabytes of text, so they get only lines that match this in lower case.
_SIGN_OF_A_SECRET = re.compile(
    rf"{_NAME_ENDING}[\"']?[ \t]*[=:]"
    r"|--\w|hf_|gh[pousr]_|_pat_|glpat-|xox|sk-|akia|aiza|://|bearer "
)
# `NAME=value`, `"name": "value"` or `--name value`, wherever it stands in a text.
_SETTING = re.compile(
    r"(?<![\w-])(?!(?<=[a-z] )(?:secret|credentials?|auth\w*):)"  # a sentence, as in "he kept it secret: …"
    rf"(?P<name>(?P<option>--)?[\w-]{{0,60}}?{_NAME_ENDING})"
    r"(?P<between>[\"']?[ \t]*[=:][ \t]*|(?(option) +|(?!)))"
    r"(?:(?P<quote>[\"'])(?P<quoted>[^\n]{0,500}?)(?P=quote)|(?:Basic )?(?P<bare>[^\s\"']*[^\s\"',;)]))",
    re.IGNORECASE,
)
_PATH_START = r"(?<![\w./-])"
_ABSOLUTE_PATH = re.compile(r"(?<![\w.:/~>)\]*-])/(?:[\w.@+-]+/)+(?=[\w.@+-])")
# Account names that are also ordinary words say nothing about anyone.
_GENERIC_NAMES = {"root", "user", "admin", "runner", "ubuntu", "localhost"}


def is_secret(name: str, value: str) -> bool:
    """Whether an option, variable or parameter with this name and value looks like a credential."""
    if _KNOWN_CREDENTIAL.search(value):
        return True
    if _PLACEHOLDER.fullmatch(value) or name in ("PWD", "OLDPWD"):
        return False
    if _SECRET_NAME.search(name):
        return True
    if _ORDINARY_NAME.search(name):
        return False
    if _TOKEN_NAME.search(name):
        return _looks_random(value, length=8)
    return bool(_KEY_NAME.search(name)) and _looks_random(value, length=16)


def _looks_random(value: str, length: int) -> bool:
    """Whether it has an unbroken stretch of that length that mixes letters and digits."""
    stretches = re.findall(rf"[A-Za-z0-9]{{{length},}}", value)
    return bool(_UUID.search(value)) or any(not each.isalpha() and not each.isdigit() for each in stretches)


def mask_arguments(arguments: list[str]) -> list[str]:
    """A command's arguments, with the values of secret-looking options hidden."""
    masked = []
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        name, equals, value = argument.partition("=")
        follows_option = previous.startswith("-") and "=" not in previous and not argument.startswith("--")
        if follows_option and is_secret(previous, mask_credentials(argument)):
            masked.append(MASK)
        elif equals and "/" not in name and is_secret(name, mask_credentials(value)):
            masked.append(f"{name}={MASK}")
        else:
            masked.append(mask_credentials(argument))
    return masked


def mask_credentials(text: str) -> str:
    return _KNOWN_CREDENTIAL.sub(MASK, text)


def portable(text: str, root: Path) -> str:
    """Text with paths in the notebook made relative, and the home folder written `~`."""
    if SNAPSHOTS in text:  # a path in a snapshot ends with the whole path that it stands for
        around = "|".join(re.escape(str(folder)) for folder in (root, *root.parents))
        text = re.sub(rf"{_PATH_START}(?:{around})[^\s:,]*?/{SNAPSHOTS}\w+/tree(?=/)", "", text)
    for folder, inside, itself in ((root, "", "."), (Path.home(), "~/", "~/")):
        if folder != folder.parent and str(folder) in text:
            start = rf"{_PATH_START}{re.escape(str(folder))}"
            text = re.sub(rf"{start}/(?=[\w.])", inside, text)
            text = re.sub(rf"{start}(?=/)", itself.rstrip("/"), text)
            text = re.sub(rf"{start}(?![\w.-])", itself, text)
    return text


def with_home(text: str) -> str:
    """Undoes what `portable` did to the home folder."""
    return re.sub(rf"{_PATH_START}~(?=/)", lambda _: str(Path.home()), text)


def without_secrets(text: str, root: Path) -> str:
    """A program's output, without credentials or home paths."""
    for name, value in os.environ.items():
        if len(value) >= 8 and is_secret(name, value):
            text = text.replace(value, MASK)
    lines = _PRIVATE_KEY.sub(MASK, portable(text, root)).split("\n")
    return "\n".join(_masked_line(line) if _SIGN_OF_A_SECRET.search(line.lower()) else line for line in lines)


def _masked_line(line: str) -> str:
    return _SETTING.sub(_masked_setting, mask_credentials(line))


def _masked_setting(match: re.Match[str]) -> str:
    if not is_secret(match["name"], match["quoted"] or match["bare"] or ""):
        return match[0]
    quote = match["quote"] or ""
    return f"{match['name']}{match['between']}{quote}{MASK}{quote}"


def scrub(message: str, root: Path) -> str:
    """An error message with nothing left that names this machine or its user."""
    message = _ABSOLUTE_PATH.sub("…/", without_secrets(message, root))
    host = socket.gethostname()
    for name, stand_in in ((host, "<host>"), (host.split(".")[0], "<host>"), (getpass.getuser(), "<user>")):
        if len(name) > 2 and name not in _GENERIC_NAMES:
            message = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", stand_in, message)
    return message

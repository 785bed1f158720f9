"""Keeping credentials and the details of a machine out of what gets committed."""

import getpass
import os
import re
import socket
from pathlib import Path

MASK = "***"

_SECRET_NAME = re.compile(
    r"(^|[-_.])(secret|password|passwd|pwd|credentials?|auth|authorization|apikey"
    r"|(api|access|secret|private|auth|wandb|license)[-_]?key)$",
    re.IGNORECASE,
)
# In this field a "token" or a "key" is as often a word or a column, so the value must look random too.
_AMBIGUOUS_NAME = re.compile(r"(token|(^|[-_.])key)$", re.IGNORECASE)
_VOCABULARY_NAME = re.compile(r"(^|[-_.])(pad|[be]os|unk|sep|cls|mask|stop|special|per)[-_]", re.IGNORECASE)
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.+=-]{16,}")
_KNOWN_CREDENTIAL = re.compile(
    r"\b(hf_[A-Za-z0-9]{20,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|sk-[\w-]{20,}"
    r"|AKIA[A-Z0-9]{16})"
    r"|(?<=://)[^/\s@]+(?=@)"
    r"|(?<=[?&])(?i:[\w-]*(token|signature|sig|secret|key|credential))=[^&\s\"']+"
)
_ABSOLUTE_PATH = re.compile(r"(?<![\w.:/~>)\]*-])/(?:[\w.@+-]+/)+(?=[\w.@+-])")
# Account names that are also ordinary words say nothing about anyone.
_GENERIC_NAMES = {"root", "user", "admin", "runner", "ubuntu", "localhost"}


def is_secret(name: str, value: str) -> bool:
    """Whether an option, variable or parameter with this name and value looks like a credential."""
    if _KNOWN_CREDENTIAL.search(value):
        return True
    if value.lower() in ("", "true", "false", "none") or name in ("PWD", "OLDPWD"):
        return False
    if _SECRET_NAME.search(name):
        return True
    if not _AMBIGUOUS_NAME.search(name) or _VOCABULARY_NAME.search(name):
        return False
    return bool(_RANDOM_LOOKING.fullmatch(value)) or (name.lower().endswith("token") and len(value) > 5)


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
    for folder, inside, itself in ((root, "", "."), (Path.home(), "~/", "~")):
        if folder != folder.parent:
            start = rf"(?<![\w./-]){re.escape(str(folder))}"
            text = re.sub(rf"{start}/(?=[\w.])", inside, text)
            text = re.sub(rf"{start}(?![\w.-])", itself, text)
    return text


def without_secrets(text: str, root: Path) -> str:
    """A program's output, without this environment's credentials or home paths."""
    for name, value in os.environ.items():
        if len(value) >= 8 and is_secret(name, value):
            text = text.replace(value, MASK)
    return mask_credentials(portable(text, root))


def scrub(message: str, root: Path) -> str:
    """An error message with nothing left that names this machine or its user."""
    message = _ABSOLUTE_PATH.sub("…/", without_secrets(message, root))
    host = socket.gethostname()
    for name, stand_in in ((host, "<host>"), (host.split(".")[0], "<host>"), (getpass.getuser(), "<user>")):
        if len(name) > 2 and name not in _GENERIC_NAMES:
            message = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", stand_in, message)
    return message

"""Calling git, and naming a remote without giving anything away."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from imsyn.core.privacy import mask_credentials
from imsyn.core.problems import Failure, error

_SCP_STYLE = re.compile(r"([^/@]+@[^/:]+):(.+)")
_PUBLIC_HOST = re.compile(r"([a-z0-9-]+\.)+(?!(local|localdomain|localhost|internal|lan|home|corp)$)[a-z]+")


def git(folder: Path, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments],
            cwd=folder,
            input=os.fsencode(stdin),
            capture_output=True,
            env={**os.environ, "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
        )
    except FileNotFoundError:
        raise Failure(error("git is not installed")) from None
    if done.returncode:
        reason = mask_credentials(os.fsdecode(done.stderr).strip())
        raise Failure(error(f"git {arguments[0]} failed: {reason}"))
    return os.fsdecode(done.stdout).removesuffix("\n")


def ask_git(folder: Path, *arguments: str) -> str | None:
    """Git's answer, or None where it has none: no repository, no commit, no such remote."""
    try:
        return git(folder, *arguments)
    except Failure:
        return None


def public_address(remote: str) -> str | None:
    """A remote's https address without credentials, or None if it is not a public one."""
    if "://" not in remote and (scp := _SCP_STYLE.fullmatch(remote)):
        remote = f"ssh://{scp[1]}/{scp[2]}"
    try:
        url = urlsplit(remote)
        port = f":{url.port}" if url.port and url.scheme == "https" else ""
    except ValueError:
        return None
    # Over ssh, any user but `git` means someone's account on a machine and not a forge.
    on_forge = url.scheme in ("ssh", "git+ssh") and url.username == "git" and not url.path.startswith("//")
    if not (on_forge or url.scheme in ("http", "https", "git")):
        return None
    if not _PUBLIC_HOST.fullmatch(url.hostname or ""):
        return None
    host = (url.hostname or "").removeprefix("ssh.")
    return f"https://{host}{port}{url.path.rstrip('/').removesuffix('.git')}"


def remote_address(folder: Path) -> str | None:
    """The public address of `origin`, or else of the first remote."""
    remotes = (ask_git(folder, "remote") or "").split()
    if not remotes:
        return None
    name = "origin" if "origin" in remotes else remotes[0]
    return public_address(ask_git(folder, "config", f"remote.{name}.url") or "")

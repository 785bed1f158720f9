"""Calling git, and naming a remote without giving anything away."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from imsyn.core.privacy import mask_credentials
from imsyn.core.problems import Failure, error

_SCP_STYLE = re.compile(r"((?:[^/@]+@)?[^/:]+):(.+)")
_PUBLIC_HOST = re.compile(r"([a-z0-9-]+\.)+(?!(local|localdomain|localhost|internal|lan|home|corp)$)[a-z]+")
# With the names under which they take ssh, and as people alias them for a second account.
_FORGE = re.compile(
    r"(?:(?:alt)?ssh\.)?(github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)(?:[-_][\w-]+)?"
)
_AZURE_HOSTS = ("ssh.dev.azure.com", "vs-ssh.visualstudio.com")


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
        reason = mask_credentials(os.fsdecode(done.stdout[-2000:] + done.stderr).strip())  # hooks use both
        raise Failure(error(f"git {arguments[0]} failed: {reason}"))
    return os.fsdecode(done.stdout).removesuffix("\n")


def ask_git(folder: Path, *arguments: str, stdin: str = "") -> str | None:
    """Git's answer, or None where it has none: no repository, no commit, no such remote."""
    try:
        return git(folder, *arguments, stdin=stdin)
    except Failure:
        return None


def public_address(remote: str) -> str | None:
    """A remote's https address without credentials, or None if it is not a public one."""
    try:
        url = _as_url(remote)
        port = f":{url.port}" if url.port and url.scheme == "https" else ""
    except ValueError:
        return None
    host, path = url.hostname or "", url.path.rstrip("/").removesuffix(".git")
    if url.scheme in ("ssh", "git+ssh"):
        if host in _AZURE_HOSTS:
            parts = re.fullmatch(r"/v3/([^/]+/[^/]+)/([^/]+)", path)
            return f"https://dev.azure.com/{parts[1]}/_git/{parts[2]}" if parts else None
        if forge := _FORGE.fullmatch(host):
            return f"https://{forge[1]}/{path.lstrip('/')}"
        # Elsewhere, any user but `git` means someone's account on a machine.
        if url.username != "git" or path.startswith("//"):
            return None
        host = host.removeprefix("ssh.")
    elif url.scheme not in ("http", "https", "git"):
        return None
    return f"https://{host}{port}{path}" if _PUBLIC_HOST.fullmatch(host) else None


def remote_address(folder: Path, name: str | None = None) -> str | None:
    """The public address of a remote: by default `origin`, or else the first."""
    remotes = (ask_git(folder, "remote") or "").split()
    if not remotes:
        return None
    name = name or ("origin" if "origin" in remotes else remotes[0])
    written = ask_git(folder, "config", f"remote.{name}.url") or ""
    rewritten = ask_git(folder, "remote", "get-url", name) or ""  # by `insteadOf`
    addresses = [address for url in (rewritten, written) if (address := public_address(_unaliased(url)))]
    # A rewriting may spell out a shorthand, or send a forge's address to a mirror.
    on_forges = [address for address in addresses if _FORGE.fullmatch(urlsplit(address).netloc)]
    return next(iter(on_forges + addresses), None)


def _as_url(remote: str) -> SplitResult:
    scp = None if "://" in remote else _SCP_STYLE.fullmatch(remote)
    return urlsplit(f"ssh://{scp[1]}/{scp[2]}" if scp else remote)


def _unaliased(remote: str) -> str:
    """With the host and user that ssh's settings give an alias. `ssh -G` only prints those settings."""
    try:
        url = _as_url(remote)
        if url.scheme != "ssh" or _FORGE.fullmatch(url.hostname or ""):
            return remote
        printed = subprocess.run(["ssh", "-G", "--", f"ssh://{url.netloc}"], capture_output=True, text=True)
        settings = dict(re.findall(r"(?m)^(user|hostname) (\S+)$", printed.stdout))
        return f"ssh://{settings['user']}@{settings['hostname']}{url.path}"
    except (OSError, ValueError, KeyError):
        return remote

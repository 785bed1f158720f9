"""Where this copy of imsyn came from. It isn't on PyPI, so others must be sent to the same place."""

import json
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from imsyn.core.git import ask_git, public_address, remote_address


def pip_requirement(distribution: str = "imsyn") -> str | None:
    """What anyone could give pip to install this copy, or None if it has no public source."""
    origin = json.loads(metadata.distribution(distribution).read_text("direct_url.json") or "{}")
    url = origin.get("url", "")
    address, commit = public_address(url), origin.get("vcs_info", {}).get("commit_id")
    if "archive_info" in origin:
        return address
    if url.startswith("file:") and (clone := Path(unquote(urlsplit(url).path))).joinpath(".git").exists():
        address, commit = remote_address(clone), commit or ask_git(clone, "rev-parse", "HEAD")
        if not ask_git(clone, "branch", "--remotes", "--contains", commit or "HEAD"):
            return None  # it was never pushed
    return f"git+{address}@{commit}" if address and commit else None

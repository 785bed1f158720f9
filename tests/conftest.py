import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from lab import Lab

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_settings(tmp_path_factory):
    """Keep the user's git settings, data and downloads out of the tests."""
    home = tmp_path_factory.mktemp("settings")
    (home / "gitconfig").write_text("[user]\nname=Test\nemail=test@example.org\n[init]\ndefaultBranch=main\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "gitconfig"))
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        patch.delenv("IMSYN_DATA", raising=False)
        yield


@pytest.fixture
def lab(tmp_path):
    with Lab(tmp_path / "lab") as lab:
        yield lab

import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_kernel_cache(tmp_path_factory):
    """Each run compiles afresh, in a folder that its workers share."""
    base = tmp_path_factory.getbasetemp()
    os.environ["RETROGRAD_CACHE"] = str(
        (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "kernels"
    )


@pytest.fixture
def retrograd(tmp_path):
    """Run the command in a process of its own, in an empty folder."""

    def run(*arguments, typed=""):
        result = subprocess.run(
            [sys.executable, "-c", "from nn.app.cli import main; main()", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            cwd=tmp_path,
            input=typed,
        )
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run


@pytest.fixture
def torch():
    if os.environ.get("CI"):
        return __import__("torch")
    return pytest.importorskip("torch", reason="PyTorch is not installed")

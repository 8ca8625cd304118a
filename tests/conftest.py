import os
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

matplotlib.use("Agg")
settings.register_profile(
    "corrsel",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("corrsel")


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data and reference values, which is not part of the repository."""
    folder = Path(os.environ.get("CORRSEL_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "reference").is_dir():
        (pytest.fail if os.environ.get("CORRSEL_REQUIRE_SHARED") else pytest.skip)(
            "CORRSEL_SHARED does not point to the reference data"
        )
    return folder


@pytest.fixture(autouse=True)
def close_figures():
    yield
    from matplotlib import pyplot

    pyplot.close("all")

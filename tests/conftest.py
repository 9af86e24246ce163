import os
import runpy
from types import SimpleNamespace

import matplotlib
import pytest
from hypothesis import settings

os.environ["TQDM_DISABLE"] = "1"  # on a slow machine, a progress bar would be an unexpected output
matplotlib.use("agg")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")


@pytest.fixture(scope="module")
def lesson(request):
    """The variables that lesson NN leaves behind, for the tests in test_claims_NN.py."""
    number = request.path.stem.removeprefix("test_claims_")
    (source,) = (request.path.parents[1] / "notebooks").glob(f"{number}_*.py")
    with matplotlib.rc_context():
        return SimpleNamespace(**runpy.run_path(str(source)))

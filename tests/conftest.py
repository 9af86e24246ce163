import os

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

"""Stop, pressed during a long call in a real kernel: one bar, then no more work and no output."""

import os
import time
from contextlib import suppress
from queue import Empty

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from mipp_teach._numerics import progress

SETUP = """
import mipp_teach as mt
from mipp_teach._numerics import progress
progress.DELAY = 0
"""
LONG_CALLS = {
    "study": "mt.studies.run(mt.models.smooth_blocks, N=500, M=50, replicates=500, n_jobs=2,"
    " measure=mt.studies.coverage)",
    "sampling": "mt.models.random_curves(300, rate=9e4, rng=0).sample_histogram(900)",
    "SVD": "mt.duase(mt.models.random_curves(3000, rate=0.1, rng=0).sample_histogram(9), 400)",
}


@pytest.fixture(scope="module")
def kernel():
    variables = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    manager, client = start_new_kernel(env=variables)
    client.execute_interactive(SETUP)
    yield manager, client
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def messages(client, seconds):
    with suppress(Empty):
        while True:
            yield client.get_iopub_msg(timeout=seconds)


@pytest.mark.parametrize("name", LONG_CALLS)
def test_stop_ends_the_work_and_the_output(kernel, name):
    manager, client = kernel
    client.execute(LONG_CALLS[name])
    printed, errors, stopped = "", [], False
    for message in messages(client, 60):
        content = message["content"]
        printed += content.get("text", "")
        errors += [content["ename"]] if "ename" in content else []
        if printed.count("\r") >= 8 and not stopped:
            manager.interrupt_kernel()
            stopped = True
        if content.get("execution_state") == "idle" and printed:
            break
    assert errors == ["KeyboardInterrupt"]
    assert "\n" not in printed and "\x1b[A" not in printed  # a second bar would need a second line

    # The work left would take minutes. Wait for the kernel to fall quiet, long before that.
    process, deadline = psutil.Process(manager.provisioner.pid), time.monotonic() + 10
    while process.cpu_percent(interval=0.3) > 5:
        assert time.monotonic() < deadline
    assert not [message for message in messages(client, 0.1) if message["msg_type"] == "stream"]


def test_a_call_that_fails_gives_up_its_bar():
    with pytest.raises(ZeroDivisionError):
        for step in progress.progress([1, 0], "Dividing"):
            1 / step  # noqa: B018
    assert progress.current_job.get() is None

"""Does this install work? Each step says what to do if it fails."""

import socket
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from .launch import LOCALHOST

REINSTALL = "Delete the .venv folder and run `python start.py` again, or reinstall the package."


def libraries() -> None:
    for name in "matplotlib", "seaborn", "sklearn", "joblib", "ipywidgets", "jupyterlab":
        import_module(name)


def arithmetic() -> None:
    from .. import duase, histogram
    from ..io import datasets

    largest = duase(histogram(datasets.us_flights(), width="1D"), 2).singular_values[0]
    if abs(largest - 25384.92) > 0.5:
        raise RuntimeError(f"the flights' top singular value is {largest:.2f}, not 25384.92")


def local_server() -> None:
    with socket.create_server((LOCALHOST, 0)) as server:
        socket.create_connection(server.getsockname(), timeout=5).close()


def kernel() -> None:
    """Run an explorer in a real kernel, as a lesson would."""
    from nbclient import NotebookClient
    from nbformat.v4 import new_code_cell, new_notebook

    code = (
        "import mipp_teach as mt\n"
        "explorer = mt.explore.recovery()\n"
        "before = explorer.png\n"
        "explorer.controls['M'].value += 1\n"
        "assert explorer.png != before\n"
        "explorer"
    )
    notebook = new_notebook(cells=[new_code_cell(code)])
    NotebookClient(notebook, kernel_name="python3", timeout=120).execute(stderr=subprocess.DEVNULL)
    if not any(
        "widget" in kind for output in notebook.cells[0].outputs for kind in output.get("data", ())
    ):
        raise RuntimeError("the kernel sent no widget")


def browser_extension() -> None:
    from jupyter_core.paths import jupyter_path
    from jupyterlab_server.config import get_page_config

    page = get_page_config(jupyter_path("labextensions"))
    name = "@jupyter-widgets/jupyterlab-manager"
    if name not in [extension["name"] for extension in page["federated_extensions"]]:
        raise RuntimeError(f"{name} is not installed")
    if name in page["disabledExtensions"]:
        raise RuntimeError(f"{name} is disabled")


STEPS = {
    "The libraries load": (libraries, REINSTALL),
    "The flights embed correctly": (arithmetic, REINSTALL),
    "A server can run on this computer": (
        local_server,
        f"Allow Python to use {LOCALHOST} in your firewall or antivirus program.",
    ),
    "A notebook kernel draws an explorer": (
        kernel,
        f"Jupyter may be starting another Python. Run `{Path(sys.executable)} -m ipykernel install "
        "--sys-prefix`, and look for a stray python3 in `jupyter kernelspec list`.",
    ),
    "JupyterLab can show widgets": (
        browser_extension,
        "Run `python -m pip install --force-reinstall jupyterlab_widgets`, and then "
        "`jupyter labextension enable @jupyter-widgets/jupyterlab-manager`.",
    ),
}


def report() -> bool:
    """Run every step, print the results, and say whether all passed."""
    failures = 0
    for title, (step, advice) in STEPS.items():
        try:
            step()
            print(f"ok      {title}", flush=True)
        except Exception as error:  # a broken install can fail in any way
            failures += 1
            cause = (str(error).strip() or type(error).__name__).splitlines()[-1]
            print(f"FAILED  {title}: {cause}\n        {advice}", flush=True)
    if not failures:
        print(
            "\nAll is well here. Last, try your browser: open lesson 0, run all its cells,\n"
            "and drag a slider at the end. If none shows, reload the page or change browser."
        )
    return not failures

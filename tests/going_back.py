"""A pytest plugin: after nbval has run a lesson, run its cells again in shuffled order.

Each cell must give the same text and pictures as it did the first time. This reuses nbval's kernel
and its outputs, so a lesson is executed twice in all.
"""

import ast
import hashlib
import random
import re
import symtable
from collections import Counter
from pathlib import Path
from string import ascii_letters

import pytest
from nbformat.v4 import output_from_msg
from nbval.plugin import IPyNbCell, IPyNbFile, coalesce_streams

import mipp_teach as mt

# What a student might assign while trying an exercise, besides the names in its solution.
NATURAL_NAMES = {
    *ascii_letters,
    *re.findall(
        r"\w+",
        """model fit hist histogram events counts intensity rate times bins edges rng data matrix
        Lambda Lambda_hat lam mean variance cov signal noise bias error errors residuals truth
        estimate fitted aligned X_hat Y_hat X_true Vt Sigma values rows columns blocks shape scale
        weights projection table result answer test total""",
    ),
}
STEADY_LAYOUT = Path(__file__).with_name("steady_layout.py").read_text()
SECONDS_FOR_A_CELL = 600  # only there to end a cell that hangs
# A widget and the HTML of its still hold an id that is new at each run. Every output that has HTML
# has plain text too, and that is compared.
NOT_COMPARED = "application/vnd.jupyter.widget-view+json", "text/html"


def unreliable_names(sources):
    """The names that no cell may take from another: a second cell, or a student, rebinds them."""
    cells_binding = Counter(name for source in sources for name in bound_names(source))
    names = {name for name, cells in cells_binding.items() if cells > 1}
    for exercise in set(re.findall(r"mt\.exercises\.(\w+)\.check", "\n".join(sources))):
        names |= NATURAL_NAMES
        if isinstance(task := getattr(mt.exercises, exercise), mt.exercises.Task):
            solution = ast.parse(task.source()).body[0]
            names |= {argument.arg for argument in solution.args.args}
            names |= bound_names(ast.unparse(solution.body))
    return names


def bound_names(source):
    """The global names that a cell assigns, defines or imports."""
    symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    return {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}


def shown(outputs):
    """What a reader sees of a cell's outputs. A picture is reduced to its hash."""
    seen = []
    for output in coalesce_streams(outputs):
        if output.output_type == "stream":
            seen.append(output.text)
        elif output.output_type == "error":
            seen.append(f"{output.ename}: {output.evalue}")
        else:
            data = {kind: value for kind, value in output.data.items() if kind not in NOT_COMPARED}
            if "image/png" in data:
                data["image/png"] = hashlib.sha256(data["image/png"].encode()).hexdigest()
            seen.append(data)
    return seen


class GoingBack(pytest.Item):
    """The last test of a notebook. `cells` are nbval's tests, which hold their first outputs."""

    def __init__(self, *, cells, **options):
        super().__init__(**options)
        self.cells = cells

    def runtest(self):
        if any(cell.test_outputs is None for cell in self.cells):
            pytest.skip("needs every cell of the lesson to have run first")
        # Spoiling these names before every cell makes a fault show in any order, not just in some.
        spoilt = sorted(unreliable_names([cell.cell.source for cell in self.cells]))
        faults = []
        for cell in random.Random(0).sample(self.cells, len(self.cells)):
            self.execute(f"globals().update(dict.fromkeys({spoilt}, NotImplemented))")
            first, again = shown(cell.test_outputs), shown(self.execute(cell.cell.source))
            if again != first:
                faults.append(f"{cell.name}:\n{cell.cell.source}\nfirst: {first}\nagain: {again}")
        if faults:
            rule = "A name that passes between cells must be bound once, and be none of"
            pytest.fail("\n\n".join([*faults, f"{rule}: {' '.join(spoilt)}"]), pytrace=False)

    def execute(self, code):
        messages = []
        self.parent.kernel.kc.execute_interactive(
            code, output_hook=messages.append, allow_stdin=False, timeout=SECONDS_FOR_A_CELL
        )
        kinds = "stream", "display_data", "execute_result", "error"
        return [output_from_msg(message) for message in messages if message["msg_type"] in kinds]

    def reportinfo(self):
        return self.path, 0, f"{self.path.name}: going back"


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if isinstance(collector, IPyNbFile) and report.passed:
        collector.skip_compare += NOT_COMPARED
        cells = list(report.result)
        report.result.append(GoingBack.from_parent(collector, name="going back", cells=cells))
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    yield
    if isinstance(item, IPyNbCell) and item.cell_num == 0:
        code = f"exec({STEADY_LAYOUT!r}, {{}})"
        reply = item.parent.kernel.kc.execute_interactive(code, silent=True)
        assert reply["content"]["status"] == "ok", reply["content"]

"""All that we print survives a Windows console, whose encoding is cp1252."""

import ast
import os
import subprocess
import sys
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from mipp_teach._numerics.console import printable
from mipp_teach.classroom.coursework import by_lesson
from mipp_teach.exercises import Prediction

ROOT = Path(__file__).parents[1]
# These hold text for figures, widgets and Markdown. Only what they print or raise is checked.
DRAWN = ("mipp_teach/plots/", "mipp_teach/explore/", "mipp_teach/exercises/", "_numerics/console")
BYTE_ORDER_MARK = "\ufeff"  # the reader looks for it in files, and never prints it


def survives(text):
    return text.encode("cp1252", "ignore").decode("cp1252") == text


def reaches_a_console(node):
    match node:
        case ast.Raise() | ast.FunctionDef(name="__repr__" | "__str__"):
            return True
        case ast.Call(func=ast.Name(id="print" | "warn") | ast.Attribute(attr="warn")):
            return True
    return False


def strings(tree):
    """Each string in the code, but for docstrings."""
    nodes = list(ast.walk(tree))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if (
            isinstance(node, ast.Constant)
            and isinstance(node.value, str)
            and node not in docstrings
        ):
            yield node


def test_no_string_that_can_be_printed_has_a_symbol_that_the_console_lacks():
    patterns = "start.py", "mipp_teach/**/*.py", "scripts/*.py", "benchmarks/*.py"
    faults = []
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        name = path.relative_to(ROOT).as_posix()
        tree = ast.parse(path.read_bytes())
        drawn = any(part in name for part in DRAWN) or name.startswith("scripts/")
        for part in filter(reaches_a_console, ast.walk(tree)) if drawn else [tree]:
            for string in strings(part):
                if not survives(string.value.replace(BYTE_ORDER_MARK, "")):
                    faults.append(f"{name}:{string.lineno}")
    assert not faults


def test_exercises_and_their_replies_can_be_printed():
    for exercise in (exercise for lesson in by_lesson().values() for exercise in lesson):
        is_prediction = isinstance(exercise, Prediction)
        attempts = exercise.letters if is_prediction else exercise.mistakes.values()
        hints = [exercise.hint(number + 1) for number in range(len(exercise.hints))]
        for shown in exercise, exercise.solution(), *hints, *map(exercise.check, attempts):
            assert survives(repr(shown)) and "\\N{" not in repr(shown), shown


@given(st.lists(st.integers(0, 0x2FFF).map(chr)).map("".join))
def test_any_text_is_made_printable(text):
    assert survives(printable(text))


def test_the_command_names_a_folder_whose_letters_the_console_lacks(tmp_path):
    command = [sys.executable, "-m", "mipp_teach", "lab", tmp_path / "Łódź", "--copy-only"]
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.run(command, env=variables, capture_output=True, check=True).stdout
    assert b"Your lessons are in" in printed

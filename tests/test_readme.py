"""The README's example prints what the README says that it does."""

import re
from pathlib import Path


def test_the_example(capsys):
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    code, printed = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", readme, re.S).groups()
    exec(code, {})
    assert capsys.readouterr().out == printed

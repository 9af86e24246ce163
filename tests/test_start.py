"""start.py refuses at once where the libraries have no wheels, and only there."""

import runpy
import sys
from pathlib import Path

import pytest

START = runpy.run_path(str(Path(__file__).parents[1] / "start.py"))


def pretend(monkeypatch, build, system="", python=(3, 12)):
    monkeypatch.setattr("sysconfig.get_platform", lambda: build)
    monkeypatch.setattr("platform.mac_ver", lambda: (system, ("", "", ""), ""))
    monkeypatch.setattr("platform.libc_ver", lambda: ("glibc" if system else "", system))
    monkeypatch.setattr(sys, "version_info", (*python, 0))


@pytest.mark.parametrize(
    ("computer", "advice"),
    [
        (("win-arm64",), "Windows installer (64-bit)"),
        (("win32",), "Windows installer (64-bit)"),
        (("macosx-10.9-universal2", "11.7.10"), "macOS 11.7"),
        (("linux-armv7l", "2.36"), "64-bit"),
        (("linux-x86_64", "2.17"), "glibc 2.28"),
        (("linux-x86_64", ""), "glibc 2.28"),
        (("win-amd64", "", (3, 10)), "Python 3.10"),
        (("win-amd64", "", (3, 99)), "Python 3.99"),
    ],
)
def test_a_computer_without_wheels_is_told_of_another_route(monkeypatch, computer, advice):
    with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
        pretend(patch, *computer)
        patch.setattr("venv.create", None)  # any attempt to install is an error
        patch.setattr("subprocess.Popen", None)
        START["main"]([])
    assert advice in str(stop.value) and "Binder" in str(stop.value)


@pytest.mark.parametrize(
    "computer",
    [
        ("win-amd64",),
        ("macosx-10.9-universal2", "12.0"),
        ("macosx-11.0-arm64", "26"),
        ("macosx-10.9-x86_64", "10.16"),
        ("linux-aarch64", "2.28"),
    ],
)
def test_the_others_are_accepted(monkeypatch, computer):
    with monkeypatch.context() as patch:
        pretend(patch, *computer)
        obstacle = START["obstacle"]()
    assert obstacle == ""

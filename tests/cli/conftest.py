import sys

import pytest

from bayesift.cli import main


@pytest.fixture
def invoke(monkeypatch, capsys):
    """Runs the command in this process, and gives its status, output and notices."""

    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["bayesift", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return invoke

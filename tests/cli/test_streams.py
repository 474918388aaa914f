"""The commands under a shell's redirections, a full disk and signals."""

import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import bayesift as bs
from tests.accounts import checked_accounts

COMMAND = f"{shlex.quote(sys.executable)} -m bayesift"
SCORE = f"{COMMAND} score model.json"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checked_accounts(seed=1).write_csv("new.csv")
    bs.Screener.train(checked_accounts(), id="account").save("model.json")
    Path("out").write_text("earlier\n")


def shell(line):
    return subprocess.run(line, shell=True, capture_output=True, text=True, check=False)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", [f"{SCORE} new.csv", f"{COMMAND} train --help"])
def test_a_short_write_fails(command, unbuffered):
    done = shell(f"ulimit -f 1; PYTHONUNBUFFERED={unbuffered} {command} > out")
    assert done.returncode == 2
    assert done.stderr == "error: cannot write to standard output: File too large\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{SCORE} - -o new.csv < new.csv", "new.csv is also an input"),
        (f"{SCORE} new.csv --skip ./- -o out < out", "out is also an input"),
        (f"{COMMAND} train new.csv --id account --banned - -o out < out", "out is also an input"),
        (f"{SCORE} new.csv >> new.csv", "standard output is also an input"),
        (f"{SCORE} new.csv --summary out >> out", "out is named for two outputs"),
        (f"{SCORE} new.csv --rejects out >&-", "cannot write to standard output"),
        (f"{COMMAND} --version >&-", "cannot write to standard output"),
        (f"ulimit -f 1; {SCORE} new.csv --top 1 -o out --summary run", "cannot write run"),
    ],
)
def test_a_failed_run_changes_no_file(line, message):
    before, done = files(), shell(line)
    assert done.returncode == 2
    assert done.stderr.startswith(f"error: {message}")
    assert done.stderr.count("\n") == 1
    assert files() == before


@pytest.mark.parametrize(
    ("redirection", "kept"),
    [("-o /dev/stdout >> out", "earlier\n"), ("-o out >&-", ""), ("> out 2>&-", "")],
)
def test_scores_arrive_alone_and_whole(redirection, kept):
    assert shell(f"{SCORE} new.csv {redirection}").returncode == 0
    assert Path("out").read_text() == kept + bs.load("model.json").score("new.csv").write_csv()


@pytest.mark.parametrize(
    ("start", "numbers", "statuses"),
    [
        ("", [signal.SIGTERM], [143]),
        ("", [signal.SIGQUIT], [131]),
        # Stopped meanwhile, so that the two arrive together.
        ("", [signal.SIGSTOP, signal.SIGHUP, signal.SIGTERM, signal.SIGCONT], [129, 143]),
        ("trap '' HUP;", [signal.SIGHUP], [0]),
    ],
)
def test_a_signal_leaves_no_draft(start, numbers, statuses):
    def heed_signals():
        for number in (signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)

    before = files()
    with subprocess.Popen(
        f"{start} exec {SCORE} - -o out --summary run",
        shell=True,
        stdin=subprocess.PIPE,
        preexec_fn=heed_signals,
    ) as process:
        while process.poll() is None and not list(Path().glob(".*.part")):
            time.sleep(0.02)
        for number in numbers:
            process.send_signal(number)
        process.communicate(before["new.csv"])
    assert process.returncode in statuses
    assert not list(Path().glob(".*.part"))
    assert (files() == before) == (process.returncode != 0)

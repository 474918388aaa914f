import gzip
import io
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest

import bayesift as bs
from bayesift.cli import _demo
from tests.accounts import checked_accounts


@pytest.fixture
def run(invoke, monkeypatch, tmp_path):
    """Runs a command in a folder that holds train.csv, new.csv and model.json."""
    monkeypatch.chdir(tmp_path)
    checked_accounts().write_csv("train.csv")
    checked_accounts(seed=1).write_csv("new.csv")
    bs.Screener.train("train.csv", id="account").save("model.json")
    return lambda command: invoke(*command.split())


def test_train_prints_held_out_figures_and_what_it_left_out(run):
    status, out, err = run("train train.csv --label fake -o out.json")
    assert status == 0
    assert "held-out folds (300 accounts" in out
    assert f"{bs.load('out.json').held_out.roc_auc:.3f}" in out
    assert "Left out account: it looks like an id" in err


def test_score_writes_the_same_to_a_file_or_standard_output(run):
    status, out, err = run("score model.json new.csv --keep client -o out.csv")
    assert (status, out) == (0, "")
    assert err.startswith("Scored 300 accounts")
    written = Path("out.csv").read_text()
    assert written.startswith("account,probability,log_odds,flagged,client\n0307,")
    assert run("score model.json new.csv --keep client")[1] == written


def test_evaluate_gives_json_and_warns_of_training_data(run):
    status, out, err = run("evaluate model.json new.csv --json")
    assert (status, err) == (0, "")
    assert json.loads(out) == dict(bs.load("model.json").evaluate("new.csv"))
    assert json.loads(out)["roc_auc"] > 0.9
    assert run("evaluate model.json train.csv")[2].startswith("warning: this is the training data")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score model.json no-ratio.csv -o out", "no-ratio.csv: column 'ratio' is missing"),
        ("score model.json new.csv --keep nope -o out", "column 'nope' is missing"),
        ("train train.csv --label fak -o out", "'fak' is missing (did you mean 'fake'?)"),
        ("train word.csv -o out", "word.csv, line 10, column 'followers': 'many' is not a number"),
        ("train word.csv -o out", "--kind COLUMN=categorical"),
        ("score model.json word.csv -o out", "line 10, column 'followers': 'many'"),
        ("train train.csv --id FAKE -o out", "the label 'FAKE' cannot also be the id"),
        ("train fakes.csv -o out", "one class only"),
        ("evaluate model.json fakes.csv", "one class only"),
        ("train empty.csv -o out", "empty.csv is empty"),
        ("score model.json empty.csv -o out", "empty.csv is empty"),
        ("score model.json absent.csv -o out", "cannot read absent.csv"),
        ("score cut.json new.csv -o out", "cut.json is a damaged model file"),
        ("score newer.json new.csv -o out", "upgrade bayesift"),
        ("score new.csv model.json -o out", "new.csv is not a bayesift model"),
        ("score bare.json new.csv -o out", "holds a NaiveBayes"),
        ("score model.json new.csv -o model.json", "also an input"),
        ("score model.json new.csv -o nowhere/out", "cannot write nowhere/out"),
        ("score model.json new.csv --as-of 03/04/2026 -o out", "like 2024-12-31"),
        ("train train.csv -o train.csv", "also an input"),
        ("train train.csv --model forest -o out", "'naive'"),
        ("train train.csv -o out --base-rate 3", "above 0 and below 1 (0.03 for 3%), not 3.0"),
        ("train train.csv -o out --threshold .9 --costs 1 5", "only one of"),
        ("train train.csv -o out --min-precision .999", "the labels are too few"),
        ("train train.csv -o out --rejects out", "named for two outputs"),
        ("score model.json new.csv -o out --summary new.csv", "also an input"),
        ("score model.json new.csv -o out --summary nowhere/run", "cannot write nowhere/run"),
        ("score model.json word.csv -o out --summary run.json", "--rejects FILE"),
        ("score model.json new.csv -o out.xlsx", "written as CSV, Parquet or JSON Lines"),
        ("score model.json new.csv -o out --top 0", "at least 1"),
        ("score model.json new.csv -o out --reasons -1", "from 0 to 1,000"),
        ("score model.json new.csv -o out --decimal dot", "'point', 'comma', not 'dot'"),
        ("score model.json new.csv -o out --encoding ansi1", "no text encoding called 'ansi1'"),
        ("evaluate model.json new.csv --report model.json", "also an input"),
        ("explain model.json new.csv --id 7", "no row has '7' in column 'account'"),
        ("score model.json new.csv -o out --summary -", "name a file"),
        ("score model.json new.csv -o /dev/fd/999", "cannot write /dev/fd/999"),
        ("train train.csv -o nowhere/out --rejects bad.csv", "cannot write nowhere/out"),
        ("evaluate model.json new.csv --report nowhere/out --rejects bad.csv", "cannot write"),
        ("train train.csv -o out --kind client", "--kind takes COLUMN=KIND, not 'client'"),
        ("train train.csv -o out --kind a=text --kind a=date", "two kinds for 'a'"),
        ("demo .", "would overwrite train.csv"),
    ],
)
def test_bad_input_gives_one_message_and_writes_nothing(run, command, message):
    accounts, model = checked_accounts(), Path("model.json").read_text()
    accounts.drop("ratio").write_csv("no-ratio.csv")
    accounts.filter(fake=1).write_csv("fakes.csv")
    worded = accounts["followers"].cast(pl.String).scatter(8, "many")
    accounts.with_columns(worded).write_csv("word.csv")
    Path("empty.csv").touch()
    Path("cut.json").write_text(model[:500])
    Path("newer.json").write_text(model.replace('"version": 2', '"version": 99'))
    bs.NaiveBayes().fit([[0], [1]], [0, 1]).save("bare.json")
    before = {path: path.read_bytes() for path in Path().iterdir()}

    status, out, err = run(command)
    assert (status, out) == (2, "")
    assert err.startswith("error: ")
    assert err.count("\n") == 1
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("command", ["score", "evaluate"])
def test_a_full_standard_output_gives_one_message(run, command):
    with Path("/dev/full").open("w") as full:
        words = [sys.executable, "-m", "bayesift", command, "model.json", "new.csv"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr == "error: cannot write to standard output: No space left on device\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("line", ["train train.csv -o", "evaluate model.json new.csv --report"])
def test_figures_that_cannot_be_printed_leave_the_earlier_file(run, line):
    Path("out").write_text("earlier")
    with Path("/dev/full").open("w") as full:
        words = [sys.executable, "-m", "bayesift", *line.split(), "out"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, Path("out").read_text()) == (2, "earlier")


def test_a_model_on_standard_output_is_alone_there(run):
    words = [sys.executable, "-m", "bayesift", "train", "train.csv", "-o", "/dev/stdout"]
    done = subprocess.run(words, capture_output=True, check=True)
    Path("out.json").write_bytes(done.stdout)
    assert b"ROC AUC" in done.stderr
    assert bs.load("out.json").features == bs.load("model.json").features


def test_train_ignores_columns_and_takes_their_kinds(run):
    accounts = checked_accounts().rename({"followers": "a=b"})
    accounts.write_csv("odd.csv")
    options = "--ignore ratio --ignore client --kind a=b=categorical"
    assert run(f"train odd.csv --id account {options} -o out.json")[0] == 0
    expected = bs.Screener.train(
        "odd.csv", id="account", ignore=["ratio", "client"], kinds={"a=b": "categorical"}
    )
    assert bs.load("out.json").score("odd.csv").equals(expected.score("odd.csv"))


def test_train_stores_the_decision(run):
    status, out, err = run(
        "train train.csv train.csv --id account --base-rate 0.03 --costs 1 9 -o out.json"
    )
    assert status == 0
    assert "300 rows gave way" in err
    decision = bs.load("out.json").decision
    assert (decision.base_rate, decision.threshold) == pytest.approx((0.03, 0.1))
    assert f"3.0% of accounts are fake, expect a precision of {decision.precision:.3f}" in out
    assert "but the base rate is 3.0%" in run("evaluate out.json new.csv")[2]


def test_standard_output_is_utf8_whatever_the_locale(run, monkeypatch):
    checked_accounts().with_columns(pl.col("account") + "é").write_csv("odd.csv")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), encoding="ascii"))
    assert run("score model.json odd.csv")[0] == 0
    assert "0007é," in written.getvalue().decode()


def test_score_writes_a_queue_with_reasons_and_a_summary(run):
    status, out, err = run("score model.json new.csv --top 5 --reasons 2 --summary run.json")
    assert status == 0
    assert out == bs.load("model.json").score("new.csv", 2, top=5).write_csv()
    summary = json.loads(Path("run.json").read_text())
    low, high = summary["estimated_rate_interval"]
    assert summary["rows"] == 300
    assert low < checked_accounts(seed=1)["fake"].mean() < high
    assert f"{summary['estimated_rate']:.1%} (95% interval {low:.1%} to {high:.1%})" in err
    assert summary["estimated_rate_assumption"] in err
    assert {drift["level"] for drift in summary["drift"].values()} == {"none"}


def test_severe_drift_warns_and_can_fail_the_run(run):
    checked_accounts(seed=1).with_columns(ratio=None).write_csv("blank.csv")
    assert run("score model.json new.csv -o out.csv --fail-on-drift")[0] == 0
    status, _, err = run("score model.json blank.csv -o out.csv")
    assert status == 0
    assert "warning: severe drift in 'ratio': ratio is blank in 100.0% of accounts" in err
    assert run("score model.json blank.csv -o failed.csv --fail-on-drift --summary s.json")[0] == 3
    assert Path("failed.csv").read_text() == Path("out.csv").read_text()
    assert json.loads(Path("s.json").read_text())["drift"]["ratio"]["blank_share"] == 1


def test_explain_draws_the_whole_sum(run):
    status, out, _ = run("explain model.json new.csv --id 0309")
    score = bs.load("model.json").explain(checked_accounts(seed=1).row(2, named=True))
    lines = out.splitlines()
    assert status == 0
    assert lines[3].split()[0] == "baseline"
    terms = sorted(score.terms, key=lambda term: -abs(term.alone))
    for term, line in zip(terms, lines[4:], strict=False):
        assert line.strip().startswith(term.condition)
        assert line.split()[-5:-2] == [
            str(term.fakes),
            str(term.reals),
            f"{term.alone:+.2f}",
        ]
    assert lines[8].split()[-2] == lines[9].split()[1] == f"{score.log_odds:+.2f}"


@pytest.mark.parametrize("write", [pl.DataFrame.write_csv, pl.DataFrame.write_ndjson])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input_reads_like_a_file(run, monkeypatch, write, pack):
    piped = io.TextIOWrapper(io.BytesIO(pack(write(checked_accounts(seed=1)).encode())))
    monkeypatch.setattr(sys, "stdin", piped)
    assert run("score model.json -") == run("score model.json new.csv")


def test_standard_input_may_be_parquet(run, monkeypatch):
    checked_accounts(seed=1).write_parquet("new.parquet")
    piped = io.TextIOWrapper(io.BytesIO(Path("new.parquet").read_bytes()))
    monkeypatch.setattr(sys, "stdin", piped)
    assert run("score model.json -") == run("score model.json new.parquet")


def test_a_value_cannot_steer_the_terminal(run):
    odd = checked_accounts().with_columns(pl.col("client").replace("web", "\x1b[2J"))
    odd.rename({"client": "\x1b]0;"}).write_csv("odd.csv")
    commands = "train odd.csv -o m", "score m odd.csv --reasons 5", "explain m odd.csv --id 1"
    for command in commands:
        status, *printed = run(command)
        assert status == 0
        assert r"\x1b]0;" in "".join(printed)
        assert "\x1b" not in "".join(printed)


def test_a_column_name_cannot_steer_the_terminal(run):
    checked_accounts().rename({"account": "\x1b[2J[red]"}).write_csv("odd.csv")
    assert r"Left out \x1b[2J[red]" in run("train odd.csv -o out.json")[2]


def test_a_terminal_shows_progress(run):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "bayesift", "score", "model.json", "new.csv", "-o", "out.csv"]
    with subprocess.Popen(command, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    assert b"Scoring" in shown
    assert b"300 accounts" in shown


def test_the_demo_leaves_files_that_its_own_commands_work_on(run, monkeypatch):
    monkeypatch.setattr(_demo, "TABLE_ROWS", dict.fromkeys(_demo.TABLE_ROWS, 3000))
    status, out, err = run("demo play")
    assert status == 0
    assert "simulated" in out
    assert "warning" not in err
    assert 0.85 < bs.load("play/model.json").held_out.roc_auc < 0.995
    scores = Path("play/scores.csv").read_text()
    assert scores.count("\n") == 3001
    assert "Confusion matrix" in Path("play/report.html").read_text(encoding="utf-8")

    commands = [line.removeprefix("$ bayesift ") for line in out.splitlines() if line[:1] == "$"]
    assert [run(command)[0] for command in commands] == [0] * 8
    assert Path("play/scores.csv").read_text() == scores

    Path("play/spec.toml").write_text("[features]\nposts = {}\n")
    assert run("demo play")[0] == 0
    features = bs.load("play/model.json").features
    assert [name for name in features if not name.endswith(" before")] == ["posts"]

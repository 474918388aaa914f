"""Past a limit comes a refusal, and below it memory follows the batch rather than the file."""

import gzip
import re
import tempfile
from itertools import repeat
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import bayesift as bs
from bayesift._base import _limits
from bayesift._tables import _text
from tests.capped import outcomes
from tests.farms import GROUPED, community, signups

LOADED = """
import fastexcel
screener = bs.load("model.json")
screener.score("in.csv")
"""


@pytest.fixture(autouse=True)
def files(accounts, screener, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    screener.save("model.json")
    accounts.write_csv("in.csv")


def scoring(*names):
    return outcomes(LOADED, *(f"screener.score({name!r})" for name in names))


def test_a_wide_or_endless_stream_stays_within_memory():
    setup = """
        import itertools, polars as pl, pyarrow as pa
        screener, accounts = bs.load("model.json"), pl.read_csv("in.csv")
        screener.score(accounts)
        long = accounts[:1000].with_columns(notes=pl.lit("x" * 10_000)).to_arrow().to_batches()[0]
        def stream(count):
            fresh = (long.take(np.arange(len(long))) for _ in range(count))
            return pa.RecordBatchReader.from_batches(long.schema, fresh)
    """
    statements = "screener.score(stream(100))", "screener.score(stream(10**9), keep=['notes'])"
    bounded, endless = outcomes(setup, *statements, megabytes=1200)
    assert bounded == "accepted"
    assert endless.startswith("TooLarge: the scores of the first")


def test_an_endless_line_is_refused_wherever_it_is(accounts, tmp_path):
    gigabyte = gzip.compress(b"a" * 2**20) * 2**10
    starts = {
        "header.csv.gz": "",
        "row.csv.gz": accounts.write_csv(),
        "first.jsonl.gz": "",
        "later.jsonl.gz": accounts.write_ndjson(),
    }
    for name, start in starts.items():
        (tmp_path / name).write_bytes(gzip.compress(start.encode()) + gigabyte)
    for name, outcome in zip(starts, scoring(*starts), strict=True):
        assert outcome.startswith(f"InputError: {name} has a line of over 16,777,216 bytes")


@pytest.mark.parametrize("chunk", [100, 250, 1000])
def test_the_longest_line_is_the_same_wherever_a_chunk_ends(accounts, screener, monkeypatch, chunk):
    monkeypatch.setattr(_text, "BLOCK_BYTES", chunk)
    monkeypatch.setattr(_text, "MAX_LINE_BYTES", 1000)

    def score(length):
        Path("in.csv").write_text(
            accounts[:60].write_csv() + ",1,1,web,yes,,0\n".rjust(length, "a")
        )
        return screener.score("in.csv")

    assert len(score(1000)) == 61
    with pytest.raises(bs.InputError, match="a line of over 1,000 bytes"):
        score(1001)


def test_a_long_cell_is_read_beside_a_bad_row(accounts, screener, tmp_path):
    noted = accounts.with_columns(note=pl.Series(["a, b" * 100_000]).extend_constant("", 299))
    (tmp_path / "in.csv").write_text(noted.write_csv() + "1,2\n")
    with pytest.warns(bs.BayesiftWarning, match="set 1 bad row aside"):
        assert_frame_equal(screener.score("in.csv", rejects="bad.csv"), screener.score(accounts))


def test_short_lines_under_a_wide_header_are_not_padded_all_at_once(accounts, tmp_path):
    header = ",".join([*accounts.columns, *(f"c{at}" for at in range(1000))])
    (tmp_path / "short.csv").write_text(f"{header}\n" + "1\n" * 500_000)
    (outcome,) = outcomes(LOADED, "screener.score('short.csv')", megabytes=2000)
    assert "line 2: it has 1 cell, but the header has 1007" in outcome


def test_a_run_of_open_quotes_is_not_searched_anew_from_each_line(accounts, screener):
    Path("in.csv").write_text(accounts.write_csv() + 'x","y\n' * 50_000 + "a,1,1,web,yes,,0\n")
    with pytest.warns(bs.BayesiftWarning, match="set 50,000 bad rows aside"):
        assert len(screener.score("in.csv", rejects="bad.csv")) == 301


def test_too_many_columns_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("c," * 100_000 + "fake\n")
    (tmp_path / "a.jsonl").write_text("{" + ",".join(f'"{at}":1' for at in range(100_001)) + "}")
    for outcome in scoring("a.csv", "a.jsonl"):
        assert "has at least 100,001 columns, and the limit is 100,000" in outcome


def test_too_many_features_are_refused_before_any_row_is_read(tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(f'{{"{at}":1,"fake":0}}\n' for at in range(20_000)))
    found, stated = outcomes(
        "train = bs.Screener.train; train('in.csv')",
        "train('a.jsonl')",
        "train('in.csv', spec={'features': {str(at): {} for at in range(5001)}})",
    )
    assert "has 20,000 columns to learn from, and the limit is 5,000" in found
    assert "has 5,001 features, and the limit is 5,000" in stated


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_a_deeply_nested_line_is_a_bad_row(accounts, tmp_path, opening, closing):
    line = f'{{"client":{opening * 100_000}1{closing * 100_000}}}\n'
    (tmp_path / "a.jsonl").write_text(accounts.write_ndjson() + line)
    assert "line 301: it is nested too deeply" in scoring("a.jsonl")[0]


def test_a_stray_cell_far_from_the_table_is_refused_but_formatting_is_not(accounts):
    for name, cell in {"stray.xlsx": "x", "formatted.xlsx": None}.items():
        with xlsxwriter.Workbook(name) as book:
            accounts.write_excel(book, "Data")
            book.get_worksheet_by_name("Data").write("XFD1048576", cell, book.add_format())
    stray, formatted = scoring("stray.xlsx", "formatted.xlsx")
    assert "spans 1,048,576 rows and 16,384 columns, and the limit is 33,554,432 cells" in stray
    assert formatted == "accepted"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("#" * 2**22 + "\n", "over 4 MiB"),
        ("a = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        (f"features.x.expr = '{'+'.join(['ratio'] * 1000)}'", "999 operators .* limit is 200"),
        (f"features.x.expr = '{'(' * 5000}ratio{')' * 5000}'", "5,000 operators and brackets"),
        (f"features.x.expr = 'ratio in ({'1,' * 10_000}2)'", "20,012 characters, and the limit"),
        (f"features.ratio.bins = {[f'< {at}' for at in range(1001)]}", "at most 1000 .* not 1001"),
    ],
    ids=["size", "nesting", "chain", "brackets", "length", "bins"],
)
def test_a_spec_past_a_limit_is_refused(accounts, tmp_path, spec, message):
    (tmp_path / "spec.toml").write_text(spec)
    with pytest.raises(bs.InputError, match=message):
        bs.Screener.train(accounts, spec="spec.toml")


@pytest.mark.filterwarnings("ignore")
def test_what_grows_without_end_is_refused_before_memory_runs_out():
    table, links = community(600)
    bs.Screener.train(table, id="id", links=links, model="naive").save("linked.json")
    table.write_csv("linked.csv")
    bombs = {
        "ids.txt.gz": (b"", b"u" * 30 + b"\n"),
        "long.txt.gz": (b"account\n", b"u" * 2**20 + b"\n"),
        "labels.csv.gz": (b"account,id,fake\n", b"u" * 20 + b",u,1\n"),
        "links.csv.gz": (b"source,target\n", b"u,v\n"),
        "spaces.json.gz": (b"{", b" "),
        "lists.json.gz": (b'{"model": [', b"[],"),
    }
    for name, (head, line) in bombs.items():
        body = gzip.compress(line * (2**21 // len(line)))
        Path(name).write_bytes(gzip.compress(head) + body * 2000)
    refusals = {
        "bs.load('spaces.json.gz')": r"spaces.json.gz: its first [\d,]+ bytes",
        "bs.load('lists.json.gz')": r"lists.json.gz: its first [\d,]+ bytes",
        "screener.score('in.csv', skip=range(10**10))": "the first 10,000,000,000 ids",
        "screener.score('in.csv', skip='ids.txt.gz')": r"ids.txt.gz: the first [\d,]+ ids",
        "screener.score('in.csv', skip='long.txt.gz')": r"long.txt.gz: the first \d+ ids",
        "screener.evaluate('in.csv', labels='labels.csv.gz')": r"gz: the first [\d,]+ ids",
        "linked.score('linked.csv', links=[], context='labels.csv.gz')": r"of [\d,]+ accounts",
        "linked.score('linked.csv', links='links.csv.gz')": r"600 accounts with [\d,]+ links",
    }
    setup = f"{LOADED}linked = bs.load('linked.json')"
    for size, found in zip(
        refusals.values(), outcomes(setup, *refusals, megabytes=500), strict=True
    ):
        assert re.match(rf"TooLarge: .*{size} would need about [\d,]+ MiB", found), found


@pytest.fixture
def little_memory(monkeypatch):
    return lambda size: monkeypatch.setattr(_limits, "_spare_bytes", lambda: size)


@pytest.mark.parametrize("option", ["labels", "verdicts", "banned"])
def test_too_many_labels_are_refused_in_training(accounts, little_memory, option):
    little_memory(1000)
    given = accounts.filter(fake=1)["account", "fake"]
    with pytest.raises(bs.TooLarge, match=r"the frame: the first \d+ ids"):
        bs.Screener.train(accounts, id="account", **{option: given})


def test_an_endless_stream_is_not_copied_for_ever(
    accounts, little_memory, small_batches, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (batch,) = accounts.rechunk().to_arrow().to_batches()
    little_memory(16_000)
    with pytest.raises(bs.TooLarge, match="the first 1,024 rows of the stream"):
        bs.Screener.train(pa.RecordBatchReader.from_batches(batch.schema, repeat(batch)))
    assert not list(tmp_path.glob("bayesift-*"))


def test_text_that_training_could_not_hold_is_refused(accounts, little_memory):
    little_memory(2**23)
    with pytest.raises(bs.TooLarge, match=r"text of 300 rows would need about 12 MiB.*--ignore"):
        bs.Screener.train(accounts.with_columns(bio=pl.lit("a" * 10_000)), id="account")


def test_a_history_is_refused_once_it_is_too_large(little_memory):
    earlier, later = signups(1500)
    screener = bs.Screener.train(earlier, **GROUPED, model="naive")
    little_memory(10_000)
    with pytest.raises(bs.TooLarge, match=r"a history of \d+ accounts"):
        screener.history(earlier)
    history = screener.history()
    with pytest.raises(bs.TooLarge, match=r"a history of \d\d accounts"):
        list(map(history.add, later.iter_rows(named=True)))

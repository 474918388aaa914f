import gzip

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import bayesift as bs

pytestmark = pytest.mark.usefixtures("small_batches")

BAD_LINES = {
    2: "(id),(count),(share),,(yes/no),(flag),(label)",
    40: "long,1,234,1,web,yes,,0",
    41: "short,1,1,yes,,0",
    100: 'open,1,1,"web,yes,,0',
    150: "=HYPERLINK(1),=1+1,many,web,yes,,0",
    307: "Total,9000,200,,,40,90",
}


@pytest.fixture
def flawed(accounts, tmp_path):
    lines = accounts.write_csv().splitlines()
    for number, line in BAD_LINES.items():
        lines.insert(number - 1, line)
    (tmp_path / "in.csv").write_text("\n".join(lines))
    return tmp_path / "in.csv"


def test_bad_rows_are_set_aside_whole_and_the_rest_scored(accounts, screener, flawed, tmp_path):
    with pytest.warns(bs.BayesiftWarning, match="set 6 bad rows aside.*line 2, column 'followers'"):
        summary = screener.score_file(flawed, tmp_path / "out.pq", rejects=tmp_path / "bad.csv")
    assert (summary.rows, summary.rejected) == (300, 6)
    assert_frame_equal(pl.read_parquet(tmp_path / "out.pq"), screener.score(accounts))
    bad = pl.read_csv(tmp_path / "bad.csv")
    # What a spreadsheet would run is marked as text.
    expected = BAD_LINES | {150: f"'{BAD_LINES[150]}"}
    assert dict(bad["line", "row"].rows()) == expected
    assert bad["column", "value"].row(4) == ("followers", "'=1+1")


@pytest.mark.filterwarnings("ignore:set . bad row")
def test_training_and_evaluation_leave_bad_rows_out(accounts, screener, flawed, tmp_path):
    trained = bs.Screener.train(flawed, id="account", rejects=tmp_path / "bad.csv")
    assert sorted(pl.read_csv(tmp_path / "bad.csv")["line"]) == list(BAD_LINES)
    assert trained._model.to_json() == screener._model.to_json()
    with pytest.warns(bs.BayesiftWarning, match="this is the training data"):
        assert trained.evaluate(flawed, rejects=tmp_path / "bad.csv").rows == 300


@pytest.mark.filterwarnings("ignore:set . bad row")
def test_row_numbers_do_not_shift(accounts, flawed, tmp_path):
    scores = bs.Screener.train(accounts).score(flawed, rejects=tmp_path / "bad.csv")
    assert scores["row"].to_list() == [line - 1 for line in range(2, 308) if line not in BAD_LINES]


@pytest.mark.filterwarnings("ignore:set . bad row")
def test_bad_json_lines_are_set_aside(accounts, screener, tmp_path):
    lines = accounts.write_ndjson().splitlines()
    text = ["// export", *lines[:99], "", '{"ratio": "high"}', '{"cut', *lines[99:]]
    (tmp_path / "in.jsonl").write_text("\n".join(text))
    scores = screener.score(tmp_path / "in.jsonl", rejects=tmp_path / "bad.csv")
    assert_frame_equal(scores, screener.score(accounts))
    expected = [(line, text[line - 1]) for line in (1, 102, 103)]
    assert pl.read_csv(tmp_path / "bad.csv")["line", "row"].rows() == expected


def test_a_clean_run_empties_the_file_and_a_hopeless_one_fails(accounts, screener, tmp_path):
    path = tmp_path / "bad.csv"
    path.write_text("from last night")
    hopeless = accounts.with_columns(ratio=pl.lit("high"))
    with pytest.raises(bs.InputError, match=r"every row is bad.*'high' is not a number"):
        screener.score_file(hopeless, tmp_path / "out.csv", rejects=path)
    assert list(tmp_path.iterdir()) == [path]
    screener.score(accounts, rejects=path)
    assert path.read_text() == "file,line,column,value,problem,row\n"


def test_the_earliest_bad_row_stops_the_run(accounts, screener, tmp_path):
    lines = accounts.write_csv().splitlines()
    lines[4:4] = ["a,1,high,web,yes,,0", "b,lots,1,web,yes,,0", "c,1,1"]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    with pytest.raises(bs.InputError, match=r"line 5, column 'ratio': 'high' .*--rejects"):
        screener.score(tmp_path / "in.csv")


def test_explaining_a_bad_row_suggests_no_option_that_it_lacks(screener, flawed):
    with pytest.raises(bs.InputError, match=r"line 150, column 'followers'") as caught:
        screener.explain(flawed, id="=HYPERLINK(1)")
    assert "--rejects" not in str(caught.value)


def test_the_file_is_gzipped_if_its_name_says_so(screener, flawed, tmp_path):
    for name in ("bad.csv", "bad.csv.gz"):
        with pytest.warns(bs.BayesiftWarning, match="set 6 bad rows aside"):
            screener.score(flawed, rejects=tmp_path / name)
    unpacked = gzip.decompress((tmp_path / "bad.csv.gz").read_bytes())
    assert unpacked == (tmp_path / "bad.csv").read_bytes()

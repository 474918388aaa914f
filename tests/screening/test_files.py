"""Reading tables as people save them, and writing scores."""

import gzip
import json

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import bayesift as bs

pytestmark = pytest.mark.usefixtures("small_batches")


def respelt(accounts, **columns):
    return accounts.with_columns(**columns).write_csv()


def sparse_json(accounts):
    rows = ({k: v for k, v in row.items() if v is not None} for row in accounts.to_dicts())
    return "\n".join(map(json.dumps, rows))


SAVED = {
    "plain.csv": lambda a: a.write_csv(),
    "packed.csv.gz": lambda a: a.write_csv(),
    "odd [name]*.txt": lambda a: a.write_csv(),
    "semicolons.csv": lambda a: a.write_csv(separator=";"),
    "tabs.tsv": lambda a: a.write_csv(separator="\t"),
    "quoted.csv": lambda a: a.write_csv(quote_style="always"),
    "windows.csv": lambda a: a.write_csv(include_bom=True, line_terminator="\r\n"),
    "old-mac.csv": lambda a: a.write_csv(line_terminator="\r"),
    "blank-rows.csv": lambda a: "\n" + a.write_csv().replace("\n", "\n\n,,,,,,\n", 5) + " \n",
    "quoted-blank-row.csv": lambda a: a.write_csv(null_value='""') + ",".join(['""'] * 7),
    "reordered.csv": lambda a: a.select(a.columns[::-1]).write_csv(),
    "null-words.csv": lambda a: a.write_csv(null_value="NULL"),
    "spaces.csv": lambda a: respelt(
        a, ratio=pl.format(" {} ", "ratio"), client=pl.col("client") + " "
    ),
    "truths.csv": lambda a: respelt(
        a, avatar=pl.col("avatar") == "yes", verified=pl.col("verified") > 0
    ),
    "floats.csv": lambda a: a.cast({"verified": float, "fake": float}).write_csv(),
    "hard-spaces.csv": lambda a: a.write_csv().replace(" ", "\xa0"),
    "mixed-ends.csv": lambda a: a.write_csv().replace("1\n", "1\r").replace("0\n", "0\r\n", 9),
    "title.csv": lambda a: "Accounts, fake and real\nfake\n\n" + a.write_csv(separator=";"),
    "padded-title.csv": lambda a: "Export,,,,,,\nBy:,ops,,,,,\n" + a.write_csv(),
    "sep-line.csv": lambda a: "sep=:\n" + a.write_csv(separator=":"),
    "decimal-comma.csv": lambda a: a.write_csv(separator=";", decimal_comma=True),
    "quoted-decimal-comma.csv": lambda a: a.write_csv(decimal_comma=True),
    "padded.csv": lambda a: a.select(a.columns[::-1]).write_csv().replace(",", ", "),
    "padded-quotes.csv": lambda a: a.write_csv(quote_style="always").replace(",", ", "),
    "old-mac.jsonl": lambda a: a.write_ndjson().replace("\n", "\r"),
    "array.json": lambda a: a.write_json(),
    "indented.json.gz": lambda a: json.dumps(a.to_dicts(), indent=2),
    "lines.jsonl": lambda a: a.write_ndjson(),
    "sparse.ndjson.gz": lambda a: "\ufeff" + sparse_json(a),
}


def save(path, text):
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_clean_result(accounts, screener, tmp_path, name):
    path, expected = save(tmp_path / name, SAVED[name](accounts)), screener.score(accounts)
    assert_frame_equal(screener.score(path), expected)
    assert_frame_equal(bs.Screener.train(path, id="account").score(accounts), expected)


def test_headers_match_whatever_their_case(accounts, screener):
    shouted = accounts.rename(lambda name: f" {name.upper()}")
    assert_frame_equal(screener.score(shouted), screener.score(accounts))
    expected = screener.score_one(accounts.row(0, named=True))
    assert screener.score_one(shouted.row(0, named=True)) == expected
    assert screener.score_one(shouted.to_pandas().iloc[0]) == expected


@pytest.mark.parametrize(
    ("account", "message"),
    [
        ([{"ratio": 1}], "a mapping from column to value, not list"),
        (None, "not NoneType"),
        ({"Ratio": 1, 2: 3}, "'followers', 'client', 'avatar', 'verified' are missing"),
    ],
)
def test_a_lone_account_must_name_every_column(screener, account, message):
    with pytest.raises(bs.InputError, match=message):
        screener.score_one(account)


def test_a_name_like_a_pattern_is_refused_only_where_it_is_used(accounts, screener, tmp_path):
    odd = accounts.select(pl.col("ratio").alias("^a$"), pl.exclude("verified"), "verified")
    path = save(tmp_path / "in.csv", odd.write_csv())
    assert_frame_equal(screener.score(path), screener.score(accounts))
    with pytest.raises(bs.InputError, match=r"'\^a\$' for a pattern"):
        bs.Screener.train(path)


def test_bytes_that_are_not_text_are_left_out(accounts):
    assert "token" in bs.Screener.train(accounts.to_pandas().assign(token=b"\xff")).left_out


@pytest.mark.filterwarnings("ignore:`get_extension_type`")
def test_types_that_only_pandas_has_are_read_or_left_out(accounts, screener, tmp_path):
    frame = accounts.to_pandas().assign(
        month=pd.period_range("2020-01", periods=3, freq="M").repeat(100),
        band=pd.interval_range(0, 3).repeat(100),
    )
    sparse = frame.astype({"followers": "Sparse[int]", "verified": "Sparse[float]"})
    assert_frame_equal(screener.score(sparse), screener.score(accounts))
    assert bs.Screener.train(sparse).features == (*screener.features, "month", "band")
    frame.to_parquet(tmp_path / "in.parquet")
    left_out = bs.Screener.train(tmp_path / "in.parquet", id="account").left_out
    assert list(left_out) == ["month", "band"]


def test_pandas_frames_score_like_polars_frames(accounts, screener):
    frame = accounts.to_pandas()
    for stored in (frame, frame.astype(object), frame.astype("category"), frame.convert_dtypes()):
        assert_frame_equal(screener.score(stored), screener.score(accounts))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x,lots,1,web,yes,,0", "line 203, column 'followers': 'lots' is not a number"),
        ('x,"1,234",1,web,yes,,0', "line 203, column 'followers': '1,234' is not a number"),
        ("x,1,1,web,yes,perhaps,0", "line 203, column 'verified': 'perhaps'"),
        ("x,1,234,1,web,yes,,0", "line 203: it has 8 cells, but the header has 7"),
        ("x,1,1,yes,,0", "line 203: it has 6 cells, but the header has 7"),
        ('x,1,1,"web,yes,,0', "line 203: .*quotation mark"),
        ('x,1,1,"5" disk",yes,,0', "line 203: .*double the mark"),
        ("(id),(count),,,,,", "line 203, column 'followers': .*units or headings, delete it"),
    ],
)
def test_a_bad_row_is_placed_and_nothing_is_written(accounts, screener, tmp_path, line, message):
    lines = accounts.write_csv().splitlines()
    path = save(tmp_path / "in.csv", "\n".join([*lines[:201], "", line, *lines[201:]]))
    output = save(tmp_path / "out.csv", "earlier scores")
    with pytest.raises(bs.InputError, match=f"in.csv, {message}"):
        screener.score_file(path, output)
    assert output.read_text() == "earlier scores"
    assert sorted(tmp_path.iterdir()) == [path, output]


def test_a_kept_cell_keeps_its_line_ends(accounts, screener, tmp_path):
    noted = accounts.with_columns(note=pl.lit("one\r\ntwo\rthree"))
    scores = screener.score(save(tmp_path / "in.csv", noted.write_csv()), keep=["note"])
    assert scores["note"].equals(noted["note"])


def test_numbers_in_an_unread_spelling_are_not_taken_for_names(accounts, tmp_path):
    path = save(tmp_path / "in.csv", respelt(accounts, ratio=pl.format("{}%", "ratio")))
    with pytest.raises(bs.InputError, match=r"line 2, column 'ratio': '[\d.]+%' is not a number"):
        bs.Screener.train(path)


def test_ids_with_quotes_and_line_breaks_stay_as_typed(accounts, screener, tmp_path):
    ids = [f"{row}{end}" for row in range(75) for end in ('\n,\n\n"', '" disk', " ", ', "x"')]
    odd = accounts.with_columns(account=pl.Series(ids))
    assert_frame_equal(
        screener.score(save(tmp_path / "a.csv", odd.write_csv())), screener.score(odd)
    )
    inches = accounts.with_columns(pl.col("account") + '"')
    path = save(tmp_path / "b.csv", inches.write_csv(quote_style="never"))
    assert_frame_equal(screener.score(path), screener.score(inches))


def test_a_row_that_could_be_an_account_is_not_skipped_silently(accounts, screener, tmp_path):
    header, first, *rest = accounts.write_csv().splitlines()
    path = save(tmp_path / "in.csv", "\n".join([first, header, *rest]))
    with pytest.warns(bs.BayesiftWarning, match="header is in row 2; skipped 1 full row"):
        assert_frame_equal(screener.score(path), screener.score(accounts[1:]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_text_is_read_in_the_encoding_that_is_named(accounts, tmp_path, encoding):
    accented = accounts.with_columns(pl.col("client").replace("web", "café"))
    trained = bs.Screener.train(accented, id="account")
    (tmp_path / "in.csv").write_text(accented.write_csv(), encoding=encoding)
    with pytest.raises(bs.InputError, match="--encoding"):
        trained.score(tmp_path / "in.csv")
    expected = trained.score(accented)
    assert_frame_equal(trained.score(tmp_path / "in.csv", encoding=encoding), expected)
    decomposed = accented.with_columns(pl.col("client").str.normalize("NFD"))
    assert_frame_equal(trained.score(decomposed), expected)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"\n \n", "is empty"),
        ("a.csv", b"x,fake\n", "is empty"),
        ("a.csv", b"x\xe9,fake\n1,1\n", "not UTF-8.*--encoding"),
        ("a.csv", b"x,x,fake\n1,2,1\n", "more than one column is called 'x'"),
        ("a.csv", b"x,fake\n1,0\nTotal,1\n\n", "line 3: this looks like a row of totals"),
        ("a.csv", b"id,fake,posts\na,1,2\nb,0\nc,1\n,,\n", "line 3: it has 2 cells"),
        ("a.csv", b'id,fake,posts\na,1,2\n\nb\n"","",""\n', "line 4: it has 1 cell,"),
        ("a.csv", b"x,fake\n1,0\n2,1\nlots,0\n3,1\n4\n", "line 4, column 'x': 'lots'"),
        ("a.csv", b"x,y,fake\n\n,-,-\n1,2,0\n", "line 3: this looks like a row of units"),
        ("a.json", b'[\n{"x": 1, "fake": 0},\n{"x": 2', "line 3: .*cut short or is not JSON"),
        ("a.json", b'[\n{"x": 1, "fake": 0}\n', "line 3: .*cut short"),
        ("a.json", b"[1, 2]", "line 1: each item of the array must be a JSON object"),
        ("a.json", b"[]", "is empty"),
        ("a.jsonl", b'{"x": 1, "fake": 0}\n{"x": NaN}', "line 2: .*JSON has no NaN"),
        ("a.csv", b'x,fake\n"a" and "b",0\n', "line 2: a quotation mark"),
        ("a.csv", b"x,kind\n1,real\n2,fake\n3,real\n", "'fake' is missing; its header is 'x'"),
        ("a.tsv", b"\t\nfake\tposts\n1\t2\n0\n", "line 4: it has 1 cell,"),
        ("a.csv.gz", gzip.compress(b"x,fake\n" + b"1,0\n" * 99, mtime=0)[:-9], "damaged gzip"),
        ("a.csv.gz", b"x,fake\n", "Not a gzipped file"),
        ("a.parquet", b"x,fake\n1,0\n", "cannot read"),
        ("a.jsonl", b'{"x": 1, "fake": 0}\n[1]\n', "line 2: each line must be one JSON object"),
        ("a.xlsx", b"PK", "not an xlsx workbook"),
        ("a.xls", b"PK", "use CSV"),
    ],
)
def test_an_unreadable_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(bs.InputError, match=message) as error:
        bs.Screener.train(tmp_path / name)
    assert name in str(error.value)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.csv", lambda path: pl.read_csv(path, schema_overrides={"account": pl.String})),
        (
            "out.csv.gz",
            lambda path: pl.read_csv(
                gzip.decompress(path.read_bytes()), schema_overrides={"account": pl.String}
            ),
        ),
        ("out.parquet", pl.read_parquet),
        ("out.jsonl", pl.read_ndjson),
    ],
)
def test_scores_stream_to_each_format_in_order(accounts, screener, tmp_path, name, read):
    accounts.write_parquet(tmp_path / "in.parquet")
    summary = screener.score_file(tmp_path / "in.parquet", tmp_path / name, keep=["followers"])
    written = read(tmp_path / name)
    assert written.columns == ["account", "probability", "log_odds", "flagged", "followers"]
    assert_frame_equal(written, screener.score(accounts, keep=["followers"]), check_exact=True)
    assert written["account"].equals(accounts["account"])
    assert (summary.rows, summary["flagged"]) == (300, (written["probability"] > 0.5).sum())


@pytest.mark.parametrize(
    ("name", "separator"), [("out.TSV", "\t"), ("out.tsv.gz", "\t"), ("in.tsv.scores.csv", ",")]
)
def test_only_the_last_suffix_decides_the_separator(accounts, screener, tmp_path, name, separator):
    screener.score_file(accounts, tmp_path / name)
    assert pl.read_csv(tmp_path / name, separator=separator).width == 4


def test_without_an_id_rows_are_numbered_across_tables(accounts):
    trained = bs.Screener.train(accounts)
    assert trained.score([accounts[:2], accounts[:3]])["row"].to_list() == [1, 2, 3, 4, 5]
    assert trained.score(accounts[:0]).shape == (0, 4)


def test_an_input_is_never_overwritten(accounts, screener, tmp_path):
    path = save(tmp_path / "in.csv", accounts.write_csv())
    with pytest.raises(bs.InputError, match="is also an input"):
        screener.score_file(path, tmp_path / "." / "in.csv")


def test_a_kept_column_cannot_replace_a_score(accounts, screener):
    with pytest.raises(bs.InputError, match="column 'flagged' of their own"):
        screener.score(accounts.with_columns(flagged=1), keep=["flagged"])


def test_a_writer_that_fails_is_reported(accounts, screener, tmp_path):
    nested = [accounts.with_columns(tags=[1, 2])] * 10
    with pytest.raises(bs.InputError, match=r"cannot write .*out\.csv"):
        screener.score_file(nested, tmp_path / "out.csv", keep=["tags"])
    assert not list(tmp_path.iterdir())


def test_only_a_flag_may_be_absent_from_every_line(accounts, screener, tmp_path):
    unverified = accounts.filter(pl.col("verified").is_null())
    path = save(tmp_path / "in.jsonl", sparse_json(unverified))
    assert_frame_equal(screener.score(path), screener.score(unverified))
    assert bs.Screener.train([accounts, path], id="account").held_out == (
        bs.Screener.train([accounts, unverified], id="account").held_out
    )
    with pytest.raises(bs.InputError, match="column 'ratio' is missing"):
        screener.score(save(path, sparse_json(accounts.drop("ratio"))))


def test_half_an_emoji_costs_no_json_line(accounts, screener, tmp_path):
    lines = accounts.write_ndjson().replace("{", r'{"bio": "cut \ud83d\u2026", ')
    (tmp_path / "in.jsonl").write_text(lines)
    expected = screener.score(accounts).with_columns(bio=pl.lit("cut ?\u2026"))
    assert_frame_equal(screener.score(tmp_path / "in.jsonl", keep=["bio"]), expected)


def test_a_kept_column_that_cannot_be_text_is_named(accounts, screener, tmp_path):
    text, lists, binary = (accounts.with_columns(tags=pl.lit(one)) for one in ("a", [1], b"a"))
    with pytest.raises(bs.InputError, match=r"column 'tags' holds List.*score them separately"):
        screener.score([text, lists], keep=["tags"])
    with pytest.raises(bs.InputError, match="only Parquet holds the bytes in 'tags'"):
        screener.score_file(binary, tmp_path / "out.jsonl", keep=["tags"])


def test_an_empty_frame_has_no_labels_to_evaluate(accounts, screener):
    with pytest.raises(bs.InputError, match="holds no labels"):
        screener.evaluate(accounts.clear())


def test_later_ids_take_the_type_of_the_first_if_they_stay_as_typed(accounts, screener):
    numbered = accounts.with_columns(pl.col("account").cast(pl.Int64))
    others = [numbered.cast({"account": dtype}) for dtype in (pl.String, pl.Int32)]
    assert_frame_equal(screener.score([numbered, *others]), screener.score([numbered] * 3))
    with pytest.raises(bs.InputError, match="column 'account' holds String, but Int64"):
        screener.score([numbered, accounts])


def test_a_pandas_time_may_have_any_offset(simulated):
    trained, accounts = simulated[0], simulated[1][:50]
    frame = accounts.to_pandas()
    frame["created_at"] = frame["created_at"].dt.tz_localize("UTC").dt.tz_convert("-05:30")
    assert_frame_equal(trained.score(frame), trained.score(accounts))

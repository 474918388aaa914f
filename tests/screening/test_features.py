import json
import os
import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesift as bs
from bayesift.screening.features import Age, Column, Expression, feature_from_json

AS_OF = date(2024, 3, 1)
TYPES = {"posts": "number", "bio": "text", "verified": "truth", "born": "date", "seen": "time"}
INPUTS = pl.DataFrame(
    {
        "posts": [4.0, None, 0.0],
        "bio": ["hi", None, ""],
        "verified": ["true", None, "maybe"],
        "born": [date(2024, 2, 28), None, date(2024, 3, 2)],
        "seen": [datetime(2024, 2, 29, 23, 59), None, datetime(2024, 3, 1, 0, 1)],
    }
)
CASES = [
    (Column.of("posts", TYPES), [4, None, 0]),
    (Column.of("verified", TYPES), ["true", None, "maybe"]),
    (Age.of("born", TYPES), [2, None, -1]),
    (Age.of("seen", TYPES), [1, None, 0]),
    (Expression.of("rate", "posts / seen_days", TYPES), [4, None, None]),
    (Expression.of("tenth", "posts / 10", TYPES, has_format_1_arithmetic=True), [0.4, None, 0]),
    (Expression.of("plain", "NOT verified", TYPES), [0, None, None]),
    (Expression.of("loud", "UPPER(bio)", TYPES), ["HI", None, ""]),
    (
        Expression.of("odd", "REVERSE(bio) || born_days || verified", TYPES),
        ["ih2.0true", None, None],
    ),
]
every_feature = pytest.mark.parametrize(
    ("feature", "expected"), CASES, ids=[feature.name for feature, _ in CASES]
)


@every_feature
def test_values_of_a_batch_and_of_no_rows(feature, expected):
    dtype = pl.String if isinstance(expected[0], str) else pl.Float64
    for rows in (3, 0):
        found = feature.compute(INPUTS[:rows], AS_OF)
        assert (found.name, found.dtype, found.to_list()) == (feature.name, dtype, expected[:rows])


@every_feature
def test_a_feature_survives_json_and_pickle(feature, expected):
    saved = json.loads(json.dumps(feature.to_json()))
    for copy in (feature_from_json(saved, TYPES), pickle.loads(pickle.dumps(feature))):
        assert copy == feature
        assert copy.compute(INPUTS.select(feature.inputs), AS_OF).to_list() == expected
    with pytest.raises(FrozenInstanceError):
        feature.name = "other"


@every_feature
def test_the_as_of_date_is_needed_for_ages_alone(feature, expected):
    if feature.needs_as_of:
        with pytest.raises(bs.InputError, match="needs an as-of date"):
            feature.compute(INPUTS, None)
    else:
        assert feature.compute(INPUTS, None).to_list() == expected


@pytest.mark.parametrize("name", ["posts", "bio"])
def test_a_native_column_is_the_column(name):
    computed = Column.of(name, TYPES).native.compute(name, INPUTS.select(name), np.zeros(1, int))
    assert pl.DataFrame(computed).equals(INPUTS.select(name))


@given(st.lists(st.none() | st.datetimes(datetime(1700, 1, 1), datetime(2250, 1, 1))), st.dates())
def test_an_age_counts_calendar_days(times, as_of):
    seen = pl.Series(times, dtype=pl.Datetime("us"))
    inputs = pl.DataFrame({"seen": seen, "born": seen.dt.date()})
    expected = [time and (as_of - time.date()).days for time in times]
    for column in inputs.columns:
        assert Age.of(column, TYPES).compute(inputs, as_of).to_list() == expected


def test_rows_keep_their_order_across_chunks_and_threads():
    days = pl.select(pl.int_range(100_000)).to_series().scatter([5, 40_000, 99_999], None)
    born = pl.select(born=pl.lit(AS_OF) - pl.duration(days=days))
    chunks = pl.concat([born[:3], born[3:70_001], born[70_001:]], rechunk=False)[2:]
    found = Age.of("born", TYPES).compute(chunks, AS_OF + timedelta(1))
    assert found.equals(days[2:].cast(pl.Float64) + 1)


@pytest.mark.parametrize(
    "saved",
    [
        None,
        {},
        {"sort": [], "name": "posts"},
        {"sort": "ratio", "name": "posts"},
        {"sort": "column"},
        {"sort": "column", "name": ["posts"]},
        {"sort": "column", "name": "absent"},
        {"sort": "column", "name": "born"},
        {"sort": "age", "name": "born"},
        {"sort": "age", "name": "posts_days"},
        {"sort": "expression", "name": "f", "sql": "posts"},
        {"sort": "expression", "name": "f", "sql": 7, "has_format_1_arithmetic": False},
        {"sort": "expression", "name": "f", "sql": "posts", "has_format_1_arithmetic": 1},
        {"sort": "expression", "name": "f", "sql": "absent", "has_format_1_arithmetic": False},
    ],
)
def test_a_malformed_feature_is_refused(saved):
    with pytest.raises(bs.InputError):
        feature_from_json(saved, TYPES)


FORK = """
import os, signal, polars as pl
inputs = pl.DataFrame({{"bio": ["ab"]}})
{before}
if os.fork():
    raise SystemExit(os.wait()[1] != 0)
signal.alarm(100)  # Only ends a deadlock.
import bayesift as bs
from bayesift.screening.features import Expression
for sql in ("UPPER(bio)", "REVERSE(bio)"):
    try:
        print(Expression.of("f", sql, {{"bio": "text"}}).compute(inputs, None).item())
    except bs.BayesiftError as error:
        print("spawn" if "'spawn'" in str(error) else error)
"""
NATIVE = """
from bayesift.screening.features import Expression
Expression.of("f", "LENGTH(bio)", {"bio": "text"})
"""
QUERY = "inputs.lazy().filter(pl.col('bio') > 'a').collect()"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("before", "expected"),
    [
        (NATIVE, "ba"),
        (NATIVE + QUERY, "spawn"),
        pytest.param(
            QUERY, "spawn", marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
        ),
    ],
    ids=["idle", "started", "imported later"],
)
def test_after_a_fork_polars_works_or_is_refused(before, expected):
    command = [sys.executable, "-c", FORK.format(before=before)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["AB", expected]

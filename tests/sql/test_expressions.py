import random
import re

import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import bayesift as bs
from bayesift._columns._kinds import CategoryKind, DateKind, NumberKind
from bayesift._tables._cells import read_column
from bayesift.screening.features import Expression
from bayesift.screening.sql._dialects import Dialect
from bayesift.screening.sql._features import features_of
from bayesift.screening.sql._query import Query
from bayesift.screening.trained._preparation import Preparation
from tests.screening.test_expressions import AS_OF, AWKWARD, TYPES, Generator, table

KINDS = {
    "number": NumberKind(),
    "text": CategoryKind(),
    "truth": CategoryKind(is_yes_or_no=True),
    "date": DateKind(keeps_time=False),
    "time": DateKind(),
}
# Databases change the case of these letters each in their own way.
SPECIAL = "ßΣ,İ"
DRAW = random.Random(0).choices
ROWS = table(
    **{
        name: DRAW([one for one in [*AWKWARD[type], None] if one != SPECIAL], k=120)
        for name, type in TYPES.items()
    }
)


def assert_same_values(run, dialect, sql):
    expression = Expression.of("f", sql, TYPES)
    kinds = {name: KINDS[TYPES[name]] for name in expression.inputs}
    query = Query(Dialect(dialect), "accounts")
    row = query.read("row", query.cell("row"))
    (name,) = features_of(query, Preparation(kinds, [], {"f": expression}, AS_OF), AS_OF)
    # Of 0 and -0, a database may take either for the least.
    rows = (
        ROWS.with_columns(pl.col(pl.Float64).replace(0, 0))
        if re.search("LEAST|GREATEST", sql)
        else ROWS
    )
    numbered = rows.with_columns(row=pl.int_range(len(rows)))
    found = run(numbered, query.finish([f"{row} AS n", f"{name} AS f"])).sort("n")["f"]
    inputs = pl.DataFrame(read_column(rows[name], kind) for name, kind in kinds.items())
    expected = expression.compute(inputs, AS_OF)
    close = [pytest.approx(x, rel=1e-12) if isinstance(x, float) else x for x in expected]
    assert found.to_list() == close, sql


@pytest.mark.parametrize(
    "divisor",
    [
        "-y",
        "ABS(y)",
        "CEIL(y)",
        "TRUNC(y)",
        "ROUND(y)",
        "ROUND(y / 1000, 1)",
        "POW(y, -7)",
        "POW(y, 2.5)",
    ],
)
def test_a_zero_keeps_its_sign_for_a_division(run, dialect, divisor):
    assert_same_values(run, dialect, f"1 / ({divisor})")


@pytest.mark.parametrize("symbol", "NWSB")
@given(seed=st.integers(0, 2**32))
def test_an_expression_is_refused_or_gives_the_same_values(run, dialect, symbol, seed):
    sql = Generator(seed, False)[symbol]
    try:
        assert_same_values(run, dialect, sql)
    except bs.InputError as error:
        assume("no exact equal" not in str(error))
        raise

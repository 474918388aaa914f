import random
import threading
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesift as bs
from bayesift import _core
from bayesift.screening.features import Expression, names_in
from bayesift.screening.features._polars_query import PolarsQuery

INF = float("inf")
AS_OF = date(2025, 1, 1)
TYPES = {
    "x": "number",
    "y": "number",
    "s": "text",
    "u": "text",
    "b": "truth",
    "d": "date",
    "t": "time",
}
DTYPES = {
    "number": pl.Float64,
    "text": pl.String,
    "truth": pl.String,
    "date": pl.Date,
    "time": pl.Datetime("us"),
}
AWKWARD = {
    "number": [0.0, -0.0, 1.0, 3.0, -7.0, 2.5, -0.5, 0.175, 1000.0, 1e-7, 1e20, INF, -INF],
    "text": [
        *("", " ", "a", "ab12", " a b\t", "Héllo", "ßΣ,İ", "a@b.com", "😀a\n", "50%_\\", "it's"),
        *("12", "-3", "+4", "1.5", "1e3", ".5", " 7", "nan", "inf", "3000000000", "aaa" * 9),
    ],
    "truth": ["true", "false", "maybe"],
    "date": [date(2024, 2, 29), date(2021, 1, 3), date(1969, 12, 28), date(2024, 12, 31)],
    "time": [
        datetime(2024, 2, 29),
        datetime(2024, 2, 29, 23, 59, 59, 999_999),
        datetime(1969, 12, 31, 12, 30, 1, 500_000),
        datetime(2021, 1, 3, 1),
    ],
}

# For each type its columns, its literals, and its forms, whose operands are N for a number,
# W for a whole number, S for text, B for a truth and D for a date or time.
GRAMMAR = {
    "N": (
        "x; y; d_days; t_days",
        "0; 1; 2; 0.5; 2.25; 1e3",
        """{N} + {n}; {n} - {N}; {N} * {n}; {n} / {N}; {N} / 4; {W} / {W}; - {N}; {W}; x * {B};
        ABS({N}); SQRT({N}); LN({N}); LOG1P({N}); EXP({N}); FLOOR({N}); CEIL({N}); ROUND({N});
        ROUND({N}, 2); SIGN({N}); TRUNC({N}); CBRT({N}); SIN({N}); ATAN({N}); DEGREES({N});
        COALESCE({N}, {n}); NULLIF({N}, {n}); IF({B}, {n}, {N}); LEAST({N}, {n}, {n});
        GREATEST({n}, {N}); CASE WHEN {B} THEN {n} WHEN {B} THEN {N} END; TRY_CAST({S} AS DOUBLE);
        CASE {S} WHEN {s} THEN {N} ELSE {n} END; {W}::DOUBLE""",
    ),
    "W": (
        "LENGTH(s); LENGTH(u)",
        "0; 1; 2; 3; -1; -2; 9",
        """LENGTH({S}); OCTET_LENGTH({S}); STRPOS({S}, {s}); POSITION({s} IN {S}); {W} - {w};
        {W} % {w}; {W} * {w}; - {W}; TRY_CAST({N} AS INT) % 100; TRY_CAST({S} AS INT); {B}::INT;
        EXTRACT(year FROM {D}); EXTRACT(week FROM {D}); EXTRACT(isoyear FROM {D}); MONTH({D});
        DATE_PART('dow', {D}); DATE_PART('isodow', {D}); DATE_PART('doy', {D}); QUARTER({D});
        DAY({D}); HOUR(t); MINUTE(t); EXTRACT(second FROM {D}::TIMESTAMP); t::INT % 7""",
    ),
    "S": (
        "s; u",
        "''; 'a'; ' '; 'b.'; 'é'; ''''",
        r"""LOWER({S}); UPPER({S}); TRIM({S}); LTRIM({S}); RTRIM({S}, 'a ');
        TRIM(LEADING 'a' FROM {S}); SUBSTR({S}, {w}); SUBSTRING({S} FROM {w} FOR 2);
        SUBSTR({S}, 2, {W}); LEFT({S}, {w}); RIGHT({S}, {w}); REPLACE({S}, {s}, {s});
        SPLIT_PART({S}, {s}, 2); SPLIT_PART({S}, {s}, -1); {S} || {s}; {S} || {W}; {S} || {N};
        CONCAT({S}, {s}, {W}); CONCAT_WS('-', {S}, {S}); LPAD({S}, 5); RPAD({S}, 4, 'é');
        REPEAT({S}, 2); REGEXP_REPLACE({S}, '[^0-9]', '', 'g'); REGEXP_REPLACE({S}, 'A', '$0', 'i');
        REGEXP_REPLACE({S}, '(a)|b*', '\1\0\\', 'g'); {N}::TEXT; {B}::TEXT; {D}::TEXT;
        {D}::TIMESTAMP::TEXT; COALESCE({S}, {s}); NULLIF({S}, {s}); GREATEST({S}, {s});
        CASE WHEN {B} THEN {S} ELSE {s} END""",
    ),
    "B": (
        "b",
        "TRUE; FALSE",
        r"""{N} < {n}; {N} >= {n}; {N} = {n}; {W} <> {n}; {S} <= {s}; {S} = {s}; {D} > {d};
        {D} = {d}; {B} AND {b}; {B} OR {b}; {B} XOR {B}; NOT {B}; {N} IS NULL; {S} IS NOT NULL;
        {B} IS TRUE; {B} IS NOT FALSE; {N} IS DISTINCT FROM {n}; {S} <=> {s}; {N} IN (0, 2.5);
        {N} NOT IN (1, NULL); {S} IN ('a', ''); {N} IN ({N}, 3); {N} BETWEEN {n} AND {n};
        {D} NOT BETWEEN {d} AND {d}; {S} LIKE '%a_'; {S} NOT LIKE '%\'; {S} ILIKE 'hÉ%';
        {S} LIKE '%.%'; {S} ~ '\d'; {S} !~* 'A$'; REGEXP_LIKE({S}, '^h', 'i');
        STARTS_WITH({S}, {s}); ENDS_WITH({S}, {s}); {N}::BOOLEAN""",
    ),
    "D": (
        "d; t",
        "DATE '2024-02-29'; TIMESTAMP '2021-01-03 00:30:00'",
        "{D}::DATE; {D}::TIMESTAMP; COALESCE({D}, {d}); LEAST({D}, {d})",
    ),
}
# polars rounds these otherwise than the native code, unless that keeps released arithmetic.
RELEASED_FORMS = "; {N} / 10; {W} / 7; {N} / 0.3; {N} / (1 + 2); {N} * 0.1; LOG10({N}); LOG2({N})"


class Generator:
    """Random SQL. An operand in upper case has a column in it, and one in lower case may not."""

    def __init__(self, seed, is_format_1):
        self.random, self.is_format_1, self.depth = random.Random(seed), is_format_1, 0

    def __getitem__(self, symbol):
        columns, literals, forms = GRAMMAR[symbol.upper()]
        if symbol.islower() and self.random.random() < 0.5:
            return self.pick(literals)
        if self.random.random() < self.depth / 3:
            return self.pick(columns)
        self.depth += 1
        extra = RELEASED_FORMS if self.is_format_1 and symbol in "Nn" else ""
        sql = self.pick(forms + extra).format_map(self)
        self.depth -= 1
        return f"({sql})"

    def pick(self, choices):
        return self.random.choice(choices.split(";")).strip()


def table(**columns):
    return pl.DataFrame(columns, schema={name: DTYPES[TYPES[name]] for name in columns})


def values(sql, is_format_1=False, **columns):
    expression = Expression.of("f", sql, TYPES, has_format_1_arithmetic=is_format_1)
    return expression.compute(table(**columns), AS_OF).to_list()


def through_polars(expression):
    settings = expression.variables, expression.has_format_1_arithmetic
    twin = Expression(**expression.__getstate__())
    vars(twin)["_plan"] = PolarsQuery.of(_core.Syntax(expression.sql), *settings)
    return twin


@pytest.fixture(scope="module")
def awkward():
    draw = random.Random(0).choices
    return table(**{name: draw([*AWKWARD[one], None], k=300) for name, one in TYPES.items()})


@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize("symbol", "NWSB")
@given(seed=st.integers(0, 2**32))
def test_native_equals_polars(awkward, symbol, is_format_1, seed):
    sql = Generator(seed, is_format_1)[symbol]
    expression = Expression.of("f", sql, TYPES, has_format_1_arithmetic=is_format_1)
    assert expression.native or is_format_1, sql
    found, expected = (
        one.compute(awkward, AS_OF).to_list() for one in (expression, through_polars(expression))
    )
    assert found == expected, sql


@pytest.mark.parametrize("sql", ["x % y", "x % 0.75", "POWER(x, y)", "LOG(x, y)", "LOG10(x) / 3"])
def test_native_equals_polars_to_rounding(sql):
    numbers = [0.0, 1.0, -7.0, 2.5, 1000.0, None]
    pairs = table(x=numbers).join(table(y=numbers), how="cross")
    expression = Expression.of("f", sql, TYPES)
    expected = through_polars(expression).compute(pairs, None).to_list()
    assert expression.compute(pairs, None).to_list() == pytest.approx(expected)


# Adding this to a number changes nothing, except that only polars can compute the sum.
BY_POLARS = " + 0 * LENGTH(REVERSE('a' || COALESCE(u, '')))"
either_path = pytest.mark.parametrize("suffix", ["", BY_POLARS], ids=["native", "polars"])


@either_path
@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("x / y", [None, INF, 2.0]),
        ("x / y > 10", [None, 1.0, 0.0]),
        ("x / y IS NULL", [1.0, 0.0, 0.0]),
        ("COALESCE(x / y, -1)", [-1.0, INF, 2.0]),
        ("COALESCE(COALESCE(x / y, 0) / y, -1)", [-1.0, INF, 1.0]),
        ("GREATEST(SQRT(y - 1), -1)", [-1.0, -1.0, 1.0]),
        ("CASE WHEN ABS(x / y) > 1 THEN 1 ELSE 0 END", [0.0, 1.0, 1.0]),
        ("POWER(x / y, 0)", [None, 1.0, 1.0]),
        ("TRY_CAST(s AS DOUBLE) > 0", [None, None, 1.0]),
        ("x * (1 / 86400.0)", [0.0, 1 / 86400, 4 / 86400]),
        ("1.0 / (LENGTH(s) - 3)", [INF, -1 / 3, -0.5]),
        ("LENGTH(s) / 2", [1.5, 0.0, 0.5]),
        ("- -x", [0.0, 1.0, 4.0]),
        ("LENGTH(s || '''''')", [5.0, 2.0, 3.0]),
        ("CASE WHEN s = '7' THEN LENGTH(LPAD(s, CAST(s AS INT))) END", [None, None, 7.0]),
    ],
)
def test_blanks_infinities_and_literals(sql, expected, suffix):
    sql = f"({sql}){suffix}"
    assert bool(Expression.of("f", sql, TYPES).native) == (not suffix)
    assert values(sql, x=[0, 1, 4], y=[0, 0, 2], s=["NaN", "", "7"], u=[""] * 3) == expected


@pytest.mark.parametrize(
    ("sql", "now", "released"),
    [
        ("x / 10", 0.3, 0.30000000000000004),
        ("x * (1.0 / 3)", 1.0, 0.9999998999999999),
        ("LENGTH(s) * 0.1", 0.30000000000000004, 0.3),
        ("LOG10(x + 997)", 3.0, 2.9999999999999996),
        ("ROUND(LENGTH(s) - 0.5)", 2.0, 3.0),
        ("s || 1.50", "abc1.5", "abc1.50"),
        ("s || LENGTH(s) || x", "abc33.0", "abc33.0"),
        ("(x - 3) / (x - 3) > 1", None, None),
    ],
)
def test_format_1_arithmetic_keeps_its_rounding(sql, now, released):
    assert values(sql, x=[3], s=["abc"]) == [now]
    assert values(sql, is_format_1=True, x=[3], s=["abc"]) == [released]


def test_common_released_expressions_are_native():
    for sql in ("x / d_days", "LOG10(x + 1) / 2.5", "CASE WHEN LENGTH(s) > 1.5 THEN 0.5 END"):
        assert Expression.of("f", sql, TYPES, has_format_1_arithmetic=True).native


@either_path
@pytest.mark.parametrize(
    "sql", ["x / y", "x / 10", "IF(x < 4, x / 10, 0)", "x % 0.7", "POWER(x, y / 20)"]
)
def test_a_lone_row_gets_the_value_that_it_gets_in_a_batch(sql, suffix):
    batch = values(sql + suffix, x=[3, 5], y=[10, 10], u=["", ""])
    assert batch[:1] == values(sql + suffix, x=[3], y=[10], u=[""])


def test_a_series_of_dates_is_bounded():
    sql = "ARRAY_LENGTH(GENERATE_SERIES(d, DATE '2025-01-01', INTERVAL '1 day'))"
    assert values(sql, d=[date(2024, 12, 30)]) == [3]
    with pytest.raises(bs.InputError, match="use a smaller width or count"):
        values(sql, d=[date(1000, 1, 1)])


def test_what_is_too_deep_to_rewrite_is_still_taken():
    assert values("y // 2 + " + "COALESCE(" * 40 + "x" + " / y, 1)" * 40, x=[5], y=[1]) == [5]


def test_a_long_id_keeps_its_last_digit():
    assert values("CAST(s AS BIGINT) % 10", s=["1234567890123456789"]) == [9.0]


@pytest.mark.parametrize(
    "sql",
    [
        "{} = DATE '2024-02-29'",
        "{} > '2024-02-29'::DATE",
        "{} IN (DATE '2024-02-29')",
        "{} BETWEEN DATE '2024-01-01' AND DATE '2024-02-29'",
        "COALESCE({}, DATE '2020-01-01') <= d",
        "COALESCE({}, 'never')",
        "{} + INTERVAL '1 day' = DATE '2024-03-01'",
        "CAST({} AS INT)",
        "CAST({} - DATE '2024-01-01' AS BIGINT)",
        "{} > 19782",
        "'on ' || {}",
        "STRFTIME({}, '%A')",
        "{}_days",
    ],
)
def test_what_was_written_for_a_date_means_the_same_for_a_time(sql):
    columns = {"d": [date(2024, 2, 29), None], "t": [datetime(2024, 2, 29, 15), None]}
    assert values(sql.format("t"), **columns) == values(sql.format("d"), **columns)


@either_path
@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("EXTRACT(hour FROM t)", 15),
        ("EXTRACT(hour FROM CAST(t AS TIMESTAMP))", 15),
        ("t > TIMESTAMP '2024-02-29 14:59:59.5'", 1),
        ("t::TIMESTAMP > DATE '2024-02-29'", 1),
        ("EXTRACT(epoch FROM t) - EXTRACT(epoch FROM d::TIMESTAMP)", 15 * 3600),
    ],
)
def test_a_time_keeps_its_time_of_day(sql, expected, suffix):
    columns = {"d": [date(2024, 2, 29)], "t": [datetime(2024, 2, 29, 15)], "u": [""]}
    assert values(f"({sql}){suffix}", **columns) == [expected]


def test_a_list_within_one_row_is_searched_and_reordered():
    assert values("'b' = ANY(STRING_TO_ARRAY(s, ','))", s=["a,b", "c"]) == [1.0, 0.0]
    backwards = "ARRAY_TO_STRING(ARRAY_REVERSE(STRING_TO_ARRAY(s, '.')), '.')"
    assert values(backwards, s=["a.b.c"]) == ["c.b.a"]


@pytest.mark.parametrize("is_format_1", [False, True])
@pytest.mark.parametrize(
    ("sql", "expected"),
    [("POW(x, 0.5)", 3), ("x % 7", 2), ("COT(x) < 0", 1), ("REVERSE(s) IN ('ab', 'c')", 1)],
)
def test_what_reads_one_row_is_taken_in_either_arithmetic(sql, expected, is_format_1):
    expression = Expression.of("f", sql, TYPES, has_format_1_arithmetic=is_format_1)
    assert expression.compute(pl.DataFrame({"x": [9.0], "s": ["ba"]}), None).item() == expected


def test_names_are_listed_once_in_order():
    sql = """y / "a b" + y + LENGTH(NORMALIZE(meta.os, NFC) || 'x') + YEAR("meta"."at")"""
    assert names_in("f", sql) == ["y", "a b", "meta.os", "meta.at"]


@pytest.mark.parametrize("name", ["meta.client.os", '"meta.client.os"', 'meta."client".os'])
@pytest.mark.parametrize(("function", "expected"), [("UPPER", "IOS"), ("REVERSE", "soi")])
def test_a_nested_field_is_a_column_with_dots(name, function, expected):
    expression = Expression.of("f", f"{function}({name})", {"meta.client.os": "text"})
    assert expression.compute(pl.DataFrame({"meta.client.os": ["ios"]}), None).item() == expected


def test_a_column_comes_before_an_age_of_the_same_name():
    age = Expression.of("f", "d_days + YEAR(d)", {"d": "date"})
    assert (age.inputs, age.needs_as_of) == (("d",), True)
    column = Expression.of("f", "d_days + 1", {"d": "date", "d_days": "number"})
    assert (column.inputs, column.needs_as_of) == (("d_days",), False)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("x - AVG(x)", "from that row alone"),
        ("MAX(x)", "from that row alone"),
        ("LAG(x) OVER (ORDER BY x)", "from that row alone"),
        ("x + RANDOM()", "from that row alone"),
        *(
            (sql, "from that row alone")
            for sql in (
                "CASE WHEN x > 1e9 THEN SUM(y) END",
                "x + COUNT(1)",
                "COALESCE(x, MAX(*))",
                "x = ANY(ABS(y))",
                "x > ALL(y)",
                "s = ANY(STRING_TO_ARRAY(s, ',')[1])",
                "YEAR(DATE(s))",
                "UNNEST(STRING_TO_ARRAY(s, ','))",
            )
        ),
        *((sql, "write x = 1") for sql in ("x AND y", "x OR b", "CASE WHEN x THEN 1 END")),
        ("1 + 1", "it names no column"),
        ("x + (SELECT 1)", "subquery"),
        ("x IN (/**/ SELECT y FROM read_csv('absent.csv'))", "subquery"),
        ("x * EXTRACT(year FROM current_date)", "reads the clock"),
        ("x +", r"feature 'f' = 'x \+' cannot be used"),
        ("x y", "is an operator missing"),
        ("s * 2", "cannot be used"),
        ("d", "it gives Date, not a number"),
        ("FOO(x)", "unsupported function 'foo'"),
        ("s ~ '('", "regex"),
        ("s = '\ud83d'", "half of a character"),
        ("b = 'no'", "boolean here, not text"),
        ("x > 1 OR 'Yes' <> b", "boolean here, not text"),
        ("CASE b WHEN 'no' THEN 1 ELSE 0 END", "boolean here, not text"),
        ("xx / 2", "column 'xx' is missing.*did you mean 'x'"),
        ("x_days", "column 'x_days' is missing"),
        ("client->>'os' = 'ios'", r"write client\.os$"),
        ("meta->'client'->>'os'", r"write meta\.client\.os$"),
        ("+".join("x" * 1000), "999 operators .* limit is 200"),
        ("(" * 5000 + "x" + ")" * 5000, "5,000 operators and brackets"),
        (f"x in ({'1,' * 10_000}2)", "20,008 characters, and the limit"),
        ("(" * 199 + "x" + ")" * 199, "nested too deeply"),
        ("+-" * 9000 + "x", "nested too deeply"),
        ("/*'*/x" + "+x" * 9000 + "/*'*/", "nested too deeply"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_a_bad_expression_is_refused_before_any_row(sql, cause):
    with pytest.raises(bs.InputError, match=cause):
        Expression.of("f", sql, TYPES)


def test_the_deepest_expressions_fit_a_small_stack():
    found = []

    def compute():
        found.extend(values("+".join("x" * 201), x=[1]))
        try:
            names_in("f", "/*'*/x" + "+x" * 9000 + "/*'*/")
        except bs.InputError:
            found.append("refused")

    usual = threading.stack_size(512 << 10)
    try:
        thread = threading.Thread(target=compute)
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert found == [201, "refused"]


@either_path
def test_nesting_does_not_multiply_the_work(suffix):
    sql = "COALESCE(" * 30 + "x" + " / y, 1)" * 30
    assert values(sql + suffix, x=[2**31, None], y=[2, 1], u=["", ""]) == [2, 1]


@either_path
@pytest.mark.parametrize(
    "text",
    [
        "LPAD(s, 2000000000)",
        "RPAD(s, x)",
        "REPEAT(s, x)",
        "REPLACE(" * 12 + "s" + ", 'a', 'aaaaaaaaaa')" * 12,
        "REGEXP_REPLACE(" * 12 + "s" + r", '.+', '\0\0\0\0\0\0\0\0\0\0')" * 12,
        " || ".join(["LPAD(s, 9000)"] * 9),
        "CONCAT_WS('" + "-" * 9000 + "', s, s, s)",
        "PRINTF('%2000000000s', s)",
        "ARRAY_TO_STRING(STRING_TO_ARRAY(LPAD(s, 9000), ''), '" + "-" * 9000 + "')",
        "ARRAY_LENGTH(RANGE(1, x::BIGINT))::TEXT",
    ],
    ids=lambda text: text[:12],
)
def test_text_cannot_grow_without_bound(text, suffix):
    with pytest.raises(bs.InputError, match="use a smaller width or count"):
        values(f"LENGTH({text}){suffix}", s=["a"], x=[1e15], u=[""])


@either_path
def test_long_text_may_grow_in_proportion(suffix):
    sql = "LENGTH(REPLACE(s, 'a', 'bcd') || s)" + suffix
    assert values(sql, s=["a" * 100_000], u=[""]) == [400_000]


@either_path
@pytest.mark.parametrize(
    ("sql", "column", "good", "bad"), [("s::DOUBLE", "s", "1", "many"), ("x::INT", "x", 1.0, 1e20)]
)
def test_a_failed_cast_names_its_row_and_value(sql, column, good, bad, suffix):
    cells = [good] * 40_000 + [bad, good, bad]
    chunks = pl.concat([table(**{column: cells[:7]}), table(**{column: cells[7:]})], rechunk=False)
    expression = Expression.of("f", sql + suffix.replace("(u,", f"({column}::TEXT,"), TYPES)
    with pytest.raises(bs.InputError, match=r"feature 'f'.*row 40000") as caught:
        expression.compute(chunks, None)
    assert (caught.value.row, caught.value.column, caught.value.value) == (40_000, column, bad)

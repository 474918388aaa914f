import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import bayesift as bs
from bayesift import _core, reference
from bayesift._columns._counts import Counts
from bayesift._columns._layout import CodeRange
from bayesift._columns._storage import borrow_column
from bayesift._columns._table import borrow_table
from bayesift._scoring._scorer import Scorer
from bayesift._scoring._terms import Lookup
from bayesift.reference._states import named_state
from tests.strategies import (
    DTYPES,
    class_counts,
    matrices,
    on_any_threads,
    randoms,
    row_counts,
    weightings,
)

# Either side of where comparing with every edge gives way to searching, for each vector width.
edge_counts = st.sampled_from([0, 1, 2, 8, 9, 32, 33, 64, 65, 200])


def some_edges(random, count):
    return np.sort(random.choice(np.arange(-150, 150) / 2, count, replace=False))


@given(matrices(), edge_counts, randoms)
def test_bins_match_the_reference(matrix, count, random):
    values, stored = matrix
    edges, table = some_edges(random, count), borrow_table(stored)[1]
    encoder = _core.Encoder.bins(edges.tolist())
    states = on_any_threads(lambda: encoder.encode(table, values.shape[1] - 1))
    assert_array_equal(states, reference.bin_states(values[:, -1], edges))


@given(matrices(), st.data())
def test_numeric_categories_match_the_reference(matrix, data):
    values, stored = matrix
    weights, table = data.draw(weightings(len(values))), borrow_table(stored)[1]
    limit = data.draw(st.sampled_from([2, 30, 10**6]))
    found = on_any_threads(lambda: _core.find_categories(table, [limit] * values.shape[1], weights))
    for position, column in enumerate(values.T):
        expected = reference.find_categories(column, weights)
        if len(expected) > limit:
            assert found[position] is None
            continue
        assert sorted(found[position]) == expected.tolist()
        for known in (expected, expected[::2], expected[expected >= 0]):
            states = _core.Encoder.categories(known.tolist()).encode(table, position)
            assert_array_equal(states, reference.category_states(column, known))


@given(matrices(infinities=False), st.integers(0, 70), st.booleans(), st.data())
def test_codes_match_the_reference(matrix, codes, rounds_down, data):
    values, stored = matrix
    weights, table = data.draw(weightings(len(values))), borrow_table(stored)[1]
    extents = on_any_threads(lambda: _core.code_extents(table, weights))
    assert list(zip(*extents, strict=True)) == [reference.code_extent(x, weights) for x in values.T]
    encoder = _core.Encoder.codes(codes, rounds_down)
    if (is_negative := values[:, 0] < 0).any():
        with pytest.raises(bs.InputError, match=f"row {is_negative.argmax()}: .* is negative"):
            encoder.encode(table, 0)
        values, table = abs(values), borrow_table(abs(values))[1]
    assert_array_equal(
        encoder.encode(table, 0), reference.code_states(values[:, 0], codes, rounds_down)
    )


@given(matrices(infinities=False), class_counts, st.sampled_from([0, 0, 255, 256, 0.5]), st.data())
def test_codes_in_rows_are_counted_and_scored_as_in_columns(matrix, classes, stray, data):
    random, (rows, columns) = data.draw(randoms), matrix[0].shape
    values = np.nan_to_num(abs(matrix[0]).round())
    values[random.integers(rows), random.integers(columns)] = stray
    dtype = random.choice(DTYPES[:12])
    typed = values.clip(max=127 if dtype == "i1" else 256).astype(dtype)
    weights, y = data.draw(weightings(rows)), random.integers(classes, size=rows, dtype=np.uint32)
    layouts = [CodeRange(int(count)) for count in random.integers(1, 30, columns)]
    states = [
        reference.code_states(x, one.count) for x, one in zip(typed.T * 1.0, layouts, strict=True)
    ]
    names, table = borrow_table(typed)
    counted = on_any_threads(
        lambda: [one.counts for one in Counts.of(table, layouts, (y, classes, weights))]
    )
    for found, own in zip(counted, states, strict=True):
        assert_allclose(found, reference.count(own, y, found.shape, weights), rtol=1e-10)

    width = 1 if classes == 2 else classes
    tables = [random.normal(size=(len(one), width)) for one in counted]
    terms = dict(enumerate(map(Lookup, layouts, tables)))
    scorer = Scorer(names, classes, np.zeros(width), terms)
    sums = scorer.score(table, "sums")
    assert_allclose(
        sums[:, -width:], reference.sum_terms(np.zeros(width), tables, states), atol=1e-12
    )
    assert_array_equal(sums, scorer.score(borrow_table(np.asfortranarray(typed))[1], "sums"))


TEXT_STORAGES = [
    lambda cells: cells,
    lambda cells: pd.Series(cells, dtype="str"),
    lambda cells: pd.Series(cells, dtype="string[python]"),
    lambda cells: pd.Series(cells, dtype="category"),
    lambda cells: pl.Series(["skipped", *cells], dtype=pl.String)[1:],
    lambda cells: pl.Series(cells.tolist(), dtype=pl.Categorical),
    lambda cells: pa.chunked_array([cells[:1], cells[1:]], type=pa.string()),
]


@given(
    st.lists(st.text(max_size=20), min_size=1, max_size=20),
    row_counts,
    st.sampled_from(TEXT_STORAGES),
    randoms,
)
def test_text_categories_match_the_reference(words, rows, store, random):
    cells = random.choice(np.array([*words, None], dtype=object), rows)
    if any("\0" in word for word in words):
        store = TEXT_STORAGES[0]  # pandas compares its categories as C strings.
    table, names = borrow_column(store(cells), "x"), reference.find_categories(cells)
    assert sorted(_core.find_categories(table, [100], None)[0]) == names.tolist()
    encoder = _core.Encoder.categories(names[1:].tolist())
    states = on_any_threads(lambda: encoder.encode(table, 0))
    assert_array_equal(states, reference.category_states(cells, names[1:]))


NUMBERS = [0, 1, 2, 10, 1000, -3, 0.5, 1.0, 1e9, 2**53, 2**53 + 1, np.inf]
WORDS = ["1", "01", " 1.0", "+10", "1e3", "1k", ".5", "-3", "TRUE", "false", "yes", "inf", "", "e"]
spellings = st.sampled_from([*NUMBERS, True, False, *WORDS, str(2**53 + 1)])


@given(st.lists(spellings, unique=True, max_size=8), row_counts, randoms)
def test_spellings_match_the_reference(names, rows, random):
    encoder = _core.Encoder.categories(names)
    for values, store in [
        ([*NUMBERS, True, False, *WORDS, None], lambda cells: cells),
        ([*WORDS, str(2**53 + 1), None], lambda cells: pl.Series(cells.tolist(), dtype=pl.String)),
        ([0.0, 1.0, 10.0, 1000.0, 0.5, np.inf], lambda cells: cells.astype(float)),
        ([True, False], lambda cells: cells.astype(bool)),
    ]:
        expected = np.array([named_state(value, names) for value in values])
        drawn = random.integers(len(values), size=rows)
        table = borrow_column(store(np.array(values, object)[drawn]), "x")
        assert_array_equal(encoder.encode(table, 0), expected[drawn])
        for value, state in zip(values, expected - _core.FIRST_VALUE, strict=True):
            unmatched = _core.NO_CODE if value in (None, "") else None
            assert encoder.find(value) == (state if state >= 0 else unmatched)


@given(matrices(), edge_counts, st.booleans(), randoms)
def test_numbers_find_their_intervals_in_any_order(matrix, count, is_right_closed, random):
    values, stored = matrix
    edges = some_edges(random, count)
    form = "({}, {}]" if is_right_closed else "[{}, {})"
    names = list(map(form.format, [-np.inf, *edges], [*edges, np.inf]))
    order = random.permutation(len(names))
    encoder = _core.Encoder.categories([names[at] for at in order])
    states = np.r_[_core.MISSING, _core.UNSEEN, _core.FIRST_VALUE + order.argsort()]
    limits = edges if is_right_closed else np.nextafter(edges, -np.inf)
    expected = states[reference.bin_states(values[:, 0], limits)]
    assert_array_equal(encoder.encode(borrow_table(stored)[1], 0), expected)


@pytest.mark.parametrize("middle", ["(0, 1)", "[0, 1]", "(0.5, 1]"])
def test_intervals_that_overlap_or_leave_a_gap_hold_no_number(middle):
    assert _core.Encoder.categories(["(-inf, 0]", middle, "(1, inf)"]).find(7) is None


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, object])
def test_huge_codes_stay_distinct(dtype):
    top = 2**63 - 1 if dtype is np.int64 else 2**64 - 1
    table = borrow_column(np.array([top, top - 1, 0, top - 2], dtype=dtype), "x")
    assert _core.Encoder.categories([0, top - 1, top]).encode(table, 0).tolist() == [4, 3, 2, 1]


@given(matrices(), class_counts, edge_counts, randoms, st.data())
def test_counts_match_the_reference(matrix, classes, count, random, data):
    values, stored = matrix
    edges, table = some_edges(random, count), borrow_table(stored)[1]
    labels, weights = random.integers(classes, size=len(values)), data.draw(weightings(len(values)))
    encoders = [_core.Encoder.bins(edges.tolist())] * values.shape[1]
    native_labels = (labels.astype(np.uint32), classes, weights)
    alone = [[at] for at in range(len(encoders))]
    counts = on_any_threads(lambda: _core.count_jointly(table, encoders, alone, native_labels))
    for column, found in zip(values.T, counts, strict=True):
        states = reference.bin_states(column, edges)
        assert_allclose(found, reference.count(states, labels, found.shape, weights), rtol=1e-11)

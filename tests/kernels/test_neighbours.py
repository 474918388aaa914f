import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from bayesift import _core, reference
from bayesift.screening.features import Key
from tests.strategies import on_any_threads, randoms

sizes = st.sampled_from([0, 1, 2, 30, 40_000])


@pytest.mark.parametrize(
    ("text", "style", "key"),
    [
        ("240.12.7.9", "subnet", "240.12.7.0/24"),
        ("::ffff:240.12.7.9", "ip", "240.12.7.9"),
        ("2001:0DB8:0:7:0:0:0:1", "ip", "2001:db8:0:7::1"),
        ("2001:db8:0:7:a:b:c:d", "subnet", "2001:db8:0:7::/64"),
        ("240.12.7.9/32", "ip", "240.12.7.9"),
        ("2001:db8::1/128", "subnet", "2001:db8::/64"),
        ("2001:db8::/32", "subnet", None),
        ("unknown", "subnet", None),
        ("Ann@Post.Example", "domain", "post.example"),
        ("Ann@Post.Example", "address", "ann@post.example"),
        ("ann@", "domain", None),
    ],
)
def test_keys(text, style, key):
    assert Key("a", style).of(pl.DataFrame({"a": [text]})).to_list() == [key]


@given(
    st.lists(
        st.ip_addresses().map(str)
        | st.ip_addresses(v=6).map(lambda ip: ip.exploded.upper())
        | st.text("aÉ1.:@", min_size=1, max_size=8),
        min_size=1,
    ),
    st.sampled_from(["ip", "subnet", "address", "domain"]),
)
def test_keys_match_the_reference(texts, style):
    keys = Key("a", style).of(pl.DataFrame({"a": texts}))
    assert keys.to_list() == [reference.group_key(text, style) for text in texts]


def test_a_window_holds_its_start_but_not_its_end():
    keys, times = np.array([7, 7, 7, 7, 0, 0], np.uint64), np.array([10, 0, 10, 11, 0, 1])
    counts = _core.window_counts(keys, times, np.ones(6, bool), [1, 10])
    assert counts.tolist() == [[0, 1], [0, 0], [0, 1], [2, 2], [0, 0], [0, 0]]


@given(randoms, sizes, st.sampled_from([2, 9, 5000]), st.lists(st.integers(1, 60), min_size=1))
def test_window_counts_match_the_reference(random, rows, groups, windows):
    keys = random.integers(groups, size=rows).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    arrivals = keys, random.integers(-50, 50, rows), random.random(rows) < 0.8, windows[:4]
    counts = on_any_threads(lambda: _core.window_counts(*arrivals))
    assert_array_equal(counts, reference.window_counts(*arrivals))


@given(randoms, sizes, st.sampled_from([1, 6, 9000]), st.booleans(), st.booleans())
def test_neighbour_sums_match_the_reference(random, links, accounts, is_by_key, are_means):
    hashes = random.permutation(accounts).astype(np.uint64) + 1
    first, second = random.integers(accounts, size=(2, links))
    values = random.integers(2**31, size=(accounts, random.integers(1, 20)))

    def sums():
        linker = _core.Linker(hashes, is_by_key)
        for part in np.array_split(np.arange(links), 3):
            linker.add(hashes[first[part]], hashes[second[part]])
        graph = linker.finish()[0]
        return (graph.means if are_means else graph.sums)(values.astype(np.int32))

    options = {"is_by_key": is_by_key, "are_means": are_means}
    assert_array_equal(
        on_any_threads(sums), reference.neighbour_sums(first, second, values, **options)
    )


def test_links_that_are_left_out_are_counted():
    linker = _core.Linker(np.array([1, 2, 3], np.uint64), False)
    linker.add(*np.array([[1, 2, 1, 3, 4, 0], [2, 1, 2, 3, 1, 1]], np.uint64))
    graph, *unknown_to_self_repeated = linker.finish()
    assert unknown_to_self_repeated == [2, 1, 2]
    assert graph.degrees().tolist() == [1, 1, 0]


def test_a_key_of_a_million_accounts_forms_no_pairs():
    accounts = np.arange(1, 1_000_001, dtype=np.uint64)
    (linker := _core.Linker(accounts, True)).add(accounts, np.ones_like(accounts))
    assert (linker.finish()[0].degrees() == 999_999).all()

"""Imports, threads, signals, forks and memory."""

import gc
import multiprocessing
import pickle
import subprocess
import sys
import threading
import tracemalloc
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import polars as pl
import pytest

import bayesift as bs
from bayesift._base import _forks
from bayesift._base._turns import cached_property
from tests import models


def modules_loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


@pytest.fixture(scope="module")
def rows():
    random = np.random.default_rng(0)
    y = random.integers(2, size=200_000)
    return random.standard_normal((len(y), 16)) + y[:, None], y


def test_importing_the_package_loads_no_library():
    assert not {"numpy", "polars", "sklearn"} & set(modules_loaded_by("import bayesift"))


def test_the_reference_never_loads_the_extension():
    assert "bayesift._core" not in modules_loaded_by("import bayesift.reference")


def test_scoring_with_a_saved_screener_loads_no_training_library(tmp_path):
    (tmp_path / "in.csv").write_text("posts,fake\n" + "1,0\n2,0\n7,1\n9,1\n9,0\n" * 20)
    bs.Screener.train(tmp_path / "in.csv").save(tmp_path / "model.json")
    loaded = modules_loaded_by(
        f"import os, bayesift.cli; os.chdir({str(tmp_path)!r})\n"
        "bayesift.load('model.json').score_file('in.csv', 'out.csv', reasons=1)"
    )
    assert not {"sklearn", "scipy", "matplotlib", "pydantic", "pandas", "jinja2"} & set(loaded)
    assert "numpy.random" not in loaded


def test_every_public_name_resolves():
    assert all(getattr(bs, name).__name__ == name for name in bs.__all__)
    with pytest.raises(AttributeError, match="no attribute 'Naive'"):
        _ = bs.Naive


@pytest.mark.parametrize("count", [0, -1, 1.5, "2", True])
def test_a_bad_thread_count_is_refused(count):
    with pytest.raises(bs.InputError, match="at least 1"):
        bs.set_threads(count)


def test_a_bad_thread_variable_is_named(monkeypatch):
    monkeypatch.setenv("BAYESIFT_THREADS", "many")
    bs.set_threads(None)
    with pytest.raises(bs.InputError, match="BAYESIFT_THREADS is 'many'"):
        bs.NaiveBayes().fit([[0], [1]], [0, 1])


def passes_after_a_fork(check):
    process = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*fork.*")
        process.start()
    process.join(60)
    process.kill()
    return process.exitcode == 0


@pytest.mark.parametrize("kind", ["GaussianBayes", "GaussianNB", "NaiveBayes", "WeightedBayes"])
def test_a_forked_child_can_use_threads(rows, kind):
    bs.set_threads(3)
    X, y = rows[0][:40_000], rows[1][:40_000]
    model = getattr(bs, kind)().fit(X, y)
    expected = model.predict_proba(X)

    def child():
        found = model.predict_proba(X), model.fit(X, y).predict_proba(X)
        assert (found == expected).all()

    assert passes_after_a_fork(child)


def test_a_forked_child_takes_a_polars_frame_as_a_matrix():
    frame = pl.DataFrame({"a": [2, 1], "b": [1.0, 3.0]})
    frame.to_numpy()

    def child():
        assert bs.Gaussian([0, 0], frame).cov.tolist() == [[2, 1], [1, 3]]

    assert passes_after_a_fork(child)


def test_a_forked_child_refuses_polars_before_it_reads_the_ids_to_skip(monkeypatch):
    screener = models.trained("Screener")
    monkeypatch.setattr(_forks, "_STEPS", 1)

    def child():
        with pytest.raises(bs.BayesiftError, match="'spawn'"):
            screener.score(models.ACCOUNTS, skip=[1, 2])

    assert passes_after_a_fork(child)


def test_a_forked_child_refuses_its_parents_stream_of_scores(monkeypatch):
    scores = models.trained("Screener").score_stream(models.ACCOUNTS)
    monkeypatch.setattr(_forks, "_STEPS", 1)

    def child():
        for read in (list, type(scores).__arrow_c_stream__):
            with pytest.raises(bs.BayesiftError, match="'spawn'"):
                read(scores)

    assert passes_after_a_fork(child)


def test_a_forked_child_finds_the_strengths_of_edges(rows):
    frame = pl.DataFrame(rows[0][:500, :4])
    expected = bs.edge_strengths(frame, 5).rows()

    def child():
        assert bs.edge_strengths(frame, 5).rows() == expected

    assert passes_after_a_fork(child)


def test_a_fork_finds_no_cached_property_locked():
    class Lazy:
        value = cached_property(lambda self: self.work())

        def __init__(self, work):
            self.work = work

    meeting = threading.Barrier(2)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: Lazy(lambda: [meeting.wait(), meeting.wait()]).value)
        meeting.wait()
        has_passed = passes_after_a_fork(lambda: Lazy(int).value)
        meeting.wait()
    assert has_passed


def test_an_error_pickles_even_if_its_cell_does_not():
    with pytest.raises(bs.InputError) as caught:
        bs.GaussianNB().fit([[1], [threading.Lock()]], [0, 1])
    error, copy = caught.value, pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.row) == (type(error), str(error), 1)
    assert copy.value == repr(error.value)


def test_ctrl_c_stops_a_kernel_from_another_thread(press_ctrl_c):
    # These rows take no memory but would take hours, and the timer needs the GIL to fire.
    endless = np.broadcast_to(np.zeros(1), (10**13, 1))
    table = bs._core.Table.from_matrix(endless)
    press_ctrl_c(0.1)
    with pytest.raises(KeyboardInterrupt):
        bs._core.find_categories(table, [2], None)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
def test_arrays_are_not_copied_on_the_way_in(rows, order, dtype):
    X, y = np.array(rows[0], dtype=dtype, order=order), rows[1]
    model = bs.NaiveBayes()
    tracemalloc.start()
    model.fit(X, y).predict_proba(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


@pytest.mark.parametrize("name", models.NAMES)
def test_threads_can_share_a_model_from_its_first_use(name, tmp_path):
    models.trained(name).save(path := tmp_path / "model.json")
    expected, shared = scores(name, bs.load(path)), bs.load(path)
    start = threading.Barrier(8)

    def score_often(_):
        start.wait()
        return [scores(name, shared) for _ in range(5)]

    with ThreadPoolExecutor(8) as pool:
        assert (np.array(list(pool.map(score_often, range(8)))) == expected).all()


@pytest.mark.parametrize("name", ["GaussianNB", "BayesianNetwork"])
def test_threads_that_add_batches_lose_none(name):
    shared, alone = models.trained(name), models.trained(name)
    batch = models.CLASSIFIERS[name][1:] if name in models.CLASSIFIERS else [models.NETWORK_ROWS]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: shared.partial_fit(*batch), range(40)))
    for _ in range(40):
        alone.partial_fit(*batch)
    assert (scores(name, shared) == scores(name, alone)).all()
    assert name == "BayesianNetwork" or (shared.class_count_ == alone.class_count_).all()


class Interruption:
    """Does its work in the middle of pickling the model that holds it, as a thread might."""

    def __init__(self, work):
        self.work = work

    def __reduce__(self):
        self.work()
        return int, ()


def test_a_batch_that_arrives_during_pickling_is_left_out_whole():
    model = bs.GaussianNB()
    model.interruption = Interruption(lambda: model.partial_fit([[5], [6]], ["c", "c"]))
    model.fit([[0], [1], [8], [9]], list("aabb"))
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.classes_.tolist(), len(model.classes_)) == (["a", "b"], 3)
    assert copy.predict_proba([[0]]).shape == (1, len(copy.class_count_))


def test_a_class_that_arrives_during_a_prediction_changes_no_label(monkeypatch):
    model, X = models.trained("NetworkClassifier"), models.MIXED
    expected, filled = model.predict(X), bs.NetworkClassifier._filled

    def interrupted(*arguments):
        model.partial_fit(X[:9], ["a"] * 9)
        return filled(*arguments)

    monkeypatch.setattr(bs.NetworkClassifier, "_filled", interrupted)
    assert (model.predict(X) == expected).all()


def scores(name, model):
    if name == "Screener":
        return model.score(models.ACCOUNTS, reasons=2)["log_odds"].to_numpy()
    if name == "BayesianNetwork":
        return model.predict_proba(models.NETWORK_ROWS, "fake")
    if name == "DynamicNetwork":
        return models.answers(name, model)
    return model.predict_proba(models.CLASSIFIERS[name][1])


@pytest.mark.parametrize("name", models.NAMES)
def test_arrays_outlive_their_model(name):
    model = models.trained(name)
    owners = [model, *getattr(model, "nodes", {}).values()]
    values = [getattr(one, key, None) for one in owners for key in dir(one) if key[0] != "_"]
    arrays = [scores(name, model), *(one for one in values if isinstance(one, np.ndarray))]
    copies, is_alive = deepcopy(arrays), weakref.ref(model)
    del model, owners, values
    gc.collect()
    # Freed memory of the same sizes is written over.
    _ = [np.full(array.nbytes, 255, np.uint8) for array in arrays * 50]
    assert is_alive() is None
    np.testing.assert_equal(arrays, copies)


def test_a_table_keeps_the_memory_that_it_borrows():
    X = np.ones((1000, 2))
    table, is_alive = bs._core.Table.from_matrix(X), weakref.ref(X)
    del X
    assert is_alive() is not None
    del table
    assert is_alive() is None

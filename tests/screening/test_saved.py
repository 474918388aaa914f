"""A saved screener whose parts do not fit is refused as it is loaded."""

import json
from functools import reduce
from operator import getitem

import pytest

import bayesift as bs
from bayesift._base._model_file import checksum


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (("label", "column"), None),
        (("decision",), {"cut": 0}),
        (("id",), ["account"]),
        (("scorer", "baseline"), ["inf"]),
        (("scorer", "baseline"), [1e308]),
        (("held_out", "fakes"), 300),
        (("held_out", "roc_auc"), "nan"),
        (("held_out_scores", "cells", 0), -5000),
        (("held_out_scores", "reals", 0), "nan"),
        (("held_out_scores", "fakes"), [7]),
        (("profile", 0, "counts", 2, 0), 1e308),
        (("profile", 2, "categories", 0), "other"),
        (("left_out",), [[1, 2]]),
        (("superseded",), -1),
        (("fingerprint", "coincidence"), "nan"),
        (("decision", "cut"), "nan"),
    ],
)
def test_a_damaged_part_is_refused(screener, tmp_path, path, value):
    file = tmp_path / "model.json"
    screener.save(file)
    document = json.loads(file.read_text())
    reduce(getitem, path[:-1], document["model"])[path[-1]] = value
    file.write_text(json.dumps({**document, "sha256": checksum(document["model"])}))
    with pytest.raises(bs.InputError, match="damaged model file"):
        bs.load(file)


@pytest.mark.parametrize(
    "path",
    [
        ("preparation", "inputs"),
        ("preparation", "features"),
        ("scorer", "interactions"),
        ("scorer", "interactions", 0, "terms"),
    ],
)
def test_a_repeated_part_is_refused(simulated, tmp_path, path):
    simulated[0].save(file := tmp_path / "model.json")
    document = json.loads(file.read_text())
    parts = reduce(getitem, path, document["model"])
    parts.append(parts[-1])
    file.write_text(json.dumps({**document, "sha256": checksum(document["model"])}))
    with pytest.raises(bs.InputError, match="damaged model file"):
        bs.load(file)


def test_an_expression_is_checked_as_it_is_loaded(screener, tmp_path):
    screener.save(file := tmp_path / "model.json")
    document = json.loads(file.read_text())

    def load_with(sql):
        feature = document["model"]["preparation"]["features"][0]
        feature.update(sort="expression", sql=sql, has_format_1_arithmetic=False)
        file.write_text(json.dumps({**document, "sha256": checksum(document["model"])}))
        return bs.load(file)

    assert isinstance(load_with("ratio + 0"), bs.Screener)
    for sql in (7, "absent + 1", "ratio +"):
        with pytest.raises(bs.InputError, match="damaged model file"):
            load_with(sql)

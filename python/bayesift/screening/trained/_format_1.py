"""A screener of format 1, with its readers as the kinds and settings that keep its scores."""

from bayesift._base._json import plain
from bayesift._base._types import Json
from bayesift._columns._kinds import CategoryKind, DateKind, FlagKind, NumberKind

_KINDS = {
    "number": NumberKind(),
    "zero_one": FlagKind(),
    "flag": FlagKind(blank_is_false=True),
    "name": CategoryKind(),
    "yes_no": CategoryKind(is_yes_or_no=True),
    "date": DateKind(keeps_time=False),
}


def migrated(model: Json) -> Json:
    old = model["preparation"]
    inputs = [[one["column"], plain(_KINDS[one["reader"]])] for one in old["inputs"]]
    columns = {name for name, _ in inputs}

    def feature(name: str, expr: str | None) -> Json:
        if expr is None:
            return {"sort": "column" if name in columns else "age", "name": name}
        return {"sort": "expression", "name": name, "sql": expr, "has_format_1_arithmetic": True}

    features = [feature(**one) for one in old["features"]]
    new = {"inputs": inputs, "optional": [], "features": features, "as_of_column": None}
    return model | {
        "preparation": old | new,
        "decision": model["decision"] | {"listed_share": 1.0},
        "expected": None,
        "periods": [],
        "importances": [],
        "id_fingerprint": None,
    }

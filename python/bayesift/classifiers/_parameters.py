"""An estimator's constructor arguments, to and from JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesift._layout import Bins


def parameter_to_json(value: Any) -> Any:
    if isinstance(value, Bins):
        return {"bins": value.limits}
    if isinstance(value, Mapping):
        # Pairs, because JSON would turn a column's position into a string.
        return {"pairs": [[parameter_to_json(part) for part in pair] for pair in value.items()]}
    if isinstance(value, list | tuple):
        return [parameter_to_json(item) for item in value]
    return np.asarray(value).tolist()


def parameter_from_json(json: Any) -> Any:
    if not isinstance(json, dict):
        return json
    if "bins" in json:
        return Bins(*json["bins"])
    return {key: parameter_from_json(value) for key, value in json["pairs"]}

"""An estimator's constructor arguments, to and from JSON."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import bayesift
from bayesift._layout import Bins
from bayesift._table import Columns, is_instance

_PRIOR_FIELDS = {
    "GaussianMeanPrior": ("mean", "cov", "noise_cov"),
    "NormalInverseWishart": ("mean", "kappa", "dof", "scale"),
}


def parameter_to_json(value: Any) -> Any:
    if isinstance(value, Bins):
        return {"bins": value.limits}
    if names := _PRIOR_FIELDS.get(kind := type(value).__name__):
        fields = {name: parameter_to_json(getattr(value, name)) for name in names}
        return {"prior": kind, "columns": value._space.columns.to_json(), **fields}
    if isinstance(value, Mapping) or is_instance(value, "pandas", "Series"):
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
    if "prior" in json:
        arguments = [json[name] for name in _PRIOR_FIELDS[json["prior"]]]
        prior = getattr(bayesift, json["prior"])(*arguments)
        if "columns" in json:
            columns = Columns.from_json(json["columns"])
            columns.check_width(len(prior._space), "the prior")
            prior._space = prior._space.named_like(columns)
        return prior
    return {key: parameter_from_json(value) for key, value in json["pairs"]}

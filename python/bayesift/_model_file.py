"""Model files: versioned JSON, data only. The format is described in docs/file-format.md."""

import hashlib
import json
from pathlib import Path
from typing import Any

import bayesift
from bayesift._errors import InputError, quoted
from bayesift._files import reading, replacing
from bayesift._types import FilePath, Json, is_whole

FORMAT = "bayesift"
VERSION = 1
KINDS = (
    "BayesianNetwork",
    "BernoulliNB",
    "CategoricalNB",
    "ComplementNB",
    "GaussianBayes",
    "GaussianNB",
    "MultinomialNB",
    "NaiveBayes",
    "NetworkClassifier",
    "Screener",
    "WeightedBayes",
)


def save(path: FilePath, kind: str, model: Json) -> None:
    header = {"format": FORMAT, "version": VERSION, "kind": kind, "sha256": checksum(model)}
    with replacing(path) as file:
        file.write(json.dumps({**header, "model": model}, allow_nan=False).encode() + b"\n")


def load(path: FilePath) -> Any:
    """Open a model written by its ``save`` method. Nothing in the file is run as code."""
    document = _read_document(path)
    version, kind = document.get("version"), document.get("kind")
    if is_whole(version) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, which is newer than this bayesift reads "
            f"({VERSION}); upgrade bayesift"
        )
    try:
        if version != VERSION:
            raise InputError(f"its format version is {quoted(version)}")
        if kind not in KINDS:
            raise InputError(f"this bayesift has no model called {quoted(kind)}")
        if document["sha256"] != checksum(document["model"]):
            raise InputError("its content does not match its checksum")
        return getattr(bayesift, kind)._from_json(document["model"])
    except KeyError as error:
        raise _damaged(path, f"it lacks {error}") from error
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise _damaged(path, str(error)) from error


def checksum(model: Json) -> str:
    canonical = json.dumps(model, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(canonical.encode()).hexdigest()


def _read_document(path: FilePath) -> Json:
    with reading(path), Path(path).open("rb") as file:
        # Looking at the start first refuses a huge table, given by mistake, without reading it.
        start = file.read(1024)
        is_json = b"{" in start
        content = start + file.read() if is_json else start
    if not content.strip():
        raise _damaged(path, "it is empty")
    try:
        document = json.loads(content) if is_json else None
    except (ValueError, RecursionError) as error:
        raise _damaged(path, f"it is not complete JSON: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a bayesift model file")
    return document


def _damaged(path: FilePath, cause: str) -> InputError:
    return InputError(f"{path} is a damaged model file ({cause}); restore it or train again")

"""Model files: versioned JSON, data only. See docs/reference/file-format.md."""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import os
import zlib
from pathlib import Path
from typing import Any, TypeAlias, cast

import numpy as np

import bayesift
from bayesift._base._errors import InputError, TooLarge, quoted
from bayesift._base._files import NETWORK_SUFFIXES, reading, replacing, suffix_of
from bayesift._base._limits import SpareMemory
from bayesift._base._types import FilePath, Json, is_whole

Model: TypeAlias = (
    "bayesift.Screener | bayesift.BayesianNetwork | bayesift.DynamicNetwork | bayesift.NaiveBayes"
    " | bayesift.WeightedBayes | bayesift.NetworkClassifier | bayesift.GaussianBayes"
    " | bayesift.GaussianNB | bayesift.CategoricalNB | bayesift.MultinomialNB"
    " | bayesift.BernoulliNB | bayesift.ComplementNB"
)

FORMAT = "bayesift"
VERSION = 2
MAX_BYTES = 1 << 30
# A table nests once for each of its axes, and NumPy allows 64.
MAX_DEPTH = 100

# White space, and what an editor may put first by saving as UTF-8 or UTF-16.
_LEADING = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"
# Loading holds the text so many times, and so many bytes for the object that each mark stands for.
_COPIES, _COSTS = 3, {b",": 32, b'"': 24, b":": 64, b"[": 80, b"{": 80}
_GZIP_MAGIC = b"\x1f\x8b"
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))


def save(path: FilePath, kind: str, model: Json) -> None:
    header = {"format": FORMAT, "version": VERSION, "kind": kind, "sha256": checksum(model)}
    content = json.dumps({**header, "model": model}, allow_nan=False).encode() + b"\n"
    if len(content) > MAX_BYTES:
        raise TooLarge(
            f"{_over_the_limit(path, len(content))}; pickle the model instead", file=str(path)
        )
    with replacing(path) as file:
        file.write(content)


def load(path: FilePath) -> Model:
    """Open a model that was written by its ``save`` method. Nothing in the file is run as code.

    Parameters
    ----------
    path : str or path
        A file from this release or an earlier one.

    Returns
    -------
    Screener, network or classifier
        Of the class that was saved. Tell a type checker which, with `isinstance`.

    Examples
    --------
    >>> import bayesift as bs
    >>> bs.GaussianNB().fit([[0], [1], [8], [9]], [0, 0, 1, 1]).save("model.json")
    >>> bs.load("model.json").predict([[7]])
    array([1])
    """
    try:
        return _loaded(path)
    except MemoryError:
        raise TooLarge(f"{path} needs more memory than there is to spare", file=str(path)) from None


def _loaded(path: FilePath) -> Model:
    document = _read_document(path)
    version, kind = document.get("version"), document.get("kind")
    if is_whole(version) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, which is newer than this bayesift reads "
            f"({VERSION}); upgrade bayesift",
            file=str(path),
        )
    try:
        if version not in (1, VERSION):
            raise InputError(f"its format version is {quoted(version)}")
        is_public = kind in bayesift.__all__  # type: ignore[attr-defined]
        cls: Any = getattr(bayesift, str(kind)) if is_public else None
        if not hasattr(cls, "save"):
            raise InputError(f"this bayesift has no model called {quoted(kind)}")
        if document["sha256"] != checksum(document["model"]):
            raise InputError("its content does not match its checksum")
        model = document["model"]
        if version == 1 and hasattr(cls, "_from_format_1"):
            model = cls._from_format_1(model)
        return cast("Model", cls._from_json(model))
    except KeyError as error:
        raise _damaged(path, f"it lacks {error}") from error
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise _damaged(path, str(error)) from error


def checksum(model: Json) -> str:
    canonical = json.dumps(model, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(canonical.encode()).hexdigest()


def _read_document(path: FilePath) -> Json:
    with reading(path), Path(path).open("rb") as file:
        # The name does not tell, since format 1 was saved uncompressed under any name.
        is_gzipped = file.peek().startswith(_GZIP_MAGIC)
        size = os.fstat(file.fileno()).st_size
        try:
            content = _read_content(path, gzip.GzipFile(fileobj=file) if is_gzipped else file, size)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise _damaged(path, f"it is not complete gzip: {error}") from error
    if (depth := _depth(content)) > MAX_DEPTH:
        raise _damaged(path, f"it nests {depth:,} deep, over the limit of {MAX_DEPTH}")
    try:
        # msgspec's parser would refuse UTF-16, and half a character in a name, which can be saved.
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise _damaged(path, f"it is not complete JSON: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _foreign(path)
    return document


def _read_content(path: FilePath, file: io.BufferedIOBase, size: int) -> bytearray:
    # Looking at the start first refuses a huge table, given by mistake, without reading it.
    content = bytearray(file.read(1024))
    if not content.strip():
        raise _damaged(path, "it is empty")
    if not content.lstrip(_LEADING).startswith(b"{"):
        raise _foreign(path)
    memory, needed = SpareMemory("check that it is the right file"), 0
    # A pipe or a gzipped file tells its size only by being read.
    while max(size, len(content)) <= MAX_BYTES and (chunk := file.read(1 << 20)):
        content += chunk
        needed += _COPIES * len(chunk) + sum(chunk.count(x) * cost for x, cost in _COSTS.items())
        memory.check(f"{path}: its first {len(content):,} bytes", needed, file=str(path))
    if (size := max(size, len(content))) > MAX_BYTES:
        raise TooLarge(
            f"{_over_the_limit(path, size)}; check that it is the right file", file=str(path)
        )
    return content


def _depth(content: bytearray) -> int:
    """How deep the brackets outside strings nest. The parser would recurse as deep."""
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in content else content
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~is_quote & ~np.logical_xor.accumulate(is_quote)]
    is_opening = (brackets == ord("[")) | (brackets == ord("{"))
    steps = np.where(is_opening, np.int8(1), np.int8(-1))
    return int(steps.cumsum(dtype=np.int32).max(initial=0))


def _over_the_limit(path: FilePath, size: int) -> str:
    return f"{path} takes {size:,} bytes, over the limit of {MAX_BYTES >> 20:,} MiB for a model"


def _foreign(path: FilePath) -> InputError:
    is_network = suffix_of(path)[0] in NETWORK_SUFFIXES
    remedy = "; open a network's file with BayesianNetwork.read" if is_network else ""
    return InputError(f"{path} is not a bayesift model file{remedy}", file=str(path))


def _damaged(path: FilePath, cause: str) -> InputError:
    return InputError(
        f"{path} is a damaged model file ({cause}); restore it or train again", file=str(path)
    )

"""Opening the network files of other programs."""

import gzip
import io
import math
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from bayesift import _core
from bayesift._base._errors import BayesiftError, InputError, TooLarge, prefixed, quoted, warn
from bayesift._base._files import NETWORK_SUFFIXES, reading, suffix_of
from bayesift._base._types import FilePath
from bayesift.network._declared import DeclaredNode, error_at
from bayesift.network._graph import check_node_count
from bayesift.network._nodes import ROW_TOLERANCE, DiscreteNode, Node, check_cells, node_from_rows
from bayesift.network._noisy import NoisyMaxNode
from bayesift.network._states import bad_node
from bayesift.network._xml import read_xml

MAX_BYTES = 256 << 20
_TEXT_READERS = {".bif": _core.read_bif, ".net": _core.read_net}


def read_nodes(path: FilePath, encoding: str) -> list[Node]:
    suffix, is_gzipped = suffix_of(path)
    if suffix not in NETWORK_SUFFIXES:
        raise InputError(f"{path}: a network's file ends in .bif, .net, .xml, .xdsl or .json")
    content = _content(path, is_gzipped)
    with naming(path):
        # Weka saves XMLBIF under the name .bif.
        if suffix not in _TEXT_READERS or content.startswith(b"<"):
            declared = read_xml(content)
        else:
            declared = [
                DeclaredNode(*node) for node in _TEXT_READERS[suffix](_text(content, encoding))
            ]
            declared = list(map(_from_weights, declared)) if suffix == ".net" else declared
        check_node_count(len(declared))
        by_name = {node.name: node for node in declared}
        return [_build(node, by_name) for node in declared]


@contextmanager
def naming(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BayesiftError as error:
        raise prefixed(str(path), error, file=str(path)) from None


def _content(path: FilePath, is_gzipped: bool) -> bytes:
    content = io.BytesIO()
    try:
        with reading(path), gzip.open(path) if is_gzipped else Path(path).open("rb") as file:
            # One read of the limit would allocate that much for any file.
            while content.tell() <= MAX_BYTES and (piece := file.read(1 << 20)):
                content.write(piece)
    except (EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if content.tell() > MAX_BYTES:
        raise TooLarge(f"{path} holds more than {MAX_BYTES >> 20} MiB, the limit for a network")
    return content.getvalue()


def _text(content: bytes, encoding: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{error}; name the file's encoding, such as 'latin-1'") from None


def _build(node: DeclaredNode, by_name: Mapping[str, DeclaredNode]) -> Node:
    try:
        if absent := [name for name in node.parents if name not in by_name]:
            raise InputError(f"node {quoted(absent[0])} is not declared")
        kinds = [by_name[name].states for name in node.parents]
        shape = [len(states) for states in kinds if states is not None]
        if node.states is not None and None in kinds:
            name = quoted(node.name)
            raise InputError(f"the discrete node {name} has a continuous parent; bin the parent")
        if node.is_noisy_max:
            return _noisy_max(node, shape)
        width = kinds.count(None) + 2 if node.states is None else len(node.states)
        check_cells(node.name, (*shape, width))
        _check_size(node, math.prod(shape) * width)
        return node_from_rows(
            node.name, node.states, node.parents, node.table.reshape(*shape, width)
        )
    except InputError as error:
        raise error_at(node.place, error, column=node.name) from None


def _noisy_max(node: DeclaredNode, shape: list[int]) -> Node:
    states, ends = node.states or [], np.cumsum([0, *shape])
    if not (node.table.size or node.parents):
        warn(f"node {quoted(node.name)} has no table and no edge, so it is given a uniform one")
        return DiscreteNode(node.name, states, table=np.full(len(states), 1 / max(len(states), 1)))
    _check_size(node, (1 + ends[-1]) * len(states))
    rows = node.table.reshape(1 + ends[-1], len(states))
    effects = np.split(rows[1:], ends)[1:-1]
    if node.strengths is None:
        return NoisyMaxNode(node.name, states, node.parents, effects, rows[0])
    _, *orders, more = np.split(node.strengths, ends)
    if len(more) or [sorted(order) for order in orders] != [[*range(count)] for count in shape]:
        raise bad_node(node.name, "needs strengths that list each state of each parent once")
    effects = [one[np.argsort(order)] for one, order in zip(effects, orders, strict=True)]
    return NoisyMaxNode(node.name, states, node.parents, effects, rows[0], is_falling=True)


def _from_weights(node: DeclaredNode) -> DeclaredNode:
    """Hugin divides each row by its sum. One that nearly sums to 1 is left for the node to do."""
    if not node.states or node.table.size % len(node.states):
        return node
    rows = node.table.reshape(-1, len(node.states))
    with np.errstate(all="ignore"):
        sums = rows.sum(axis=1, keepdims=True)
        are_weights = (sums > 0) & (abs(sums - 1) > ROW_TOLERANCE)
        return node._replace(table=np.where(are_weights, rows / sums, rows).ravel())


def _check_size(node: DeclaredNode, needed: int) -> None:
    if node.table.size != needed:
        raise bad_node(node.name, f"needs {needed:,} numbers, but has {node.table.size:,}")

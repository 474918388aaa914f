"""The cells of one account that is given as a mapping."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from bayesift import _core
from bayesift._base._errors import InputError, blaming
from bayesift._columns._names import Names, find_columns
from bayesift._columns._storage import is_instance

Cells = tuple[Any, ...]


def cells_of(
    account: Mapping[str, Any], names: Sequence[str], optional: Collection[str] = ()
) -> tuple[Cells, tuple[str, ...]]:
    """With the `optional` names it lacks. As in a file, an object's absent fields are blank."""
    if type(account) is dict:
        try:
            return tuple(map(account.__getitem__, names)), ()
        except KeyError:
            pass
    found = fields_in(account)
    if all(map(found.__contains__, names)):
        return tuple(map(found.__getitem__, names)), ()
    keys = Names(list(found))
    lacking = [name for name, at in zip(names, keys.find_each(names), strict=True) if at is None]
    blank = [name for name in lacking if keys.find(name.partition(".")[0]) is not None]
    absent = tuple(name for name in lacking if name in optional and name not in blank)
    cells = found | dict.fromkeys([*blank, *absent])
    with blaming("the account"):
        positions = find_columns(list(cells), names, "None means blank")
    values = list(cells.values())
    return tuple(values[at] for at in positions), absent


def fields_in(account: Mapping[str, Any]) -> dict[str, Any]:
    if type(account) is dict:
        return _core.flattened(account)
    if not (isinstance(account, Mapping) or is_instance(account, "pandas", "Series")):
        raise InputError(
            f"an account is a mapping from column to value, not {type(account).__name__}"
        )
    return _core.flattened(dict(account.items()))

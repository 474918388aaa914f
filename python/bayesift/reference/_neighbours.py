"""Counts within groups, and sums over links."""

import ipaddress
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from bayesift._base._types import Indices, Mask


def group_key(text: str, style: str) -> str | None:
    if style in ("address", "domain"):
        _, sign, domain = text.rpartition("@")
        return text.lower() if style == "address" else (sign and domain.lower()) or None
    try:
        bare = text.removesuffix("/128" if ":" in text else "/32")
        ip = ipaddress.ip_address(bare.replace("%", "?"))
    except ValueError:
        return text if style == "ip" else None
    ip = getattr(ip, "ipv4_mapped", None) or ip
    subnet = ipaddress.ip_network((ip, 24 if ip.version == 4 else 64), strict=False)
    return str(ip if style == "ip" else subnet)


def window_counts(
    keys: Indices, times: Indices, is_counted: Mask, windows: Sequence[int]
) -> Indices:
    """As (rows, windows): the counted rows with its key and with time - window <= t < time."""
    groups, moments = np.unique(keys, return_inverse=True)[1], np.unique(times)

    def places(times: Indices) -> Indices:
        return groups * (len(moments) + 1) + np.searchsorted(moments, times)

    counted = np.sort(places(times)[is_counted])
    before = [np.searchsorted(counted, places(times - window)) for window in (0, *windows)]
    return np.asarray((before[0] - np.array(before[1:])) * (keys != 0)).T


def neighbour_sums(
    first: Indices, second: Indices, values: Indices, *, is_by_key: bool, are_means: bool
) -> Indices:
    """Links name accounts by their rows in `values`, and keys by numbers. Means round down."""
    shape = len(values), second.max(initial=0) + 1 if is_by_key else len(values)
    is_kept = (first != second) | is_by_key
    links = sparse.csr_array((is_kept, (first, second)), shape)
    links = ((links if is_by_key else links + links.T) > 0).astype(np.int64)

    def combined(totals: Indices, counts: Indices) -> Indices:
        return np.asarray(totals // np.maximum(counts, 1)[:, None] if are_means else totals)

    if not is_by_key:
        return combined(links @ values, links.sum(axis=1))
    accounts, keys = links.nonzero()
    others = links.sum(axis=0)[keys] - 1
    totals = np.zeros(values.shape, np.int64)
    np.add.at(totals, accounts, combined((links.T @ values)[keys] - values[accounts], others))
    return combined(totals, np.bincount(accounts[others > 0], minlength=len(values)))

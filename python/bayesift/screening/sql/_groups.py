"""Group counts, from windows over the table. A key need only tell the same groups apart."""

from bayesift.screening.features import GroupCount, Key
from bayesift.screening.sql._inputs import DIGITS
from bayesift.screening.sql._query import Query

# What an IPv4 address starts with when it is written as an IPv6 one, in full.
_MAPPED = "0000:" * 5 + "ffff:"


def group_count(query: Query, feature: GroupCount, cell: str, time: str, is_time: bool) -> str:
    """A difference of running totals, since some databases count a sliding frame row by row."""
    key = query.let(f"{feature.key.name} key", _key(query, feature.key, cell))
    if not is_time:
        scaled = f"{time} * {query.dialect.number(feature.clock.unit)}"
        time = query.let("arrival", f"CAST(round({scaled}) AS BIGINT)")

    def before(microseconds: int) -> str:
        frame = f"RANGE BETWEEN UNBOUNDED PRECEDING AND {microseconds + 1} PRECEDING"
        return f"count({time}) OVER (PARTITION BY {key} ORDER BY {time} {frame})"

    count = f"{before(0)}\n      - {before(feature.microseconds)}"
    return f"CASE WHEN {key} IS NOT NULL AND {time} IS NOT NULL THEN\n      {count}\n    END"


def _key(query: Query, key: Key, cell: str) -> str:
    dialect = query.dialect
    if key.style == "value":
        return cell
    if key.style in ("address", "domain"):
        address = query.let(f"{key.column} key", query.with_case("lower", cell))
        domain = f"CASE WHEN {address} LIKE '%@%' THEN {dialect.part(address, '@', -1)} END"
        return address if key.style == "address" else f"NULLIF({domain}, '')"
    full = _in_full(query, key.column, cell)
    if key.style == "ip":
        return f"coalesce({full}, {cell})"
    return f"substr({full}, 1, CASE WHEN {full} LIKE '{_MAPPED}%' THEN 37 ELSE 19 END)"


def _in_full(query: Query, column: str, cell: str) -> str:
    """An IP address as eight groups of four hex digits, and any other text as NULL."""
    dialect = query.dialect

    def let(hint: str, sql: str) -> str:
        return query.let(f"{column} {hint}", sql)

    def occurrences(text: str, part: str) -> str:
        return f"(length({text}) - length(replace({text}, '{part}', '')))"

    prefix = f"CASE WHEN {cell} LIKE '%:%' THEN '/128' ELSE '/32' END"
    bare = f"substr({cell}, 1, length({cell}) - length({prefix}))"
    cell = let("bare", f"CASE WHEN {cell} LIKE '%' || {prefix}\n      THEN {bare} ELSE {cell} END")
    end = let("end", dialect.part(cell, ":", -1))
    parts = [let("part", dialect.part(end, ".", at)) for at in range(1, 5)]
    are_digits = "length({0}) BETWEEN 1 AND 3 AND " + dialect("ltrim", "{0}", DIGITS) + " = ''"
    octets = [
        let("octet", f"CASE WHEN {are_digits.format(one)} THEN CAST({one} AS INTEGER) % 256 END")
        for one in parts
    ]
    dotted = " || '.' || ".join(dialect("text", one) for one in octets)
    start = f"substr({cell}, 1, length({cell}) - length({end}))"
    halves = (dialect("hex", f"{high} * 256 + {low}") for high, low in (octets[:2], octets[2:]))
    as_hex = " || ':' || ".join(halves)
    six = let(
        "as ipv6",
        f"lower(CASE WHEN {end} = {dotted}\n      THEN coalesce(NULLIF({start}, ''), '::ffff:') "
        f"|| {as_hex}\n      ELSE {cell} END)",
    )
    ends = (f"CASE WHEN {six} LIKE '{one}' THEN '0' ELSE '' END" for one in ("::%", "%::"))
    padded = let("padded", f" || {six} || ".join(ends))
    zeros = f"substr('{':0' * 7}', 1, 2 * abs(8 - {occurrences(padded, ':')}))"
    is_plain = dialect("ltrim", six, "'0123456789abcdef:'") + " = ''"
    has_room = (
        f"{occurrences(six, '::')} <= 2 AND ({occurrences(six, ':')} < 8 OR {six} <> {padded})"
    )
    whole = let(
        "expanded",
        f"CASE WHEN {is_plain} AND {has_room}\n      "
        f"THEN replace({padded}, '::', {zeros} || ':') END",
    )
    groups = [let("group", dialect.part(whole, ":", at)) for at in range(1, 9)]
    fits = " AND ".join(f"length({one}) BETWEEN 1 AND 4" for one in groups)
    joined = " || ':' || ".join(f"substr('000' || {one}, length({one}))" for one in groups)
    return let(
        "in full", f"CASE WHEN {occurrences(whole, ':')} = 7 AND {fits}\n      THEN {joined} END"
    )

"""Arithmetic and dates. Where a float gives NaN or infinity, a database may stop instead."""

import math
from datetime import timedelta

from bayesift.screening.sql._dialects import Untranslatable
from bayesift.screening.sql._terms import SqlValue, SyntaxNode, Writer

DAY = timedelta(1) / timedelta(microseconds=1)

# Each function with the arguments that it takes.
_DOMAINS = {
    "sqrt": "{} >= 0",
    **dict.fromkeys(("asin", "acos"), "abs({}) <= 1"),
    **dict.fromkeys(("sin", "cos", "tan"), "abs({}) < 1e308"),
}
_FACTORS = {"degrees": 180 / math.pi, "radians": math.pi / 180}
_BASES = {"log2": 2, "log10": 10}
_CALENDAR = {"year": "%Y", "month": "%m", "day": "%d", "doy": "%j"}
_SYNONYMS = {"isoweek": "week", "dayofmonth": "day", "dayofyear": "doy", "dayofweek": "dow"}
# The microseconds in each, and how many make the next.
_CLOCK = {"hour": (3600e6, 24), "minute": (60e6, 60), "second": (1e6, 60)}


def of_numbers(write: Writer, node: SyntaxNode, terms: list[SqlValue]) -> str:
    numbers = list(map(write.number, terms))
    if node.operation == "round":
        return _rounded(write, node, numbers[0])
    if len(numbers) == 1:
        sql = _of_one(write, node.operation, numbers[0])
    else:
        sql = write.form("without nan", _of_two(write, node, *numbers))
    # No whole number is -0.
    return f"({sql} + 0)" if node.type == "whole" and node.operation != "+" else sql


def day_of(write: Writer, microseconds: str) -> str:
    return write.floor(f"{microseconds} / {write.constant(DAY)}")


def date_part(write: Writer, name: str, microseconds: str) -> str:
    def remainder(sql: str, modulus: int) -> str:
        return f"({(x := write.let(sql))} - {modulus} * {write.floor(f'{x} / {modulus}')})"

    def calendar(part: str, day: str) -> str:
        return write.form("float", write.form("calendar", day, part.upper(), _CALENDAR[part]))

    if (name := _SYNONYMS.get(name, name)) == "epoch":
        return f"({microseconds} / 1e6)"
    if name in _CLOCK:
        return remainder(write.floor(f"{microseconds} / {_CLOCK[name][0]:.0f}"), _CLOCK[name][1])
    day = write.let(day_of(write, microseconds))
    if name in _CALENDAR:
        return calendar(name, day)
    if name == "quarter":
        return write.floor(f"({calendar('month', day)} + 2) / 3")
    # The first day of 1970 was a Thursday, and a week belongs to the year of its Thursday.
    if name == "dow":
        return remainder(f"{day} + 4", 7)
    since_monday = remainder(f"{day} + 3", 7)
    if name == "isodow":
        return f"({since_monday} + 1)"
    thursday = f"({day} - {since_monday} + 3)"
    if name == "isoyear":
        return calendar("year", thursday)
    return write.floor(f"({calendar('doy', thursday)} + 6) / 7")


def _of_one(write: Writer, name: str, x: str) -> str:
    match name:
        # SQLite's own minus never gives -0, and its abs keeps one.
        case "+" | "-":
            return f"({x} * {name}1)"
        case "abs":
            return f"(abs({x}) + 0)"
        case "atan":
            return f"atan({x})"
        case "sign":
            return f"CASE WHEN {(x := write.let(x))} = 0 THEN {x} ELSE sign({x}) END"
        case "cbrt":
            return write.form(name, x)
        case "floor":
            return write.floor(x)
        case "ceil" | "ceiling":
            return f"({write.floor(f'({x} * -1)')} * -1)"
        case "trunc":
            return write.truncated(x)
        case "ln":
            return _ln(write, x)
        case "log1p":
            # The last factor makes up for the rounding of u.
            u = write.let(f"1 + {(x := write.let(x))}")
            near = f"WHEN {u} = 1 THEN {x} WHEN abs({x}) < 0.5 THEN ln({u}) * ({x} / ({u} - 1))"
            return f"CASE {near} ELSE {_ln(write, u)} END"
        case "exp":
            x, infinity = write.let(x), write.constant(math.inf)
            return (
                f"CASE WHEN {x} > 709.78 THEN {infinity} WHEN {x} < -745 THEN 0 ELSE exp({x}) END"
            )
    if name in _FACTORS:
        return f"({x} * {write.constant(_FACTORS[name])})"
    if name in _BASES:
        x, base = write.let(x), write.constant(_BASES[name])
        log = write.let(f"{_ln(write, x)} / {write.constant(math.log(_BASES[name]))}")
        if write.has_format_1_arithmetic:
            return log
        # A whole power gives its exponent exactly.
        whole = write.let(f"CASE WHEN abs({log}) < 300 THEN {write.floor(f'{log} + 0.5')} END")
        return f"CASE WHEN power({base}, {whole}) = {x} THEN {whole} ELSE {log} END"
    return f"CASE WHEN {_DOMAINS[name].format(x := write.let(x))} THEN {name}({x}) END"


def _of_two(write: Writer, node: SyntaxNode, x: str, y: str) -> str:
    match node.operation:
        case "+" | "-" | "*":
            # DuckDB's NULLIF writes its first operand twice.
            x, y = (write.let(one) if "NULLIF" in one else one for one in (x, y))
            return f"({x} {node.operation} {y})"
        case "/" if write.has_format_1_arithmetic and _is_constant(node.operands[1]):
            return f"({x} * {_divided(write, write.constant(1), y)})"
        case "/":
            return _divided(write, x, y)
        case "log":
            return _divided(write, _ln(write, x), _ln(write, y))
        case "atan2":
            return f"atan2({x}, {y})"
    x, y = write.let(x), write.let(y)
    if node.operation in ("pow", "power"):
        return (
            f"CASE WHEN {x} = 0 AND {y} < 0 "
            f"THEN {write.form('divide', write.constant(1), f'power({x}, - {y})')} "
            f"WHEN {x} >= 0 OR {y} = {write.floor(y)} THEN power({x}, {y}) "
            f"WHEN {x} = {write.constant(-math.inf)} THEN power(- {x}, {y}) END"
        )
    if write.query.dialect.has("remainder"):
        return write.form("remainder", x, y)
    if node.operands[1].type != "whole":
        raise Untranslatable("a remainder of a division by a float")
    return f"({x} - {y} * trunc({x} / NULLIF({y}, 0)))"


def _divided(write: Writer, x: str, y: str) -> str:
    return write.form("divide", write.let(x), write.let(y))


def _ln(write: Writer, x: str) -> str:
    x = write.let(x)
    return f"CASE WHEN {x} > 0 THEN ln({x}) WHEN {x} = 0 THEN {write.constant(-math.inf)} END"


def _rounded(write: Writer, node: SyntaxNode, x: str) -> str:
    """A half goes to the even neighbour."""
    if node.type != "float":
        return x
    scale = write.constant(10 ** int(node.settings[0]) if node.settings else 1)
    x = write.let(x)
    scaled = write.let(f"CASE WHEN abs({x}) < 1e50 THEN {x} * {scale} END")
    low = write.let(write.floor(scaled))
    is_odd = f"{write.floor(f'{low} / 2')} * 2 <> {low}"
    is_up = f"{scaled} - {low} > 0.5 OR {scaled} - {low} = 0.5 AND {is_odd}"
    # low + 1, but -0 for -1, so that a division by it has the right sign.
    return f"coalesce(CASE WHEN {is_up} THEN (-1 - {low}) * -1 ELSE {low} END / {scale}, {x})"


def _is_constant(node: SyntaxNode) -> bool:
    return node.operation != "column" and all(map(_is_constant, node.operands))

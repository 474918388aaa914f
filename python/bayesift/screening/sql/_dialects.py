"""SQL dialects. Names and text are quoted by sqlglot."""

import math
import re
from dataclasses import dataclass

from bayesift._base._errors import BayesiftError, InputError, check_choice, quoted

try:
    from sqlglot import exp
except ImportError:
    raise BayesiftError("writing SQL needs sqlglot; install bayesift's extra 'sql'") from None

TITLES = {"duckdb": "DuckDB", "postgres": "PostgreSQL", "spark": "Spark", "sqlite": "SQLite"}
# In one SELECT.
MOST_COLUMNS = {"postgres": 1664, "sqlite": 2000}

# For each operation, its form in any database that is not named. None where it has none.
_FORMS: dict[str, dict[str, str | None]] = {
    "float": {
        "": "CAST({0} AS DOUBLE)",
        "postgres": "CAST({0} AS DOUBLE PRECISION)",
        "sqlite": "CAST({0} AS REAL)",
    },
    # PostgreSQL would calculate with two literals as decimals.
    "float literal": {"": "{0}", "postgres": "{0}::float8"},
    "text": {"": "CAST({0} AS TEXT)", "spark": "CAST({0} AS STRING)"},
    "without nan": {"": "NULLIF({0}, {nan})", "sqlite": "{0}"},
    # SQLite would make 0 of a word, or of an empty text.
    "number cell": {
        "": "NULLIF(CAST({0} AS {float}), {nan})",
        "sqlite": "CASE WHEN {0} = CAST({0} AS NUMERIC) THEN CAST({0} AS REAL) END",
    },
    # Spark spells a float of ten million or more with an exponent.
    "text cell": {
        "": "CAST({0} AS TEXT)",
        "spark": "CASE WHEN typeof({0}) IN ('double', 'float') AND CAST({0} AS STRING) LIKE '%E%' "
        "THEN regexp_replace(CAST(TRY_CAST(CAST({0} AS STRING) AS DECIMAL(38, 18)) AS STRING), "
        "'[.]?0+$', '') ELSE CAST({0} AS STRING) END",
    },
    # A cast would add /32 to an inet.
    "address cell": {"postgres": "(to_jsonb({0}) #>> '{{}}')"},
    "day cell": {"": "CAST({0} AS DATE)", "sqlite": "substr({0}, 1, 10)"},
    # A time without a zone is in UTC, whatever the session's zone is.
    "microseconds": {
        "duckdb": "epoch_us({0})",
        "postgres": "CAST(EXTRACT(EPOCH FROM {0}) * 1000000 AS BIGINT)",
        "spark": "unix_micros(CASE WHEN typeof({0}) = 'timestamp' THEN CAST({0} AS TIMESTAMP) "
        "ELSE CAST(CAST(CAST({0} AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP) END)",
        # Its own functions round to milliseconds.
        "sqlite": "(strftime('%s', substr({0}, 1, 19) || ltrim(substr({0}, 20), '.0123456789')) "
        "* 1000000 + CAST(CASE WHEN substr({0}, 20, 1) = '.' THEN "
        "round(CAST(substr({0}, 20, 7) AS REAL) * 1000000) ELSE 0 END AS INTEGER))",
    },
    "today": {
        "": "(CURRENT_DATE - DATE '1970-01-01')",
        "spark": "unix_date(CURRENT_DATE)",
        "sqlite": "(strftime('%s', CURRENT_DATE) / 86400)",
    },
    "calendar": {
        "": "EXTRACT({1} FROM DATE '1970-01-01' + CAST({0} AS INTEGER))",
        "sqlite": "strftime('{2}', {0} * 86400, 'unixepoch')",
    },
    "floor": {
        "": "floor({0})",
        # Spark's gives an integer, which has no -0.
        "spark": "CASE WHEN {0} <> 0 AND abs({0}) < 1e16 THEN CAST(floor({0}) AS DOUBLE) "
        "ELSE {0} END",
    },
    # As floats divide: 1 / 0 is infinite, with the signs of both.
    "divide": {
        "": "CASE WHEN {1} <> 0 THEN {0} / {1} WHEN {1} = 0 THEN "
        "{0} * sign(atan2({1}, -1)) * {inf} END",
        "duckdb": "({0} / {1})",
        "spark": "CASE WHEN {1} <> 0 THEN {0} / {1} ELSE {0} * power({1}, -1) END",
    },
    "remainder": {"": "({0} % NULLIF({1}, 0))", "postgres": None, "sqlite": "mod({0}, {1})"},
    "cbrt": {"": "cbrt({0})", "sqlite": None},
    "same": {"": "({0} IS NOT DISTINCT FROM {1})", "sqlite": "({0} IS {1})"},
    "least": {"": "least({0}, {1})", "sqlite": "coalesce(min({0}, {1}), {0}, {1})"},
    "greatest": {"": "greatest({0}, {1})", "sqlite": "coalesce(max({0}, {1}), {0}, {1})"},
    "in order of bytes": {"": "{0}", "postgres": '{0} COLLATE "C"'},
    "character": {"": "chr({0})", "sqlite": "char({0})"},
    "hex": {"": "to_hex({0})", "spark": "hex({0})", "sqlite": "printf('%x', {0})"},
    "bytes": {
        "": "octet_length({0})",
        "duckdb": "strlen({0})",
        "sqlite": "length(CAST({0} AS BLOB))",
    },
    "position": {"": "instr({0}, {1})", "postgres": "strpos({0}, {1})"},
    # With nothing to replace, SQLite passes over a NULL.
    "replace": {
        "": "replace({0}, {1}, {2})",
        "sqlite": "(replace({0}, {1}, {2}) || substr({2}, 1, 0))",
    },
    "trim": {"": "trim({0}, {1})", "postgres": "btrim({0}, {1})", "spark": "btrim({0}, {1})"},
    "ltrim": {"": "ltrim({0}, {1})", "spark": "trim(LEADING {1} FROM {0})"},
    "rtrim": {"": "rtrim({0}, {1})", "spark": "trim(TRAILING {1} FROM {0})"},
    "part": {
        "": "split_part({0}, {1}, {2})",
        "sqlite": "coalesce(json_extract('[' || replace(json_quote({0}), {1}, '\",\"') || ']', "
        "'$[{3}]'), '')",
    },
    "composed": {"duckdb": "nfc_normalize({0})", "postgres": "normalize({0}, NFC)"},
    # PostgreSQL goes by its locale and SQLite knows only ASCII, so they are given the letters.
    "case": {
        "duckdb": "{1}({0})",
        "postgres": 'CASE WHEN octet_length({0}) = length({0}) THEN {1}({0} COLLATE "C") '
        "ELSE translate({0}, (SELECT {2} FROM {4}), (SELECT {3} FROM {4})) END",
        "spark": "{1}(replace(replace({0}, '\u03a3', '\u03c3'), '\u0130', 'I'))",
        "sqlite": "CASE WHEN {0} GLOB '*[^ -~]*' THEN (WITH RECURSIVE _walk(_at, _done) AS (SELECT "
        "1, '' UNION ALL SELECT _at + 1, _done || coalesce(nullif(substr({3}, instr({2}, "
        "substr({0}, _at, 1)), 1), ''), substr({0}, _at, 1)) FROM _walk, {4} WHERE _at <= "
        "length({0})) SELECT _done FROM _walk WHERE _at > length({0})) ELSE {1}({0}) END",
    },
    "matches": {
        "duckdb": "regexp_matches({0}, {1})",
        "postgres": "({0} ~ {1})",
        "spark": "({0} RLIKE {1})",
    },
    "replace matches": {
        "": "regexp_replace({0}, {1}, {2}, 'g')",
        "spark": "regexp_replace({0}, {1}, {2})",
        "sqlite": None,
    },
    "each match": {
        "duckdb": "unnest(regexp_extract_all({0}, {1}))",
        "postgres": "(regexp_matches({0}, {1}, 'g'))[1]",
        "spark": "explode(regexp_extract_all({0}, {1}, 0))",
    },
    # The columns {0} of the table {1}, with each number from 1 to {2} as _at.
    "each position": {
        "duckdb": "SELECT {0}, unnest(generate_series(1, {2})) AS _at FROM {1}",
        "postgres": "SELECT {0}, generate_series(1, {2}) AS _at FROM {1}",
        "spark": "SELECT {0}, explode(sequence(1, {2})) AS _at FROM {1}",
        "sqlite": "SELECT {0}, key + 1 AS _at FROM {1}, "
        "json_each('[0' || replace(hex(zeroblob({2} - 1)), '00', ',0') || ']')",
    },
    "code point": {"": "\\x{{{0:X}}}", "postgres": "\\U{0:08X}"},
    "end of text": {"": "$", "spark": "\\z"},
    # The element {1} of the numbers {0}, counting from 0.
    "element": {
        "duckdb": "([{0}])[{1} + 1]",
        "postgres": "(CAST(ARRAY[{0}] AS DOUBLE PRECISION[]))[{1} + 1]",
        "spark": "array({0})[{1}]",
        "sqlite": "json_extract('[{0}]', '$[' || ({1}) || ']')",
    },
    # The table with a dotted column for each field of a struct.
    "flattened": {
        "": "{0}",
        "duckdb": "(SELECT unnest(_row, recursive := true, keep_parent_names := true) "
        "FROM {0} AS _row)",
    },
    "values": {"": "VALUES{0}", "spark": "SELECT * FROM VALUES{0}"},
    "row number": {
        "": "ROW_NUMBER() OVER ()",
        "spark": "ROW_NUMBER() OVER (ORDER BY monotonically_increasing_id())",
    },
    # Without it, a step's expressions are copied to each place that uses them.
    "end of step": {"": "", "postgres": "\n  OFFSET 0", "sqlite": "\n  LIMIT -1 OFFSET 0"},
}


class Untranslatable(Exception):
    """The database has no exact equal of what the message names."""


@dataclass(frozen=True)
class Dialect:
    key: str

    def __post_init__(self) -> None:
        check_choice("dialect", self.key, TITLES)

    def __call__(self, operation: str, *operands: object) -> str:
        """An operand may be written more than once."""
        if (form := self._form(operation)) is None:
            raise Untranslatable("regular expressions" if "match" in operation else operation)
        kind = "DOUBLE PRECISION" if self.key == "postgres" else "DOUBLE"
        infinity = "9e999" if self.key == "sqlite" else f"CAST('Infinity' AS {kind})"
        return form.format(*operands, float=kind, nan=f"CAST('NaN' AS {kind})", inf=infinity)

    def has(self, operation: str) -> bool:
        return self._form(operation) is not None

    def name(self, name: str) -> str:
        # Spark fills in ${...} before it parses.
        if "\0" in name or not name or (self.key == "spark" and "${" in name):
            raise InputError(f"{TITLES[self.key]} cannot take the name {quoted(name)}; rename it")
        return exp.to_identifier(name, quoted=True).sql(self.key)

    def text(self, text: str) -> str:
        if "\0" in text and self.key == "postgres":
            # No text there can equal it.
            return "NULL"
        # A driver may end the query at a NUL, or change the ends of its lines.
        breaks = r"([\0\r])|(?<=\$)(?=\{)" if self.key == "spark" else r"([\0\r])"
        parts = [
            self("character", ord(part)) if at % 2 else exp.Literal.string(part).sql(self.key)
            for at, part in enumerate(re.split(breaks, text))
            if part is not None
        ]
        return parts[0] if len(parts) == 1 else f"({' || '.join(parts)})"

    def number(self, number: float) -> str:
        """With an exponent, since a database takes 0.1 for a decimal."""
        if math.isinf(number):
            infinity = "9e999" if self.key == "sqlite" else self("float", "'Infinity'")
            return infinity if number > 0 else f"(-{infinity})"
        # SQLite may round the shortest spelling to the next float.
        digits = f"{number:.17g}" if self.key == "sqlite" else repr(float(number))
        return digits if "e" in digits else f"{digits.removesuffix('.0')}e0"

    def limit(self, number: float) -> str:
        """For a comparison with a float."""
        is_whole = abs(number) < 2**31 and number == int(number)
        return str(int(number)) if is_whole else self.number(number)

    def part(self, text: str, separator: str, position: int) -> str:
        """Counting from 1, or back from -1. Empty if there is none."""
        if self.key == "sqlite" and not re.fullmatch(r"[ !#-/:-@\[\]-`{-~]+", separator):
            raise Untranslatable("split_part at a letter, a digit or a quotation mark")
        index = position - 1 if position > 0 else f"#{position}"
        return self("part", text, self.text(separator), position, index)

    def one_of(self, characters: str) -> str:
        """A pattern for any of these, which are in increasing order."""
        codes = set(map(ord, characters))
        starts = sorted(code for code in codes if code - 1 not in codes)
        ends = sorted(code for code in codes if code + 1 not in codes)
        runs = (dict.fromkeys(run) for run in zip(starts, ends, strict=True))
        return f"[{''.join('-'.join(self('code point', one) for one in run) for run in runs)}]"

    def _form(self, operation: str) -> str | None:
        forms = _FORMS[operation]
        return forms.get(self.key, forms.get(""))

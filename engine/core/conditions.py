"""Spark's code and parameters for the conditions that programs test for.

An error leaves a task as its text alone, so the parameters are read back from the message.
"""

import re

# For each, its SQLSTATE, and a pattern of our message whose groups have the names of Spark's parameters.
_CONDITIONS = {
    "AMBIGUOUS_REFERENCE": ("42704", r"(?P<name>`.*?`) could be any of"),
    "ARITHMETIC_OVERFLOW": ("22003", ""),
    "CANNOT_PARSE_TIMESTAMP": ("22007", ""),
    "CAST_INVALID_INPUT": ("22018", r"The value (?P<expression>'.*') is malformed"),
    "CAST_OVERFLOW": ("22003", ""),
    "COLUMN_ALREADY_EXISTS": ("42711", ""),
    "DATATYPE_MISMATCH": ("42K09", ""),
    "DIVIDE_BY_ZERO": ("22012", ""),
    "FIELD_NOT_FOUND": ("42704", r"has no field (?P<fieldName>`.*?`)\."),
    "INVALID_ARRAY_INDEX": ("22003", r"index (?P<indexValue>\S+) in an array of (?P<arraySize>\d+)"),
    "MISSING_AGGREGATION": ("42803", ""),
    "NUM_COLUMNS_MISMATCH": ("42826", ""),
    "PARSE_SYNTAX_ERROR": ("42601", r"at or near (?P<error>'.*?'), on line"),
    "PATH_ALREADY_EXISTS": ("42K04", r"\] (?P<outputPath>.*) already exists"),
    "PATH_NOT_FOUND": ("42K03", r"does not exist: (?P<path>.*)"),
    "SCHEMA_NOT_FOUND": ("42704", r"no database (?P<schemaName>`.*?`)\."),
    "SQL_CONF_NOT_FOUND": ("42K0I", r'(?P<sqlConf>".*") cannot'),
    "TABLE_OR_VIEW_ALREADY_EXISTS": ("42P07", r"(?P<relationName>`.*?`) already exists"),
    "TABLE_OR_VIEW_NOT_FOUND": ("42P01", r"no table or view (?P<relationName>`.*?`)\."),
    "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS": ("42P07", r"(?P<relationName>`.*?`) already exists"),
    "UNRESOLVED_COLUMN": ("42703", r"no column (?P<objectName>`.*?`)\.(?: [^\[]*\[(?P<proposal>.*)\])?"),
    "UNRESOLVED_ROUTINE": ("42883", r"function (?P<routineName>`.*?`)"),
    "USER_RAISED_EXCEPTION": ("P0001", r"\] (?P<errorMessage>.*)"),
    "WRONG_NUM_ARGS": ("42605", r"(?P<functionName>`.*?`) takes"),
}


def _entry(condition: str | None) -> tuple[str | None, str]:
    return _CONDITIONS.get((condition or "").partition(".")[0], (None, ""))


def sql_state(condition: str | None) -> str | None:
    return _entry(condition)[0]


def parameters_in(message: str, condition: str | None) -> dict[str, str]:
    found = re.search(_entry(condition)[1], message)
    return {name: text for name, text in found.groupdict().items() if text} if found else {}

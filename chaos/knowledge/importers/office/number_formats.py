"""A number as Excel shows it under a format such as `0"天"`, `#,##0.00 [$€-407]`, `0.0%` or `000-0000`."""

import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\!_*].|general|g/通用格式|e[+-]|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_COMPARE |= {"=": operator.eq, "<>": operator.ne}
_DIGITS = ("0", "#", "?")
_WHOLE_VALUE = ("general", "g/通用格式", "@")
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def format_number(value: float, code: str) -> str:
    tokens, signed = _section(value, _sections(code))
    # Excel keeps 15 digits, which hides the error in 0.1 + 0.2. A longer whole number can only be an identifier.
    size = abs(Decimal(value if isinstance(value, int) else f"{value:.15g}"))
    if not any(token in _DIGITS for token in tokens):
        shown = "".join(f"{size:f}" if token.lower() in _WHOLE_VALUE else _literal(token) for token in tokens)
        signed = signed and any(token.lower() in _WHOLE_VALUE for token in tokens)
    else:
        shown = _digits(size * 100 ** tokens.count("%"), tokens)
    shown = " ".join(shown.split())
    return f"-{shown}" if value < 0 and signed and re.search("[1-9]", shown) else shown


def format_text(text: str, code: str) -> str:
    """Text takes the last section, if that has a place for it, as in `@"元"`."""
    tokens = _sections(code)[-1]
    return "".join(text if token == "@" else _literal(token) for token in tokens) if "@" in tokens else text


def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code[:255] or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _section(value: float, sections: list[list[str]]) -> tuple[list[str], bool]:
    """The section that applies, and whether it leaves the minus sign to us. The usual order is plus, minus, zero."""
    sections = [tokens for tokens in sections[:3] if "@" not in tokens] or sections[:1]
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections]
    if any(conditions):
        for tokens, condition in zip(sections, conditions, strict=True):
            if not condition or _COMPARE[condition[1]](value, float(condition[2])):
                return tokens, not (condition and condition[1] in ("<", "<=") and float(condition[2]) <= 0)
        return ["General"], True
    if value < 0 and len(sections) > 1:
        return sections[1], False
    return sections[2 if value == 0 and len(sections) > 2 else 0], True


def _digits(size: Decimal, tokens: list[str]) -> str:
    if {"e+", "e-", "E+", "E-"} & set(tokens) or {"/", "?"} <= set(tokens):
        # Exponents and fractions only round the number, so it is written in full, between the same words.
        span = [at for at, token in enumerate(tokens) if token in _DIGITS or token.isdigit()]
        return "".join([*map(_literal, tokens[: span[0]]), f"{size:f}", *map(_literal, tokens[span[-1] + 1 :])])
    # Each comma after the last digit of either part divides by a thousand. One between digits groups them.
    shape = "".join("0" if token in _DIGITS else token if token in (",", ".") else " " for token in tokens)
    size /= 1000 ** sum(map(len, re.findall(r"(?<=0),+(?![,0])", shape)))
    tokens = [token for at, token in enumerate(tokens) if token != "," or not shape[:at].rstrip(",").endswith("0")]
    point = tokens.index(".") if "." in tokens else len(tokens)
    places = sum(token in _DIGITS for token in tokens[point:])
    whole, _, decimals = f"{size.quantize(Decimal(10) ** -places, context=_ROUNDING):f}".partition(".")
    return _whole_part(whole, tokens[:point], grouped="0,0" in shape) + _decimal_part(decimals, tokens[point:])


def _whole_part(digits: str, tokens: list[str], grouped: bool) -> str:
    """Places are filled from the right, and the first takes all the digits that are left."""
    places = [at for at, token in enumerate(tokens) if token in _DIGITS]
    least = len(places) - places.index(tokens.index("0")) if "0" in tokens else 0
    digits = digits.lstrip("0").zfill(least)
    if grouped:
        digits = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", ",", digits)
    shown = [_literal(token) for token in tokens]
    for at in reversed(places):
        digits, shown[at] = ("", digits) if at == places[0] else (digits[:-1], digits[-1:])
    return "".join(shown) + digits


def _decimal_part(digits: str, tokens: list[str]) -> str:
    left = iter(digits.rstrip("0"))
    return "".join(next(left, "0" * (token == "0")) if token in _DIGITS else _literal(token) for token in tokens)


def _literal(token: str) -> str:
    """What a token that is no digit shows. Colours show nothing, and nor does what only aligns a column."""
    if len(token) == 1:
        return token
    if token[0] == "[":
        return token[2:-1].partition("-")[0] if token[1] == "$" else ""
    return {'"': token[1:-1], "\\": token[1], "!": token[1], "_": "", "*": ""}.get(token[0], token)

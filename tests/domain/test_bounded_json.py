"""Counting the values of JSON before it is parsed."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.domain.bounded_json import TooManyValuesError, parse_json

TEXT = st.text('",[]{}:\\\n a表')
JSON = st.recursive(
    TEXT | st.integers() | st.none(),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(TEXT, inner, min_size=1),
)


def values_in(value):
    inner = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    return len(inner) + sum(map(values_in, inner))


@given(JSON, st.sampled_from([None, 1]))
def test_the_limit_is_exact_whatever_the_strings_hold(value, indent):
    text, count = json.dumps([value], indent=indent, ensure_ascii=False), values_in([value])
    assert parse_json(text, count) == parse_json(text.encode(), count) == [value]
    with pytest.raises(TooManyValuesError):
        parse_json(text, count - 1)


@pytest.mark.parametrize("data", [b"\xff", "[" * 40_000, '["' + "\\," * 100_000, "[1]".encode("utf-16")])
def test_anything_else_that_is_wrong_is_a_value_error(data):
    with pytest.raises(ValueError, match=r"decode|deeply|escape"):
        parse_json(data)

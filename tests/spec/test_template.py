import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchforge.errors import UsageError
from matchforge.spec.template import Choice, evaluate, expand, render
from matchforge.versions import Version

NUMBERS = st.tuples(*[st.integers(0, 30)] * 3)


@given(NUMBERS, NUMBERS)
def test_versions_order_by_their_numbers(a, b):
    left, right = (".".join(map(str, numbers)) for numbers in (a, b))
    assert (Version(left) < right, Version(left) >= right) == (a < b, a >= b)


def test_a_version_is_compared_as_far_as_the_other_side_is_written():
    assert evaluate("v <= '1.21' and v >= '1.21' and v > '1.21.0' and v < 2", {"v": Version("1.21.1")})


def test_an_absent_version_is_neither_older_nor_newer():
    assert not evaluate("cuda or cuda < '11' or cuda >= '11'", {"cuda": Version("")})


@pytest.mark.parametrize(
    ("condition", "expected"),
    [("cuda >= 12.10", "in quotes"), ("cudaa", "Did you mean 'cuda'"), ("cuda.__class__.__mro__", "unsafe")],
)
def test_a_doubtful_condition_is_refused(condition, expected):
    with pytest.raises(UsageError, match=expected):
        evaluate(condition, {"cuda": Version("12.9")})


def test_only_double_braces_are_special_and_values_are_not_read_again():
    assert render("${#a} {% b %} {{ x }}", {"x": "{{ y }}"}) == "${#a} {% b %} {{ y }}"


def test_choices_nest():
    items = ["a", Choice(when="x", then=("b", Choice(when="not x", then=("c",), otherwise=("d",))))]
    assert expand(items, {"x": True}) == ("a", "b", "d")
    assert expand(items, {"x": False}) == ("a",)

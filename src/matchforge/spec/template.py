"""Evaluate `{{ value }}` and `when:` in specs, as sandboxed Jinja2 expressions."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from functools import cache
from itertools import product
from typing import Annotated, Any, TypeVar

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, UndefinedError, nodes
from jinja2.parser import Parser
from jinja2.sandbox import SandboxedEnvironment
from pydantic import AfterValidator

from matchforge.errors import UsageError, did_you_mean
from matchforge.spec.model import Model

Context = Mapping[str, Any]
_T = TypeVar("_T")
_MAX_RESULT_SIZE = 1 << 20  # in items for a repeated string or list, in bits for a power


class _Sandbox(SandboxedEnvironment):
    """A Jinja2 sandbox that also limits `*` and `**`, with which a short expression could use all memory."""

    intercepted_binops = frozenset(("*", "**"))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        operand_orders = [(left, right)]
        if operator == "*":  # The count may be on either side.
            operand_orders.append((right, left))
        for value, times in operand_orders:
            size = len(value) if isinstance(value, Sized) else 0
            if operator == "**" and isinstance(value, int):
                size = value.bit_length()
            if isinstance(times, int) and size * times > _MAX_RESULT_SIZE:
                raise ValueError("its result is too large")
        return super().call_binop(context, operator, left, right)


# Shell and CMake text contains {% and {#, so only {{ }} is special.
_JINJA = _Sandbox(
    undefined=StrictUndefined,
    keep_trailing_newline=True,
    block_start_string="\0%",
    comment_start_string="\0#",
)


@cache
def _template(text: str) -> Template:
    return _JINJA.from_string(text)


@cache
def _expression(text: str) -> Callable[..., Any]:
    return _JINJA.compile_expression(text, undefined_to_none=False)


def _parses_as(parse: Callable[[str], Any]) -> AfterValidator:
    """Make a validator that reports a syntax error when the spec is loaded."""

    def check(text: str) -> str:
        try:
            parse(text)
        except TemplateSyntaxError as error:
            raise ValueError(f"cannot read {text!r}: {error.message}") from None
        except (RecursionError, SyntaxError, MemoryError, ValueError):
            raise ValueError("this expression is too large, or nested too deeply") from None
        return text

    return AfterValidator(check)


@cache
def _parse_text(text: str) -> None:
    """Check the syntax alone. Compiling takes much longer, and most texts are never rendered."""
    if "{{" in text:
        _JINJA.parse(text)


@cache
def _parse_condition(text: str) -> None:
    parser = Parser(_JINJA, text, state="variable")
    parser.parse_expression()
    if not parser.stream.eos:
        parser.fail("chunk after expression")


Text = Annotated[str, _parses_as(_parse_text)]
Condition = Annotated[str, _parses_as(_parse_condition)]


class Choice(Model):
    """List items that are included only under a condition."""

    when: Condition
    then: "tuple[Text | Choice, ...]" = ()
    otherwise: "tuple[Text | Choice, ...]" = ()


Items = tuple[Text | Choice, ...]


def render(text: str, context: Context) -> str:
    """Fill in each `{{ }}` in the text."""
    if "{{" not in text:
        return text
    return _with_plain_errors(text, context, lambda: _template(text).render(context))


def evaluate(condition: str | None, context: Context) -> bool:
    """Evaluate a `when:` condition. A missing one (None) is true."""
    if condition is None:
        return True
    return _with_plain_errors(condition, context, lambda: bool(_expression(condition)(context)))


def expand(items: Iterable[str | Choice], context: Context) -> tuple[str, ...]:
    """Render a list of items, replacing each `Choice` with the branch that its condition selects."""
    found: list[str] = []
    for item in items:
        if isinstance(item, str):
            found.append(render(item, context))
        else:
            branch = item.then if evaluate(item.when, context) else item.otherwise
            found += expand(branch, context)
    return tuple(found)


def possible_items(items: Iterable[str | Choice]) -> Iterator[str]:
    """Yield the text of every item in a list, whichever conditions hold."""
    for item in items:
        if isinstance(item, str):
            yield item
        else:
            yield from possible_items((*item.then, *item.otherwise))


def compared_values(text: str) -> Iterator[tuple[str, str]]:
    """Yield each variable and constant that a template compares with `==`, `!=`, `in` or `not in`."""
    try:
        comparisons = list(_JINJA.parse(text).find_all(nodes.Compare))
    except TemplateSyntaxError:  # It is plain text, such as a file that a component writes.
        return
    for comparison in comparisons:
        operand = comparison.ops[0]
        sides = [comparison.expr, operand.expr]
        if operand.op in ("in", "notin") and isinstance(operand.expr, nodes.List | nodes.Tuple):
            sides = [comparison.expr, *operand.expr.items]
        elif operand.op not in ("eq", "ne"):
            continue
        names = [side.name for side in sides if isinstance(side, nodes.Name)]
        values = [str(side.value) for side in sides if isinstance(side, nodes.Const)]
        yield from product(names, values)


def _with_plain_errors(text: str, context: Context, compute: Callable[[], _T]) -> _T:
    """Call `compute`, and turn any failure into an `ExpressionError` about the expression `text`."""
    try:
        return compute()
    except UndefinedError as error:
        raise _undefined_error(text, context, str(error)) from None
    except Exception as error:  # An expression may call any method of a string or a list.
        if isinstance(error, KeyError):
            problem = f"there is no {error}"
        else:
            problem = str(error) or type(error).__name__
        raise ExpressionError(text, problem, "Correct that expression.") from None


def _undefined_error(text: str, context: Context, message: str) -> "ExpressionError":
    """Reword Jinja2's `message` about an undefined name, and suggest a similar name."""
    quoted_names = re.findall("'([^']*)'", message)
    if not quoted_names or "has no element" in message:
        return ExpressionError(text, message.rstrip("."), "Guard it with `if` or `when`.")
    name = quoted_names[-1]
    if "attribute" in message:
        mappings = [value for value in context.values() if isinstance(value, dict)]
        fix = did_you_mean(name, [key for mapping in mappings for key in mapping])
    else:
        fix = did_you_mean(name, context)
    return ExpressionError(text, f"'{name}' is not defined here", fix)


class ExpressionError(UsageError):
    """An expression that failed. `load.locating_errors` adds its file and line."""

    def __init__(self, text: str, problem: str, fix: str) -> None:
        super().__init__(f"in {text!r}: {problem}.", fix)
        self.text = text

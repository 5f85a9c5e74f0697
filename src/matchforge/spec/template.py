"""`{{ value }}` and `when:` in specs: sandboxed Jinja2 expressions, with versions that compare properly."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from functools import cache
from typing import Annotated, Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError, UndefinedError, nodes
from jinja2.sandbox import SandboxedEnvironment
from pydantic import AfterValidator

from matchforge.errors import UsageError, did_you_mean
from matchforge.spec.model import Model

Context = Mapping[str, Any]
_LARGEST = 1 << 20  # of a repeated text or list, in items; of a power, in bits


class _Sandbox(SandboxedEnvironment):
    """Also refuses the two operators with which a few characters can take all memory."""

    intercepted_binops = frozenset(("*", "**"))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        for value, times in ((left, right), (right, left)) if operator == "*" else ((left, right),):
            size = len(value) if isinstance(value, Sized) else 0
            if operator == "**" and isinstance(value, int):
                size = value.bit_length()
            if isinstance(times, int) and size * times > _LARGEST:
                raise ValueError("its result is too large")
        return super().call_binop(context, operator, left, right)


# Shell and CMake text holds {% and {#, so only {{ }} is special.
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
    def check(text: str) -> str:
        try:
            parse(text)
        except TemplateSyntaxError as error:
            raise ValueError(f"cannot read {text!r}: {error.message}") from None
        except (RecursionError, SyntaxError, MemoryError, ValueError):
            raise ValueError("this expression is too large, or nested too deeply") from None
        return text

    return AfterValidator(check)


Text = Annotated[str, _parses_as(lambda text: "{{" in text and _template(text))]
Condition = Annotated[str, _parses_as(_expression)]


class Choice(Model):
    """Items of a list that are there only under a condition."""

    when: Condition
    then: "tuple[Text | Choice, ...]" = ()
    otherwise: "tuple[Text | Choice, ...]" = ()


Items = tuple[Text | Choice, ...]


def render(text: str, context: Context) -> str:
    return _evaluate(text, context, lambda: _template(text).render(context)) if "{{" in text else text


def evaluate(condition: str | None, context: Context) -> bool:
    return condition is None or bool(
        _evaluate(condition, context, lambda: bool(_expression(condition)(context)))
    )


def expand(items: Iterable[str | Choice], context: Context) -> tuple[str, ...]:
    found: list[str] = []
    for item in items:
        if isinstance(item, str):
            found.append(render(item, context))
        else:
            found += expand(item.then if evaluate(item.when, context) else item.otherwise, context)
    return tuple(found)


def compared_values(text: str) -> Iterator[tuple[str, str]]:
    """Each name and value that a template compares for equality, as in `os == 'linux'` or with `in`."""
    try:
        comparisons = list(_JINJA.parse(text).find_all(nodes.Compare))
    except TemplateSyntaxError:  # It is plain text, such as a file that a component writes.
        return
    for comparison in comparisons:
        operand = comparison.ops[0]
        sides = (comparison.expr, operand.expr)
        if operand.op in ("in", "notin") and isinstance(operand.expr, nodes.List | nodes.Tuple):
            sides = (comparison.expr, *operand.expr.items)  # type: ignore[assignment]
        elif operand.op not in ("eq", "ne"):
            continue
        names = [side.name for side in sides if isinstance(side, nodes.Name)]
        values = [str(side.value) for side in sides if isinstance(side, nodes.Const)]
        yield from ((name, value) for name in names for value in values)


def _evaluate(text: str, context: Context, evaluate: Callable[[], Any]) -> Any:
    try:
        return evaluate()
    except UndefinedError as error:
        if not (names := re.findall("'([^']*)'", str(error))) or "has no element" in str(error):
            raise ExpressionError(text, str(error).rstrip("."), "Guard it with `if` or `when`.") from None
        name = names[-1]
        members = [key for value in context.values() if isinstance(value, dict) for key in value]
        fix = did_you_mean(name, members if "attribute" in str(error) else context)
        raise ExpressionError(text, f"'{name}' is not defined here", fix) from None
    except Exception as error:  # An expression may call any method of a text or a list.
        problem = (
            f"there is no {error}" if isinstance(error, KeyError) else str(error) or type(error).__name__
        )
        raise ExpressionError(text, problem, "Correct that expression.") from None


class ExpressionError(UsageError):
    """An expression that failed. Whoever knows its file adds the line."""

    def __init__(self, text: str, problem: str, fix: str) -> None:
        super().__init__(f"in {text!r}: {problem}.", fix)
        self.text = text

"""How an option is declared: its help, its default and the rule for its values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from protassay.core.errors import InputError, excerpt


class Rule(NamedTuple):
    holds: Callable[[Any], bool]
    expected: str


POSITIVE = Rule(lambda value: value > 0, "more than 0")
NOT_NEGATIVE = Rule(lambda value: value >= 0, "0 or more")
SHARE = Rule(lambda value: 0 <= value <= 1, "a share from 0 to 1, such as 0.3")


def one_of(*choices: str) -> Rule:
    return Rule(choices.__contains__, " or ".join(choices))


def require(name: str, value: Any, rule: Rule) -> None:
    if value is not None and not rule.holds(value):
        shown = f'"{excerpt(value)}"' if isinstance(value, str) else value
        raise InputError(f"--{name.lstrip('-').replace('_', '-')} is {shown}; expected {rule.expected}")


@dataclass(frozen=True, eq=False)
class Option:
    metavar: str
    help: str
    default: Any = None
    rule: Rule | None = None
    flag: str | None = None
    """On the command line, if not the option's own name."""
    repeatable: bool = False

    @classmethod
    def choice(cls, choices: str, help: str) -> "Option":
        """The first choice is the default."""
        return cls(choices, help, choices.split("|")[0], one_of(*choices.split("|")))


def options_of(group: Any) -> dict[str, tuple[Any, Option]]:
    """Return each option's type and declaration."""
    return {name: (kind.__origin__, kind.__metadata__[0]) for name, kind in group.__annotations__.items()}

"""The library's notes and errors, with each option worded as the command's flag."""

import re

from nn.data.options import Advice, Option, OptionError, worded


def with_flags(message: str | Exception) -> str:
    if isinstance(message, Advice | OptionError):
        return worded(message.start, message.options, _flag)
    return str(message)


def _flag(option: Option) -> str:
    """As it is typed, in any shell."""
    name, value = option.name.replace("_", "-"), option.value
    if value is None or isinstance(value, bool):
        return f"--no-{name}" if value is False else f"--{name}"
    return f"--{name} {value}" if re.fullmatch(r"[\w.,-]+", str(value)) else f'--{name} "{value}"'

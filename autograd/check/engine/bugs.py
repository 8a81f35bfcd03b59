"""The stages of writing an engine, and the bugs that can be told apart."""

from enum import StrEnum


class Stage(StrEnum):
    VALUES = "values"
    LOCAL = "local derivatives"
    CHAIN = "a chain"
    PATHS = "several paths"
    ORDER = "order"
    LEFT = "numbers on the left"
    NEURON = "a neuron"

    __repr__ = str.__repr__


class Bug(StrEnum):
    NOT_WRITTEN = "not written yet"
    CRASH = "raises an error"
    WRONG_VALUE = "wrong value"
    OPERAND_CHANGED = "operand changed"
    NUMBER_REFUSED = "plain number not accepted"
    NOT_ZERO = "gradient does not start at 0"
    NOT_SEEDED = "result's gradient not seeded"
    NO_GRADIENT = "no gradient passed back"
    WRONG_RULE = "wrong rule"
    NO_UPSTREAM = "upstream gradient left out"
    PARENT_LOST = "parent not recorded"
    NOT_REACHED = "node never reached"
    TWINS = "equal numbers taken for one node"
    OVERWRITTEN = "gradient overwritten instead of summed"
    PATH_LOST = "a path not counted"
    WRONG_ORDER = "wrong order"
    VISITED_TWICE = "node visited twice"
    REFLECTED_MISSING = "reflected operator missing"
    REFLECTED_REVERSED = "reflected operator reversed"
    UNEXPLAINED = "wrong gradient"

    __repr__ = str.__repr__


# Each points at the cause, and leaves the line of code to the student.
HINTS = {
    Bug.NOT_WRITTEN: "Write it next.",
    Bug.CRASH: "Run these lines to see the whole traceback.",
    Bug.WRONG_VALUE: "It must return a new Value whose .data is the result.",
    Bug.OPERAND_CHANGED: "An operation makes a new Value, and leaves its operands as they were.",
    Bug.NUMBER_REFUSED: "The other operand may be a plain number. Make a Value of it first.",
    Bug.NOT_ZERO: "Contributions are added to .grad. What must it hold before the first?",
    Bug.NOT_SEEDED: "The backward pass starts from ∂f/∂f. What is that, and when is it set?",
    Bug.NO_GRADIENT: "Is the rule kept with the result, and does backward apply it, in time?",
    Bug.WRONG_RULE: "Each operand gets its own local derivative, times the result's gradient.",
    Bug.NO_UPSTREAM: "The local derivative arrives alone. What does the chain rule multiply it by?",
    Bug.PARENT_LOST: "The backward pass stops at u. Does the result list u among its parents?",
    Bug.NOT_REACHED: "u never passes its gradient on. Are parents kept, and theirs visited too?",
    Bug.TWINS: "Two nodes may hold the same number. Tell them apart by identity, not by .data.",
    Bug.OVERWRITTEN: "A Value that is used twice gets two contributions. Only the last was kept.",
    Bug.PATH_LOST: "Every use of a Value adds to its gradient, even two uses in one operation.",
    Bug.WRONG_ORDER: "A node passed its gradient on before all of that gradient had arrived.",
    Bug.VISITED_TWICE: "A node passed its gradient on more than once. Which have you seen already?",
    Bug.REFLECTED_MISSING: "With a number on the left, Python calls this on the right operand.",
    Bug.REFLECTED_REVERSED: "Here `self` is the operand on the right, and `other` the left.",
    Bug.UNEXPLAINED: "Each simpler test passed. Print every .grad, to find the first wrong one.",
}

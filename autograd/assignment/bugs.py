"""The stages of writing an engine, and the bugs that can be told apart.

Logic uses the members. Their values are what reports and tables have always called them in English,
and pass through `tr` to be shown.
"""

from enum import StrEnum

from autograd.support.language import tr_later


class Stage(StrEnum):
    VALUES = tr_later("values")
    LOCAL = tr_later("local derivatives")
    CHAIN = tr_later("a chain")
    PATHS = tr_later("several paths")
    ORDER = tr_later("order")
    LEFT = tr_later("numbers on the left")
    NEURON = tr_later("a neuron")

    __repr__ = str.__repr__


class Bug(StrEnum):
    NOT_WRITTEN = tr_later("not written yet")
    CRASH = tr_later("raises an error")
    ENDLESS = tr_later("never ends")
    ROUNDED = tr_later("value rounded")
    WRONG_VALUE = tr_later("wrong value")
    OPERAND_CHANGED = tr_later("operand changed")
    NUMBER_REFUSED = tr_later("plain number not accepted")
    MISNAMED = tr_later("should be named backward")
    NEEDS_FLAG = tr_later("needs requires_grad")
    RESEEDED = tr_later("called again on each parent")
    NOT_ZERO = tr_later("gradient does not start at 0")
    NOT_SEEDED = tr_later("result's gradient not seeded")
    NO_GRADIENT = tr_later("no gradient passed back")
    WRONG_RULE = tr_later("wrong rule")
    NO_UPSTREAM = tr_later("upstream gradient left out")
    PARENT_LOST = tr_later("parent not recorded")
    NOT_REACHED = tr_later("node never reached")
    TWINS = tr_later("equal numbers taken for one node")
    OVERWRITTEN = tr_later("gradient overwritten instead of summed")
    PATH_LOST = tr_later("a path not counted")
    WRONG_ORDER = tr_later("wrong order")
    VISITED_TWICE = tr_later("node visited twice")
    REFLECTED_MISSING = tr_later("reflected operator missing")
    REFLECTED_REVERSED = tr_later("reflected operator reversed")
    STALE = tr_later("an earlier graph is remembered")
    UNEXPLAINED = tr_later("wrong gradient")

    __repr__ = str.__repr__


# Each points at the cause, and leaves the line of code to the student.
HINTS = {
    Bug.NOT_WRITTEN: tr_later("Write it next."),
    Bug.CRASH: tr_later("Run these lines to see the whole traceback."),
    Bug.ENDLESS: tr_later("These lines were stopped. What should end the loop?"),
    Bug.ROUNDED: tr_later("Keep every digit in .data, and round only what you print."),
    Bug.MISNAMED: tr_later("The brief expects the backward pass to be called as f.backward()."),
    Bug.NEEDS_FLAG: tr_later(
        "The brief expects Value(3.0) to get a gradient as it is, with no requires_grad=True."
    ),
    Bug.RESEEDED: tr_later(
        "backward() sets its own node's gradient to 1. What does that do to a parent's?"
    ),
    Bug.STALE: tr_later(
        "Training uses the same leaves in a new graph. Does a list or a set outlive the call, as "
        "a default argument does?"
    ),
    Bug.WRONG_VALUE: tr_later("It must return a new Value whose .data is the result."),
    Bug.OPERAND_CHANGED: tr_later(
        "An operation makes a new Value, and leaves its operands as they were."
    ),
    Bug.NUMBER_REFUSED: tr_later(
        "The other operand may be a plain number. Make a Value of it first."
    ),
    Bug.NOT_ZERO: tr_later("Contributions are added to .grad. What must it hold before the first?"),
    Bug.NOT_SEEDED: tr_later(
        "The backward pass starts from ∂f/∂f. What is that, and when is it set?"
    ),
    Bug.NO_GRADIENT: tr_later(
        "Is the rule kept with the result, and does backward apply it, in time?"
    ),
    Bug.WRONG_RULE: tr_later(
        "Each operand gets its own local derivative, times the result's gradient."
    ),
    Bug.NO_UPSTREAM: tr_later(
        "The local derivative arrives alone. What does the chain rule multiply it by?"
    ),
    Bug.PARENT_LOST: tr_later(
        "The backward pass stops at u. Does the result list u among its parents?"
    ),
    Bug.NOT_REACHED: tr_later(
        "u never passes its gradient on. Are parents kept, and theirs visited too?"
    ),
    Bug.TWINS: tr_later(
        "Two nodes may hold the same number. Tell them apart by identity, not by .data."
    ),
    Bug.OVERWRITTEN: tr_later(
        "A Value that is used twice gets two contributions. Only the last was kept."
    ),
    Bug.PATH_LOST: tr_later(
        "Every use of a Value adds to its gradient, even two uses in one operation."
    ),
    Bug.WRONG_ORDER: tr_later(
        "A node passed its gradient on before all of that gradient had arrived."
    ),
    Bug.VISITED_TWICE: tr_later(
        "A node passed its gradient on more than once. Which have you seen already?"
    ),
    Bug.REFLECTED_MISSING: tr_later(
        "With a number on the left, Python calls this on the right operand."
    ),
    Bug.REFLECTED_REVERSED: tr_later(
        "Here `self` is the operand on the right, and `other` the left."
    ),
    Bug.UNEXPLAINED: tr_later(
        "Each simpler test passed. Print every .grad, to find the first wrong one."
    ),
}

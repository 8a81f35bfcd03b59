"""Writing a routine in LLVM's language, with Python's operators.

Every routine takes the address of a record of 64-bit words, and returns one word. An address is
a word too, counted in bytes.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple


class Type(NamedTuple):
    element: str
    width: int = 0  # 0 for a single number

    def __str__(self) -> str:
        return f"<{self.width} x {self.element}>" if self.width else self.element


WORD, FLOAT = Type("i64"), Type("double")


def floats(width: int) -> Type:
    return Type("double", width)


def _binary(on_words: str, on_floats: str = "", reflected: bool = False) -> Callable[..., "Term"]:
    def method(self: "Term", other: Any) -> "Term":
        a, b = self, self.code.constant(other, self.type)
        if reflected:
            a, b = b, a
        name = on_floats if self.type.element == "double" else on_words
        result = Type("i1", self.type.width) if "cmp" in name else self.type
        return self.code.emit(result, f"{name} {a}, {b.name}")

    return method


class Term:
    """A number, or a register of them, in the routine that is being written."""

    def __init__(self, code: "Code", type: Type, name: str) -> None:
        self.code, self.type, self.name = code, type, name

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    __add__ = __radd__ = _binary("add", "fadd contract")
    __mul__ = __rmul__ = _binary("mul", "fmul contract")
    __sub__, __rsub__ = _binary("sub", "fsub contract"), _binary("sub", "fsub contract", True)
    __truediv__, __rtruediv__ = _binary("sdiv", "fdiv"), _binary("sdiv", "fdiv", True)
    __and__, __or__, __lshift__, __rshift__ = map(_binary, ("and", "or", "shl", "ashr"))
    __lt__, __le__ = _binary("icmp slt", "fcmp olt"), _binary("icmp sle", "fcmp ole")
    __gt__, __ge__ = _binary("icmp sgt", "fcmp ogt"), _binary("icmp sge", "fcmp oge")
    equals, differs = _binary("icmp eq", "fcmp oeq"), _binary("icmp ne", "fcmp une")

    def __neg__(self) -> "Term":
        return self.code.emit(self.type, f"fneg {self}")

    def cast(self, how: str, type: Type) -> "Term":
        return self.code.emit(type, f"{how} {self} to {type}")

    def as_bits(self) -> "Term":
        return self.cast("bitcast", Type("i64", self.type.width))

    def as_floats(self) -> "Term":
        return self.cast("bitcast", floats(self.type.width))

    def choose(self, yes: Any, no: Any) -> "Term":
        """`yes` where this condition holds, and `no` elsewhere."""
        typed = [x.type for x in (yes, no) if isinstance(x, Term)]
        type = typed[0] if typed else floats(self.type.width)
        yes, no = (self.code.constant(x, type) for x in (yes, no))
        return self.code.emit(type, f"select {self}, {yes}, {no}")

    def at_most(self, limit: Any) -> "Term":
        is_within: Term = self < limit
        return is_within.choose(self, limit)

    def at_least(self, limit: Any) -> "Term":
        is_within: Term = self > limit
        return is_within.choose(self, limit)

    def intrinsic(self, name: str, *others: "Term") -> "Term":
        suffix = f"v{self.type.width}f64" if self.type.width else "f64"
        head, arguments = f"{self.type} @llvm.{name}.{suffix}", (self, *others)
        self.code.declarations[f"declare {head}({', '.join(str(x.type) for x in arguments)})"] = (
            None
        )
        return self.code.emit(self.type, f"call {head}({', '.join(map(str, arguments))})")

    def shuffle(self, other: "Term", places: Sequence[int]) -> "Term":
        listed = f"<{len(places)} x i32> <{', '.join(f'i32 {k}' for k in places)}>"
        result = Type(self.type.element, len(places))
        return self.code.emit(result, f"shufflevector {self}, {other}, {listed}")

    def element(self, k: int) -> "Term":
        return self.code.emit(Type(self.type.element), f"extractelement {self}, i32 {k}")

    def broadcast(self, width: int) -> "Term":
        one = self.code.vector([self])
        return one.shuffle(one, [0] * width)

    def load(self, type: Type = WORD) -> "Term":
        """What lies at this address."""
        return self.code.emit(type, f"load {type}, {self._pointer()}, align 8")

    def store(self, term: "Term") -> None:
        self.code.lines.append(f"store {term}, {self._pointer()}, align 8")

    def run(self) -> "Term":
        """Call the routine that the record at this address names."""
        return self.code.emit(WORD, f"call i64 {self.load()._pointer().name}({self})")

    def prefetch(self) -> None:
        """Start to bring this address into the cache. It need not be a valid one."""
        head = "void @llvm.prefetch.p0"
        self.code.declarations[f"declare {head}(ptr, i32, i32, i32)"] = None
        self.code.lines.append(f"call {head}({self._pointer()}, i32 0, i32 2, i32 1)")

    def peek(self) -> "Term":
        """The word at this address, with all that another thread wrote before posting it."""
        return self.code.emit(WORD, f"load atomic i64, {self._pointer()} acquire, align 8")

    def post(self, word: Any) -> None:
        term = self.code.constant(word)
        self.code.lines.append(f"store atomic {term}, {self._pointer()} release, align 8")

    def take(self) -> "Term":
        """The word at this address, which becomes 0. No other thread can get it too."""
        return self.code.emit(WORD, f"atomicrmw xchg {self._pointer()}, i64 0 acq_rel")

    def _pointer(self) -> "Term":
        return self.cast("inttoptr", Type("ptr"))


class Variable:
    """Something that changes from one turn of a loop to the next. LLVM finds it a register."""

    def __init__(self, first: Term) -> None:
        self._code, self._type = first.code, first.type
        self._name = self._code.fresh("%v")
        self._code.variables.append(f"{self._name} = alloca {self._type}")
        self.value = first

    @property
    def value(self) -> Term:
        return self._code.emit(self._type, f"load {self._type}, ptr {self._name}")

    @value.setter
    def value(self, term: Term) -> None:
        self._code.lines.append(f"store {term}, ptr {self._name}")


class Code:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.variables: list[str] = []
        self.declarations: dict[str, None] = {}
        self.record, self._names = Term(self, WORD, "%record"), 0

    def fresh(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def emit(self, type: Type, text: str) -> Term:
        term = Term(self, type, self.fresh("%t"))
        self.lines.append(f"{term.name} = {text}")
        return term

    def constant(self, x: Any, type: Type = WORD) -> Term:
        if isinstance(x, Term):
            return x
        text = f"0x{struct.pack('>d', x).hex()}" if type.element == "double" else str(int(x))
        if type.width:
            text = f"<{', '.join([f'{type.element} {text}'] * type.width)}>"
        return Term(self, type, text)

    def vector(self, elements: Sequence[Term]) -> Term:
        type = Type(elements[0].type.element, len(elements))
        result = Term(self, type, "poison")
        for k, element in enumerate(elements):
            result = self.emit(type, f"insertelement {result}, {element}, i32 {k}")
        return result

    def fields(self, count: int) -> list[Term]:
        """The record's words, after the first, which is this routine's address."""
        return words(self.record + 8, count)

    def loop(self, start: Any, end: Any, step: Any = 1) -> Iterator[Term]:
        """A `for` over this writes its body once. The body runs at least once, as in do-while."""
        counter = Variable(self.constant(start))
        for _ in self.until(lambda: counter.value >= end):
            yield counter.value
            counter.value += step

    def until(self, condition: Callable[[], Term]) -> Iterator[None]:
        """Likewise, but the body repeats until the condition holds."""
        body, after = self._labels()
        self.lines += [f"br label %{body}", f"{body}:"]
        yield
        self.lines += [f"br {condition()}, label %{after}, label %{body}", f"{after}:"]

    @contextmanager
    def when(self, condition: Term) -> Iterator[None]:
        body, after = self._labels()
        self.lines += [f"br {condition}, label %{body}, label %{after}", f"{body}:"]
        yield
        self.lines += [f"br label %{after}", f"{after}:"]

    def finish(self, result: Any = 0) -> None:
        self.lines += [f"ret {self.constant(result)}", f"{self.fresh('unreached')}:"]

    def _labels(self) -> tuple[str, str]:
        return self.fresh("body"), self.fresh("after")

    def source(self, name: str) -> str:
        head = f'define i64 @{name}(i64 %record) nounwind "no-builtins" {{'
        return "\n".join([*self.declarations, head, *self.variables, *self.lines, "ret i64 0", "}"])


def words(address: Term, count: int) -> list[Term]:
    return [(address + 8 * k).load() for k in range(count)]


def unsound(x: Term) -> Term:
    """Bits that are all zero where x is finite."""
    return x.code.emit(x.type, f"fsub {x}, {x.name}").as_bits()


def any_set(bits: Term) -> Term:
    """A word that is 1 if any bit is set, and otherwise 0."""
    flags = bits.differs(0).cast("bitcast", Type(f"i{bits.type.width or 1}"))
    return flags.differs(0).cast("zext", WORD)

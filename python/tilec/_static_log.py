"""Keeps what each static expression of a compile asked and gave.

A later compile of the same kernel, as for a bundle, gets the same results without running the
expressions. A launch does the opposite: it runs again those that read anything mutable, with the
recorded answers in place of the compiler, to see whether their results still stand.
"""

from __future__ import annotations

import dis
from enum import Enum, EnumMeta
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from . import _static
from ._errors import TileError, TileStaticEvalError
from ._host import classify, is_fixed

if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterator

    Watch = Callable[[object, str], tuple[object, ...]]

_ABSENT = object()

# Python's builtins that reach beyond their arguments.
_IMPURE_BUILTINS = ("__import__", "eval", "exec", "globals", "input", "locals", "open", "vars")
# The ways into NumPy's own state and to files. The rest of it computes on its arguments.
_IMPURE_NUMPY = frozenset(
    (
        "datetime64",
        "fromfile",
        "fromregex",
        "genfromtxt",
        "getattr",
        "geterr",
        "lib",
        "load",
        "loadtxt",
        "memmap",
        "random",
    )
)


class _Identity:
    """Keeps an object alive, and is equal only for that object."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value

    def __hash__(self) -> int:
        return id(self.value)


def _freeze(value: Any) -> Hashable:
    """Is equal for two values that the frontend cannot tell apart."""
    kind: Any = type(value)
    if kind in (int, bool, str) or value is None:
        return kind, value
    if isinstance(value, float):
        return kind, value.hex()
    if isinstance(value, tuple):
        return kind, *map(_freeze, value)
    form, parts = classify(value)
    if form == "object":
        return _Identity(value)
    return form, (parts if form == "plain" else _freeze(parts))


def _copy(value: Any) -> Any:
    """`value` with new dicts, which nothing else can change."""
    if type(value) is dict:
        return {key: _copy(item) for key, item in value.items()}
    return tuple(map(_copy, value)) if type(value) is tuple else value


def _list_names(code: CodeType) -> Iterator[dis.Instruction]:
    """The instructions that name a global, an attribute or a module."""
    yield from (step for step in dis.get_instructions(code) if step.opcode in dis.hasname)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _list_names(constant)


def _holds_only_data(cls: type) -> bool:
    """Whether a dataclass, a named tuple or an enumeration has nothing but its fields or members.

    Any method or property that a user wrote may read what changes.
    """
    data = [*getattr(cls, "__dataclass_fields__", ()), *getattr(cls, "_fields", ())]
    data += getattr(cls, "__members__", ())
    for owner in cls.__mro__:
        if owner.__module__ in ("builtins", "enum"):
            continue
        for name, member in vars(owner).items():
            is_written = isinstance(member, property) or (
                isinstance(member, FunctionType)
                and member.__code__.co_name == name
                and member.__module__ == owner.__module__
                and not member.__code__.co_filename.startswith("<string>")
            )
            if is_written or not (name in data or name.startswith("_")):
                return False
    return True


class _Reach:
    """Walks what an expression can get at, and has `watch` see each name on the way."""

    def __init__(self, code: CodeType, watch: Watch) -> None:
        self._watch = watch
        self._seen: set[int] = set()
        self._names = {step.argval for step in _list_names(code)}
        self._has_numpy = False

    def is_pure(self, values: tuple[object, ...]) -> bool:
        """Whether what Python gets from `values` can change only by a rebinding."""
        return self._visit(values) and not (self._has_numpy and self._names & _IMPURE_NUMPY)

    def _visit(self, value: Any) -> bool:
        if type(value) is tuple:
            return all(map(self._visit, value))
        form, name = classify(value)
        if form == "symbol" and name == "numpy":
            self._has_numpy = True
            return True
        if form == "symbol":
            return is_fixed(value) and str(name).removeprefix("builtins.") not in _IMPURE_BUILTINS
        if isinstance(value, EnumMeta):
            return _holds_only_data(value) and all(map(is_fixed, value.__members__.values()))
        if form == "instance" or isinstance(value, tuple | Enum):
            return _holds_only_data(type(value)) and is_fixed(value)
        return self._visit_function(value) if isinstance(value, FunctionType) else is_fixed(value)

    def _visit_function(self, function: FunctionType) -> bool:
        if id(function) in self._seen:
            return True
        self._seen.add(id(function))
        watch = self._watch
        watch(function, "__code__")
        reached = [*watch(function, "__defaults__"), *watch(function, "__kwdefaults__")]
        for cell in function.__closure__ or ():
            reached += watch(cell, "cell_contents")
        for step in _list_names(function.__code__):
            self._names.add(step.argval)
            if step.opname in ("IMPORT_NAME", "LOAD_NAME"):
                return False
            if step.opname == "LOAD_GLOBAL":
                found = watch(function.__globals__, step.argval)
                if not found and step.argval in _IMPURE_BUILTINS:
                    return False
                reached += found
        return not vars(function) and self._visit(tuple(reached))


class _Evaluation:
    """One run of one expression."""

    def __init__(self, expression: str, wanted: int, limit: int) -> None:
        self.request = expression, wanted, limit
        self.code = _static.parse(expression)
        self.names: dict[str, object] = {}
        # Each question to the frontend, in order, with its operands and its answer.
        self.dialogue: list[tuple[str, tuple[Any, ...], object]] = []
        # The same for those that are not about a name, with the first two frozen.
        self.calls: list[tuple[Hashable, object]] = []
        self.result: object = _ABSENT
        self.frozen: Hashable = None

    def run(self) -> object:
        return _static.run(self.code, *self.request[1:], self)

    def is_pure(self, watch: Watch) -> bool:
        if any(value is _ABSENT and name in _IMPURE_BUILTINS for name, value in self.names.items()):
            return False
        answers = tuple(answer for _, _, answer in self.dialogue if answer is not _ABSENT)
        return _Reach(self.code, watch).is_pure(answers)

    def is_current(self) -> bool:
        with _static.running(_Playback(self)):
            try:
                return _freeze(self.run()) == self.frozen
            except Exception:
                return False  # The compile that follows reports it.


class _Recording:
    """Passes questions on to the frontend, and notes the answers."""

    def __init__(self, owner: _Evaluation, frontend: _static.Frontend) -> None:
        self.owner: Any = owner
        self._frontend = frontend

    def ask(self, question: str, *operands: Any) -> Any:
        evaluation = self.owner
        if question != "get_name":
            answer = getattr(self._frontend, question)(*operands)
            evaluation.calls.append((_freeze((question, *operands)), answer))
            evaluation.dialogue.append((question, _copy(operands), answer))
            return answer
        if (name := operands[0]) not in evaluation.names:
            try:
                answer = self._frontend.get_name(name)
            except KeyError:
                answer = _ABSENT
            evaluation.names[name] = answer
            evaluation.dialogue.append((question, operands, answer))
        return _get_name(evaluation, name)


class _Playback:
    """Gives the recorded answers, for as long as the questions are the same."""

    def __init__(self, owner: _Evaluation) -> None:
        self.owner: Any = owner
        self._calls = iter(owner.calls)

    def ask(self, question: str, *operands: Any) -> Any:
        if question == "get_name" and operands[0] in self.owner.names:
            return _get_name(self.owner, operands[0])
        asked, answer = next(self._calls, (None, None))
        if asked != _freeze((question, *operands)):
            raise TileStaticEvalError("the expression has taken another course")
        return answer


def _get_name(evaluation: _Evaluation, name: str) -> object:
    if evaluation.names[name] is _ABSENT:
        raise KeyError(name)  # Python goes on to its builtins.
    return evaluation.names[name]


class Log:
    """The static expressions of a kernel, in the order in which the frontend reaches them."""

    def __init__(self) -> None:
        self._evaluations: dict[int, _Evaluation] = {}
        # One for each distinct run that read something mutable.
        self._watched: dict[Hashable, _Evaluation] = {}

    def evaluate(
        self, position: int, expression: str, wanted: int, limit: int, frontend: _static.Frontend
    ) -> bool:
        """Hands the result to `frontend`, and says whether a launch must call `is_current`."""
        try:
            earlier = self._evaluations.get(position)
            if earlier and earlier.request == (expression, wanted, limit):
                self._repeat(earlier, frontend)
            else:
                evaluation = _Evaluation(expression, wanted, limit)
                self._record(evaluation, frontend)
                self._evaluations[position] = evaluation
        except TileError:
            raise
        except Exception as error:
            raise TileStaticEvalError(f"Python raised {type(error).__name__}: {error}") from None
        return bool(self._watched)

    def is_current(self) -> bool:
        return all(map(_Evaluation.is_current, self._watched.values()))

    def _record(self, evaluation: _Evaluation, frontend: _static.Frontend) -> None:
        with _static.running(_Recording(evaluation, frontend)):
            result = evaluation.run()
            frontend.accept(result)
            evaluation.result, evaluation.frozen = _copy(result), _freeze(result)
            if not evaluation.is_pure(frontend.watch):
                inputs = tuple(
                    _Identity(value) if isinstance(value, dict) else _freeze(value)
                    for value in evaluation.names.values()
                )
                calls = tuple((asked, _freeze(answer)) for asked, answer in evaluation.calls)
                self._watched[evaluation.request, inputs, calls, evaluation.frozen] = evaluation

    @staticmethod
    def _repeat(evaluation: _Evaluation, frontend: _static.Frontend) -> None:
        """The frontend is asked again, since it builds IR and numbers stand-ins as it answers."""
        with _static.running(_Playback(evaluation)):
            for question, operands, answer in evaluation.dialogue:
                if answer is not _ABSENT:
                    getattr(frontend, question)(*operands)
            frontend.accept(evaluation.result)

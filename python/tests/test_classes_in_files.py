"""tile-compile reads a file's classes without running it, and must agree with Python."""

import json
import runpy
import subprocess

import pytest

import tilec as ct

SOURCE = """
import dataclasses, enum, typing
from dataclasses import KW_ONLY, dataclass, field
import tilec as ct

class Sizes:
    BLOCK = 8
    HALF = BLOCK // 2
    @staticmethod
    def double(n, by=2): return n * by

class Mode(enum.Enum):
    "How to combine."
    ADD = enum.auto()
    SUB = 5
    MUL = enum.auto()
    PLUS = ADD

@enum.unique
class Level(enum.IntEnum):
    LOW = 3
    HIGH = LOW * 2

@dataclass(frozen=True)
class Scale:
    factor: int
    offset: int = Sizes.HALF
    UNIT: typing.ClassVar[int] = 7
    def __call__(self, t): return t * self.factor + self.offset
    @property
    def total(self): return self.factor + self.offset + self.UNIT
    @classmethod
    def of(cls, n): return cls(n, n + 1)

@dataclasses.dataclass(frozen=True)
class Shifted(Scale):
    offset: int = 9
    _: KW_ONLY
    shift: int = field(default=11, repr=False)

@dataclass
class Thawed:
    n: int

@dataclass(frozen=True)
class Listed:
    items: list = field(default_factory=list)

class Named(typing.NamedTuple):
    n: int

class Weights(enum.Enum):
    LIGHT = 0.5

DEFAULT = Shifted(2, shift=13)

@ct.kernel
def kernel(x, given):
    t = ct.load(x, 0, Sizes.BLOCK)
    ct.store(x, 0, t + (EXPRESSION))
"""


def compile_file(tmp_path, expression, given):
    path = tmp_path / "classes.py"
    path.write_text(SOURCE.replace("EXPRESSION", expression))
    command = ["tile-compile", path, "--kernel", f"kernel(int32[:], {given})", "--json"]
    command += ["--target", "cpu", "-o", tmp_path / "out.so"]
    return path, subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    "expression",
    [
        "Sizes.double(Sizes.HALF) + Level.HIGH + Level(3)",
        "Mode.MUL.value + (Mode.PLUS is Mode.ADD) * 10 + (Mode(5) == Mode.SUB) * 100",
        "(Mode.ADD != Mode.SUB) + (Mode.PLUS.name == 'ADD') * 2",
        "(repr(Mode.SUB) == '<Mode.SUB: 5>') + (str(Mode.SUB) == 'Mode.SUB') * 2",
        "Scale(given)(t) + Scale(1, offset=2).total + Scale.UNIT",
        "DEFAULT(t) + DEFAULT.shift + Shifted.of(4).shift",
        "dataclasses.replace(DEFAULT, factor=given)(t)",
        "repr(DEFAULT) == 'Shifted(factor=2, offset=9)'",
    ],
)
def test_file_gives_the_key_that_python_does(tmp_path, expression):
    path, result = compile_file(tmp_path, expression, "int32")
    assert result.returncode == 0, result.stderr
    live = ct.compile(runpy.run_path(path)["kernel"], "int32[:], int32", "cpu")
    assert json.loads(result.stdout)["key"] == live.key


@pytest.mark.parametrize(
    ("expression", "given", "same"),
    [
        ("given.value", "enum('classes.Mode', 'MUL')", "6"),
        ("given.total", "dataclass('classes.Scale', 1, 2)", "10"),
    ],
)
def test_signature_names_a_class(tmp_path, expression, given, same):
    results = [compile_file(tmp_path, text, given)[1] for text in (expression, same)]
    assert [result.stderr for result in results] == ["", ""]
    assert len({json.loads(result.stdout)["key"] for result in results}) == 1


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("Thawed(1).n", "it is not frozen"),
        ("Listed()", "default_factory"),
        ("Sizes()", "not declared as a dataclass"),
        ("Shifted(1, 2, 3)", "Shifted"),
        ("Named(1).n", "a class with this base cannot be evaluated without running"),
        ("Weights.LIGHT.value", "no integer or string"),
        ("Mode(2)", "not a value of Mode"),
        ("Mode.ADD < Mode.SUB", "Mode.ADD"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, expression, message):
    _, result = compile_file(tmp_path, expression, "int32")
    assert result.returncode == 1
    assert message in result.stderr.splitlines()[0]

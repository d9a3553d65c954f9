"""`cuda.tile._bytecode`: the versions of Tile IR, by which programs ask what the language has."""

from enum import IntEnum


class BytecodeVersion(IntEnum):
    V_13_1 = 130100
    V_13_2 = 130200
    V_13_3 = 130300
    V_13_4 = 130400
    V_13_5 = 130500

    def major(self) -> int:
        return self // 10000

    def minor(self) -> int:
        return self // 100 % 100

    def as_string(self) -> str:
        return f"{self.major()}.{self.minor()}"

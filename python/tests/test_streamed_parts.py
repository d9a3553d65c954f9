"""A GPU computes a part of a large tile where it is extracted, and the results stay the same."""

import numpy as np
import pytest

import tilec as ct

SIDE = 128
X = np.arange(200 * 200, dtype=np.int32).reshape(200, 200)


def load(x, row, column):
    return ct.load(x, (row, column), (SIDE, SIDE), padding_mode=ct.PaddingMode.ZERO)


def count():
    return ct.arange(SIDE * SIDE, dtype=ct.int32).reshape((SIDE, SIDE))


SOURCES = {
    "padded": lambda x, i: load(x, 1, i),
    "far outside": lambda x, i: load(x, i << 27, 0) + load(x, -i, 0) + load(x, 0, 0),
    "transposed": lambda x, i: ct.transpose(load(x, 0, i)) - load(x, 0, 0),
    "counted": lambda x, i: count() * 3 + i,
    "counted across": lambda x, i: ct.transpose(count()),
    "regrouped": lambda x, i: ct.load(x, (0, 0), (2, 8192), padding_mode=ct.PaddingMode.ZERO),
    "broadcast": lambda x, i: ct.load(x, (0, 0), (SIDE, 1)) - ct.load(x, (i, 0), (1, SIDE)),
    "gathered": lambda x, i: ct.gather(x, (count() % 211, count() % 199), padding_value=7),
    "reduced": lambda x, i: load(x, 0, 0) - ct.max(load(x, 0, 0), 1, keepdims=True),
}


@pytest.mark.parametrize("overwrites", [False, True])
@pytest.mark.parametrize("name", SOURCES)
def test_parts_are_those_of_the_whole(name, overwrites):
    source = SOURCES[name]

    @ct.kernel
    def copy_in_parts(x, out, one):
        whole = source(x, one).reshape((SIDE, SIDE))
        for i in range(8):
            if overwrites:
                ct.store(x, (i, 0), ct.full((16, SIDE), -1, ct.int32))
            ct.store(out, (i, 0), whole.extract((7 - i, 0), (16, SIDE)))

    outputs = np.empty((2, SIDE, SIDE), np.int32)
    for target, out in zip(("cpu", "sm_90"), outputs, strict=True):
        with ct.simulate(target, sanitize=False):
            ct.launch(None, (1,), copy_in_parts, (X.copy(), out, 1))
    np.testing.assert_array_equal(outputs[1], outputs[0])
    remarks = ct.compile(copy_in_parts, (X, outputs[0], 1), "sm_90").remarks
    is_held = name in ("counted across", "reduced") or (overwrites and name != "counted")
    assert any("All of this large tile is held" in remark for remark in remarks) == is_held

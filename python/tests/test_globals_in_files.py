"""tile-compile gives a global the value that Python does, or names the statement in its way."""

import re
import subprocess
import sys

import pytest

FILES = {
    "consts.py": "__all__ = ['A', '_B']\nA = 1\n_B = 2\nS = 9\ndef get(): return A\n",
    "computed.py": "S = 1\n__all__ = [name for name in ['T']]\nT = 0\n",
    "patch.py": "import consts\nconsts.A = 2\n",
    "fragile.py": "import not_installed\nS = 1\n",
    "relay.py": "from installed import *\n",
    "paths.py": "import sys\nsys.path.insert(0, 'other')\n",
    "other/consts.py": "A = 2\n",
    "site/installed.py": "S = 2\n",
}

# Python ends each with S == 2.
READ = [
    "S = 2\nfrom consts import *",
    "from consts import *\nS = _B",
    "from installed import *\nS = 2",
    "S = 1\ntry:\n    import math\n    S = 2\nexcept ImportError:\n    S = 3",
    "try:\n    import tilec as ct\nexcept ImportError:\n    import cuda.tile as ct\nS = 2",
    "try:\n    from consts import _B as S\nexcept ImportError:\n    raise",
    "import contextlib\nS = 1\nwith contextlib.nullcontext():\n    S = 2",
    "import sys\nsys.path.append('other')\nfrom consts import _B as S",
    "import consts\nS = consts._B\ndef forward(ctx, x):\n    ctx.S = x[consts._B] = ctx._B = S",
    "class C:\n    v = 2\nclass D:\n    def f(self): self.v = 3\nS = C.v",
    "S = 2\ndef pick(name): return globals()[name]",
    "tau = 2\nfrom numpy import *\nS = tau",
]

# The statement that is named has the mark.
REFUSED = [
    "S = 1\nfrom installed import *  # !",
    "S = 1\nfrom relay import *",
    "S = 2\nfrom computed import *",
    "import sys\nsys.path.insert(0, 'other')  # !\nfrom consts import A as S",
    "import sys\nsys.path[:0] = ['other']  # !\nfrom consts import A as S",
    "import paths\nfrom consts import A as S",
    "try:  # !\n    import not_installed\n    S = 1\nexcept ImportError:\n    S = 2",
    "S = 2\ntry:  # !\n    from fragile import S\nexcept ImportError:\n    pass",
    "import contextlib\nS = 2\nwith contextlib.suppress(OSError):  # !\n    open('')\n    S = 1",
    "S = 1\ndef setup():\n    global S  # !\n    S = 2\nsetup()",
    "S = 1\nglobals()['S'] = 2  # !",
    "S = 1\nglobals().update(S=2)  # !",
    "S = 1\nexec('S = 2')  # !",
    "import sys\nS = 1\nsetattr(sys.modules[__name__], 'S', 2)  # !",
    "S = 1\nmatch 2:  # !\n    case S: pass",
    "S = 1\n[0 for i in [2] if (S := i)]  # !",
    "class C:\n    v = 1\nC.v = 2  # !\nS = C.v",
    "class C:\n    v = 1\nx, C.v = 0, 2  # !\nS = C.v",
    "class C:\n    v = 1\ndef f(c): c.v += 1  # !\nf(C)\nS = C.v",
    "class C:\n    v = 1\n    @classmethod\n    def f(cls): cls.v = 2  # !\nC.f()\nS = C.v",
    "import consts\nconsts.A = 2  # !\nS = consts.A",
    "import consts as c\nvars(c)['A'] = 2  # !\nS = c.get()",
    "import patch\nfrom consts import A as S",
    "def f(n=1): return n\nf.__defaults__ = (2,)  # !\nS = f()",
    "import numpy as np\nS = int(np.int32(2**24 + 1) / 1) - 2**24 + 1  # !",
]


def compile_file(folder, text, *options):
    kernel = (
        f"import tilec as ct\n{text}\n@ct.kernel\ndef k(out):\n    ct.store(out, 0, S + 1000)\n"
    )
    for name, contents in {**FILES, "k.py": kernel}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(contents)
    check = "import sys; sys.path.append('site'); import k; assert k.S == 2"
    subprocess.run([sys.executable, "-B", "-c", check], cwd=folder, check=True)
    command = ["tile-compile", "k.py", "--kernel", "k(int32[:])", "--emit", "tile", "-o", "-"]
    return subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("text", READ)
def test_a_global_has_pythons_value(tmp_path, text):
    result = compile_file(tmp_path, text)
    assert "dense<1002>" in result.stdout, result.stderr


@pytest.mark.parametrize("text", REFUSED)
def test_a_global_that_host_code_decides_is_refused(tmp_path, text):
    result = compile_file(tmp_path, text)
    assert result.returncode == 1, result.stdout
    place = re.match(r"(?:\./)?(\w+\.py):(\d+):\d+: error: ", result.stderr)
    marks = [number for number, line in enumerate(text.split("\n"), 2) if "# !" in line]
    assert [int(place[2])] == marks if marks else place[1] != "k.py", result.stderr


@pytest.mark.parametrize(("text", "folder"), [(REFUSED[0], "site"), (REFUSED[3], "other")])
def test_an_import_path_that_is_given_is_used(tmp_path, text, folder):
    assert "dense<1002>" in compile_file(tmp_path, text, "-I", folder).stdout

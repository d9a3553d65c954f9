"""Lets the child of a `fork` import what another thread of its parent was importing.

The package loads most of its modules at their first use, in whichever thread that is. The child
has no such thread, but has its locks and its half-made modules, and would wait for them for ever.
"""

import _thread
import os
import sys


def _forget_unfinished_imports() -> None:
    locks = sys.modules["_frozen_importlib"]._module_locks
    for name, reference in list(locks.items()):
        if getattr(reference(), "owner", None) != _thread.get_ident():
            locks.pop(name, None)
            if getattr(getattr(sys.modules.get(name), "__spec__", None), "_initializing", False):
                del sys.modules[name]


os.register_at_fork(after_in_child=_forget_unfinished_imports)

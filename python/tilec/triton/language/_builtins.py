"""Makes an object for each function of the language, from the frontend's own table."""

from __future__ import annotations

from ... import _native
from .._lazy import lazy_attribute, make_getattr

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from inspect import Signature
    from typing import Any, NoReturn

PACKAGE = "triton.language"


class Builtin:
    """A function that only kernels can call. `path` is its name within `triton.language`."""

    __triton_builtin__ = True

    def __init__(self, path: str, parameters: str) -> None:
        self.symbol = f"{PACKAGE}.{path}"
        # Inductor imports by these names what a kernel that it copies has imported.
        self.__module__, _, self.__name__ = self.symbol.rpartition(".")
        self.__qualname__ = self.__name__
        self._parameters = parameters

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ValueError(f"{self.symbol} can be called only in a function with @triton.jit")

    @lazy_attribute
    def __signature__(self) -> Signature:
        """A default that is not a literal is shown as its text."""
        import ast
        import inspect

        tree: Any = ast.parse(f"lambda {self._parameters}: None", mode="eval")
        for defaults in (tree.body.args.defaults, tree.body.args.kw_defaults):
            for index, default in enumerate(defaults):
                if isinstance(default, ast.Name | ast.Attribute):
                    defaults[index] = ast.copy_location(ast.Constant(ast.unparse(default)), default)
        return inspect.signature(eval(compile(tree, self.symbol, "eval")))

    def __reduce__(self) -> tuple[object, ...]:
        return find, (self.symbol.removeprefix(f"{PACKAGE}."),)

    def __repr__(self) -> str:
        return f"<function {self.symbol}>"


_table: dict[str, str] = {}
_made: dict[str, Builtin] = {}


def find(path: str) -> Builtin | None:
    if not _table:
        _table.update(_native.list_builtins(is_triton=True))
    if path not in _made and path in _table:
        _made.setdefault(path, Builtin(path, _table[path]))
    return _made.get(path)


def offer(
    module: str, *prefixes: str, sources: dict[str, str] | None = None
) -> Callable[[str], Any]:
    """The `__getattr__` of a module that has the builtins whose paths start with `prefixes`."""

    def find_first(name: str) -> Builtin | None:
        return next(filter(None, (find(prefix + name) for prefix in prefixes)), None)

    get = make_getattr(module, sources or {}, find_first)

    def get_any(name: str) -> Any:
        if name != "__all__":
            return get(name)
        import sys

        find("")
        names = {
            path.removeprefix(prefix)
            for path in _table
            for prefix in prefixes
            if path.startswith(prefix)
        }
        names |= vars(sys.modules[module]).keys() - {"annotations", "offer"}
        return sorted(name for name in names if "." not in name and name[0] != "_")

    return get_any

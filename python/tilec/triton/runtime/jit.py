"""`triton.jit`. bindings/Triton.cpp has the launch."""

from __future__ import annotations

from ... import _native, _source
from .._lazy import lazy_attribute
from ..language import _types, _values
from ._tensors import MockTensor as MockTensor
from ._tensors import TensorWrapper as TensorWrapper
from ._tensors import reinterpret as reinterpret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import FunctionType
    from typing import Any, NoReturn

    from .._kernel import Kernel
else:
    FunctionType = type(reinterpret)

type_canonicalisation_dict = {name: _types.shorten(each) for name, each in _types.BY_NAME.items()}


def _spell_annotation(annotation: Any) -> str:
    """`constexpr`, a type as `str_to_ty` takes it, or any other text."""
    if hasattr(annotation, "element_ty"):
        return "*" + _spell_annotation(annotation.element_ty)
    text = annotation.__name__ if isinstance(annotation, type) else str(annotation or "")
    text = text.strip("'\" ")
    if text.startswith("const "):
        return "*k" + _spell_annotation(text.removeprefix("const "))[1:]
    if text.startswith("*") or text.endswith("*"):
        return "*" + _spell_annotation(text.strip("*"))
    if text.endswith(")") and "pointer_type(" in text:
        return "*" + _spell_annotation(text.partition("(")[2][:-1])
    return "constexpr" if "constexpr" in text else text.rpartition(".")[2].removesuffix("_t")


class KernelParam:
    """What a function's definition says of one parameter."""

    def __init__(self, function: JITFunction, num: int, name: str) -> None:
        self.num, self.name = num, name
        self.annotation = _spell_annotation(function.fn.__annotations__.get(name))
        self.is_constexpr = self.annotation == "constexpr"
        self.is_const = self.annotation == "const" or self.annotation.startswith("*k")
        self.do_not_specialize = not {num, name}.isdisjoint(function.do_not_specialize)
        self.do_not_specialize_on_alignment = not {num, name}.isdisjoint(
            function.do_not_specialize_on_alignment
        )
        self.has_default = name in function._defaults
        self.default = function._defaults.get(name)
        try:
            self._type = _types.str_to_ty(self.annotation) if self.annotation else None
        except ValueError:
            self._type = None


class KernelInterface:
    """What can be launched: `kernel[grid](...)` calls `kernel.run(..., grid=grid)`."""

    __class_getitem__: Any = classmethod(type(list[int]))

    def run(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError

    def warmup(self, *args: Any, grid: object = None, **kwargs: Any) -> Any:
        """Compiles what a launch would run. A dtype of PyTorch's may stand for a tensor."""
        return self.run(*map(MockTensor.wrap_dtype, args), grid=grid, warmup=True, **kwargs)

    if TYPE_CHECKING:

        def __getitem__(self, grid: object) -> Callable[..., Any]: ...


def _run_hooks(hooks: list[Any], args: tuple[object, ...], kwargs: dict[str, object]) -> None:
    for hook in hooks:
        hook(*args, **{name: kwargs[name] for name in kwargs if name not in ("grid", "warmup")})


class JITCallable:
    """A Python function whose source the compiler may need."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        if not isinstance(fn, FunctionType):
            raise TypeError(f"expected a Python function, not {type(fn).__name__!r}")
        self.fn = fn
        self.__module__, self.__doc__, self.__globals__ = fn.__module__, fn.__doc__, fn.__globals__
        self.__name__, self.__qualname__ = fn.__name__, fn.__qualname__
        self.hash: str | None = None
        self.used_global_vals: dict[object, object] = {}

    @lazy_attribute
    def signature(self) -> Any:
        import inspect

        return inspect.signature(self.fn)

    @lazy_attribute
    def raw_src(self) -> list[str]:
        """Its lines, with the decorators."""
        import inspect

        return inspect.getsourcelines(self.fn)[0]

    @property
    def starting_line_number(self) -> int:
        return self.fn.__code__.co_firstlineno

    @property
    def src(self) -> str:
        """From its `def` on, with no indentation."""
        if "_src" in vars(self):
            return self._src
        import ast
        import textwrap

        text = textwrap.dedent("".join(self.raw_src))
        if text[0].isspace():  # A comment or a string inside it is further to the left.
            text = "".join(
                line.removeprefix(text[: len(text) - len(text.lstrip())]) for line in self.raw_src
            )
        return "".join(text.splitlines(keepends=True)[ast.parse(text).body[0].lineno - 1 :])

    def _unsafe_update_src(self, new_src: str) -> None:
        """Has the compiler read this text in place of the function's own."""
        self._src = new_src

    def parse(self) -> Any:
        import ast

        return ast.parse(self.src)

    @property
    def cache_key(self) -> str:
        """A digest of its source and that of the functions it names, for others' caches."""
        import hashlib

        reached = [self]
        for function in reached:
            named = map(function.__globals__.get, function.fn.__code__.co_names)
            reached += (
                each for each in named if isinstance(each, JITCallable) and each not in reached
            )
        return hashlib.sha256("".join(each.src for each in reached).encode()).hexdigest()

    def __reduce__(self) -> str:
        """Like a function, it is pickled by name and is its own copy."""
        return self.__qualname__


class JITFunction(JITCallable, KernelInterface):
    """A kernel, or a function that kernels call."""

    def __init__(
        self,
        fn: Callable[..., Any],
        version: object = None,
        do_not_specialize: Iterable[int | str] | None = None,
        do_not_specialize_on_alignment: Iterable[int | str] | None = None,
        debug: bool | None = None,
        noinline: bool | None = None,
        repr: Callable[[object], str] | None = None,
        launch_metadata: object = None,
    ) -> None:
        super().__init__(fn)
        self.module, self.version, self.debug, self.noinline = (
            fn.__module__,
            version,
            debug,
            noinline,
        )
        self.do_not_specialize = list(do_not_specialize or ())
        self.do_not_specialize_on_alignment = list(do_not_specialize_on_alignment or ())
        self.launch_metadata, self._repr = launch_metadata, repr
        code = self.fn.__code__
        self.arg_names = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
        self.pre_run_hooks: list[Callable[..., object]] = []
        # The constants that an autotuner has set, which a bundle then chooses.
        self._tuned_names: set[str] = set()
        _source.remember_file(code.co_filename)

    @lazy_attribute
    def _defaults(self) -> dict[str, object]:
        names = self.arg_names[: self.fn.__code__.co_argcount]
        positional = zip(names[::-1], (self.fn.__defaults__ or ())[::-1], strict=False)
        return dict(positional, **(self.fn.__kwdefaults__ or {}))

    @lazy_attribute
    def params(self) -> list[KernelParam]:
        return [KernelParam(self, num, name) for num, name in enumerate(self.arg_names)]

    @lazy_attribute
    def constexprs(self) -> list[int]:
        return [parameter.num for parameter in self.params if parameter.is_constexpr]

    @lazy_attribute
    def _launcher(self) -> _native.TritonLauncher:
        from .._kernel import IGNORED_OPTIONS, OPTIONS

        return _native.TritonLauncher(
            self.__name__,
            tuple(self.arg_names),
            self.fn.__code__.co_argcount,
            self._defaults,
            OPTIONS,
            IGNORED_OPTIONS,
            self.replace_hints,
            self.pre_run_hooks,
        )

    def replace_hints(self, **options: object) -> Kernel:
        """A kernel with these launch options, for `ct.compile`, `ct.launch` and bundles."""
        from .._kernel import Kernel

        return Kernel(self, options)

    @lazy_attribute
    def _plain_kernel(self) -> Kernel:
        return self.replace_hints()

    def add_pre_run_hook(self, hook: Callable[..., object]) -> None:
        """`hook` is called with the arguments of each launch, before it."""
        self.pre_run_hooks.append(hook)

    def is_gluon(self) -> bool:
        return False

    def repr(self, specialization: object) -> str:
        return self._repr(specialization) if self._repr else f"{self.module}.{self.__qualname__}"

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        name = self.__name__
        raise RuntimeError(f"{name} can be called only in a kernel; launch it as {name}[grid](...)")

    def __repr__(self) -> str:
        return f"JITFunction({self.module}:{self.__qualname__})"


_native.add_launch_methods(KernelInterface, JITFunction)


def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Makes a function a kernel, or one that kernels call. The options are `JITFunction`'s."""
    return JITFunction(fn, **options) if fn is not None else lambda fn: JITFunction(fn, **options)


class ConstexprFunction(JITCallable):
    """Python that runs while a kernel that calls it compiles."""

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else BoundConstexprFunction(instance, self)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        named = {name: _values.unwrap(value) for name, value in kwargs.items()}
        return self.fn(*_values.unwrap(args), **named)


class BoundConstexprFunction:
    def __init__(self, instance: object, function: ConstexprFunction) -> None:
        self.__self__, self.__func__ = instance, function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__func__(self.__self__, *args, **kwargs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BoundConstexprFunction) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.__func__)


def constexpr_function(fn: Callable[..., Any]) -> ConstexprFunction:
    """Lets kernels call `fn` on constants. The host can call it too."""
    return ConstexprFunction(fn)

"""The slower ways to read other libraries' objects; bindings/Arrays.cpp has the fast ones.

No library is imported here: one that the program has not imported has made no objects.
"""

from __future__ import annotations

import sys

from ._dtypes import DType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# DLPack's device types: CUDA, ROCm and CUDA's managed memory.
_DEVICES_WITH_STREAMS = (2, 10, 13)

# Their arrays never change, though the memory that they export is not marked as read-only.
_IMMUTABLE_PACKAGES = {"jax", "jaxlib", "tensorflow", "pyarrow"}

_TYPESTR_KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
_BUFFER_KINDS = {"bhilqn": "int", "BHILQN": "uint", "efd": "float"}


def is_numpy_subclass(cls: type, base: str) -> bool:
    return issubclass(cls, getattr(sys.modules.get("numpy"), base, ()))


def classify_array_type(cls: type) -> str:
    """`numpy`, `masked`, `scalar`, `torch`, `immutable`, or `other`."""
    if is_numpy_subclass(cls, "ndarray"):
        return "masked" if hasattr(cls, "mask") else "numpy"
    if is_numpy_subclass(cls, "generic"):
        return "scalar"
    if issubclass(cls, getattr(sys.modules.get("torch"), "Tensor", ())):
        return "torch"
    packages = {str(base.__module__).partition(".")[0] for base in cls.__mro__}
    return "immutable" if packages & _IMMUTABLE_PACKAGES else "other"


def name_dtype(value: Any) -> str | None:
    """`float32` for that dtype of tilec, NumPy or PyTorch; None for what is not a dtype."""
    if isinstance(value, DType) or is_numpy_subclass(type(value), "dtype"):
        return str(value)
    if isinstance(value, type) and is_numpy_subclass(value, "generic"):
        return value.__name__
    if isinstance(value, getattr(sys.modules.get("torch"), "dtype", ())):
        return str(value).removeprefix("torch.")
    return None


def is_enum_member(value: object) -> bool:
    """As in cuTile, a member that is also a number, such as an IntEnum's, is only that number."""
    is_member = isinstance(value, getattr(sys.modules.get("enum"), "Enum", ()))
    return is_member and not isinstance(value, int | float)


# The classes that signatures name. They are kept, since compiled code stays under those names.
_classes: dict[str, type] = {}
_class_names: dict[type, str] = {}


def name_class(cls: type) -> str:
    """`module.Class`, with a number after it if another class has had that name."""
    if cls not in _class_names:
        name = f"{cls.__module__}.{cls.__qualname__}"
        if _classes.setdefault(name, cls) is not cls:
            name += f"#{id(cls)}"
        _classes[name], _class_names[cls] = cls, name
    return _class_names[cls]


def find_class(name: str) -> Any:
    """The inverse, which also searches the modules that have been imported. None if it fails."""
    module, _, attribute = name.rpartition(".")
    if name in _classes or not module:
        return _classes.get(name)
    return getattr(sys.modules.get(module) or find_class(module), attribute, None)


def name_enum_member(value: Any) -> tuple[str, str] | None:
    if not is_enum_member(value):
        return None
    if value.name not in type(value).__members__:
        raise TypeError(f"{value!r} is not a single member of its enumeration")
    return name_class(type(value)), value.name


def export_dlpack(array: Any) -> object:
    """A capsule for `array`. Ordering is up to the launch's stream."""
    if getattr(array, "requires_grad", False):
        array = array.detach()
    try:
        if hasattr(array, "block_until_ready"):
            array.block_until_ready()
        # -1 asks for no ordering, but JAX would take it for a stream's handle, and TensorFlow
        # refuses it. Given None, they wait for the array, as no caller can name their streams.
        is_immutable = classify_array_type(type(array)) == "immutable"
        has_streams = array.__dlpack_device__()[0] in _DEVICES_WITH_STREAMS
        stream = -1 if has_streams and not is_immutable else None
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # A producer from before DLPack 1.
            return array.__dlpack__(stream=stream)
    except (AttributeError, BufferError, RuntimeError) as error:
        raise ValueError(f"it cannot lend its memory: {error}") from error


def describe_cuda_array(array: Any) -> tuple[str, int, bool, list[int], list[int]]:
    """The dtype, address, read-only flag, shape, and strides in bytes (none if contiguous)."""
    interface = array.__cuda_array_interface__
    try:
        typestr, (address, read_only) = interface["typestr"], interface["data"]
        shape = [int(extent) for extent in interface["shape"]]
        strides = [int(stride) for stride in interface.get("strides") or ()]
    except KeyError as error:
        raise TypeError(f"its __cuda_array_interface__ has no {error}") from None
    if len(strides) not in (0, len(shape)) or any(abs(n) >> 63 for n in shape + strides):
        raise ValueError(f"its shape {shape} and strides {strides} describe no array")
    if interface.get("mask") is not None:
        raise TypeError("masked arrays are not supported")

    dtype = repr(typestr)
    if typestr[1:] == "b1":
        dtype = "bool"
    elif typestr[:1] != ">" and typestr[1:2] in _TYPESTR_KINDS:
        dtype = f"{_TYPESTR_KINDS[typestr[1]]}{8 * int(typestr[2:])}"
    elif hasattr(array, "dtype"):  # A typestr cannot spell bfloat16 or the 8-bit floats.
        dtype = str(array.dtype)
    return dtype, int(address or 0), bool(read_only), shape, strides


def name_buffer_dtype(view: memoryview) -> str:
    code = view.format.lstrip("@=<")
    for codes, kind in _BUFFER_KINDS.items():
        if len(code) == 1 and code in codes:
            return f"{kind}{8 * view.itemsize}"
    return "bool" if code == "?" else f"format {view.format!r}"


def _find_handle(stream: Any) -> int | None:
    if isinstance(stream, int):
        return stream
    if (protocol := getattr(stream, "__cuda_stream__", None)) is not None:
        # A version and the handle; early implementers made it a property.
        return int((protocol() if callable(protocol) else protocol)[1])
    # PyTorch's name for it, CuPy's, and that of torch.Stream.
    for name in ("cuda_stream", "ptr", "native_handle"):
        if isinstance(handle := getattr(stream, name, None), int):
            return handle
    # A CUstream of cuda.bindings.
    return int(stream) if type(stream).__name__ == "CUstream" else None


def find_stream_handle(stream: Any) -> int:
    """The driver's handle of a stream object."""
    if (handle := _find_handle(stream)) is None:
        raise TypeError(
            "arrays on a GPU need a stream, such as torch.cuda.current_stream() or 0 for the "
            f"default one, not {type(stream).__name__!r}"
        )
    return handle


def describe_stream(stream: Any) -> tuple[int, int] | None:
    """The handle of a GPU's stream, and its device or else -1. None for any other object."""
    device = getattr(stream, "device", None)
    if getattr(device, "type", "cuda") != "cuda" or (handle := _find_handle(stream)) is None:
        return None
    # As PyTorch and CuPy name it.
    ordinal = getattr(device, "index", getattr(stream, "device_id", None))
    return handle, ordinal if isinstance(ordinal, int) else -1

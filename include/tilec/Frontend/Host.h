#ifndef TILEC_FRONTEND_HOST_H
#define TILEC_FRONTEND_HOST_H

// The one interface through which the frontend learns what lies outside the
// function that it is reading. The Python bindings answer from live objects,
// and FileHost.h from a file that is never run.

#include "tilec/Support/DType.h"
#include "tilec/Support/Error.h"

#include <memory>
#include <string_view>
#include <vector>

namespace tilec::frontend {

class HostObject;
class HostFunction;
class HostClass;
class HostDict;
struct HostValue;

/// What a function is written in. It runs by that language's rules, whoever
/// calls it.
enum class Language : uint8_t { CuTile, Triton };

/// Wide enough for every int64 and uint64. A host refuses a wider Python int.
using Integer = __int128;

/// Something that the frontend knows by its dotted name, and whose attributes
/// it resolves without the host:
///
///   modules       "tilec", "math", "numpy", "torch", "ml_dtypes"
///   builtins      "tilec.load", "math.log2", "builtins.range"
///   dtypes        "tilec.float32", "numpy.float32", "torch.int32"
///   enumerations  "tilec.PaddingMode", "tilec.PaddingMode.ZERO"
///   Triton's      "triton.cdiv", "triton.language.math.exp",
///                 "triton.language.pointer_type.float32"
///
/// A name that the frontend does not know is an error where it is used.
struct Symbol {
  std::string name;
  bool operator==(const Symbol &) const = default;
};

/// A value that is made of others, and is not a tuple.
struct Composite {
  enum Kind : uint8_t {
    Dict,     ///< Keys and values, alternating.
    Instance, ///< A HostClass, then each field.
    Method,   ///< A function, its `self`.
    Scalar,   ///< A dtype, a number: such as `numpy.int16(4)`.
    Slice,    ///< Start, stop, step.
  };

  Kind kind;
  std::vector<HostValue> items;
};

/// Stands for a value of the kernel that Python has no object for, during one
/// `HostFunction::evaluate`.
struct Proxy {
  enum Kind : uint8_t { Tile, Array, Other };

  Kind kind;
  uint32_t index;
};

/// A Python value from outside the kernel; `std::monostate` is None.
struct HostValue : std::variant<std::monostate, bool, Integer, double,
                                std::string, Symbol, std::vector<HostValue>,
                                std::shared_ptr<HostObject>, Composite, Proxy> {
  using Tuple = std::vector<HostValue>;
  using variant::variant;
};

/// The answer to a look-up: the value, or nothing if there is no such name.
/// An error without a location is reported at the use in the kernel.
using Lookup = Result<std::optional<HostValue>>;

/// Any other Python object: a module, a class, an instance, a member of a
/// user's enumeration. A kernel can read its attributes and compare it.
class HostObject {
public:
  virtual ~HostObject() = default;

  /// A noun phrase for diagnostics, such as "module 'config'".
  virtual std::string describe() const = 0;
  virtual Lookup getAttribute(std::string_view name) = 0;
  /// Equal for two handles of one Python object.
  virtual const void *getIdentity() const { return this; }
  /// What an enumeration or its member gives for `operation`, which is "str",
  /// "repr", "()" or a comparison such as "<". Any object that has an equality
  /// of its own answers "==", or refuses it. Nothing otherwise.
  virtual Lookup apply(std::string_view operation,
                       const HostValue::Tuple &operands) {
    return std::nullopt;
  }

  /// Has Python call this object while the kernel compiles, as it does a
  /// `triton.constexpr_function`. `keywords` is a Dict. Nothing for any other
  /// object.
  virtual Lookup call(const HostValue::Tuple &positional,
                      const HostValue &keywords) {
    return std::nullopt;
  }

  virtual HostFunction *asFunction() { return nullptr; }
  virtual HostClass *asClass() { return nullptr; }
  virtual HostDict *asDict() { return nullptr; }
};

/// A dict that stays with the host, so that a kernel depends only on the items
/// that it reads.
class HostDict : public HostObject {
public:
  virtual Lookup findItem(const HostValue &key) = 0;

  /// All of it, as a Composite.
  virtual Lookup getItems() = 0;

  HostDict *asDict() final { return this; }
};

/// A dataclass or a named tuple. The frontend holds the fields of an instance
/// itself.
class HostClass : public HostObject {
public:
  struct Field {
    std::string name;
    bool isKeywordOnly = false;
    /// Whether `repr` has it.
    bool isShown = true;
    std::optional<HostValue> defaultValue;
  };

  struct Layout {
    std::string name;
    std::vector<Field> fields;
    /// Whether `repr` lists the fields, where no method says otherwise.
    bool showsFields = true;
    /// Whether this is a named tuple, whose fields are also its items.
    bool isTuple = false;
    /// Why a kernel cannot make an instance; empty if it can.
    std::string objection;
  };

  /// An attribute of the class, as its instances see it.
  struct Member {
    enum Kind : uint8_t { Plain, Method, Property };

    Kind kind;
    /// For a property, the function that reads it.
    HostValue value;
  };

  virtual const Layout &getLayout() const = 0;
  /// Leaves out the methods that `dataclass` generates, and those of `object`.
  virtual Result<std::optional<Member>> findMember(std::string_view name) = 0;

  HostClass *asClass() final { return this; }
};

/// What Python may ask of the kernel in the middle of a `ct.static_eval`.
class StaticScope {
public:
  virtual ~StaticScope() = default;

  /// Nothing if the name is not a variable, and so is the host's to find.
  virtual Lookup getVariable(std::string_view name) = 0;
  virtual Lookup getAttribute(const HostValue &owner,
                              std::string_view name) = 0;
  /// `keywords` is a Dict.
  virtual Lookup call(const Symbol &builtin, const HostValue::Tuple &positional,
                      const HostValue &keywords) = 0;
};

/// What is wanted of an expression that Python evaluates.
enum class StaticResult : uint8_t {
  Value,
  /// What iterating over it gives, as a tuple.
  Items,
  /// Its `str`, which for None is empty.
  Text,
};

/// The most items that `ct.static_iter` takes; the same as cuTile's.
constexpr size_t maxStaticItems = 1000;

/// Where a function is written.
struct FunctionSource {
  std::string file;
  /// The line of the file at which `text` starts.
  unsigned firstLine = 1;
  /// UTF-8, in whole lines, from the `def` or a decorator above it. It may be
  /// indented, and may run on past the function's end, which is not read.
  std::string text;
};

/// The keyword arguments of `ct.kernel` for one target, or the options of a
/// Triton kernel's launch.
struct KernelHints {
  std::optional<int64_t> numCTAs;
  std::optional<int64_t> occupancy;
  std::optional<int64_t> optLevel;
  std::optional<int64_t> numWorkerWarps;
  std::optional<int64_t> warpRoles;
  /// Triton's `launch_pdl`.
  bool isDependentLaunch = false;
  /// Whether Triton's assertions are checked.
  bool isDebug = false;
  bool fusesMultiplyAdd = true;
  /// The `input_precision` of a `tl.dot` that gives none; may be empty.
  std::string dotPrecision;
};

/// A kernel or a helper written with `def`. The frontend reads its parameters
/// from its source, and evaluates no decorator, default or annotation itself.
class HostFunction : public HostObject {
public:
  virtual Result<FunctionSource> getSource() = 0;
  virtual Language getLanguage() const { return Language::CuTile; }
  /// A name that the function reads and never assigns: a closure cell, else a
  /// global. Python's own builtins need no answer.
  virtual Lookup lookup(std::string_view name) = 0;
  /// Asked only about a parameter that has a default.
  virtual Lookup getDefault(std::string_view parameter) = 0;
  /// Whether it is decorated with `contextlib.contextmanager`.
  virtual bool isContextManager() const { return false; }
  /// Whether it is a `triton.constexpr_function` that no Python can run, so
  /// that the frontend stands in.
  virtual bool isStatic() const { return false; }
  /// Has Python evaluate `expression`, which is written in this function.
  /// Nothing if the host has no Python.
  virtual Lookup evaluate(std::string_view expression, StaticResult wanted,
                          StaticScope &scope) {
    return std::nullopt;
  }

  // The rest is asked only about a kernel.

  /// The enumeration or dataclass that a signature names.
  virtual Lookup findClass(std::string_view name) { return lookup(name); }

  /// Whether the parameter is annotated with `ct.Constant`.
  virtual Result<bool> isConstant(std::string_view parameter) = 0;
  /// The dtype that the parameter is annotated with, if any.
  virtual std::optional<DType> getDType(std::string_view parameter) {
    return std::nullopt;
  }

  /// The hints, with each `ct.ByTarget` resolved for `target`.
  virtual Result<KernelHints> getHints(std::string_view target) {
    return KernelHints{};
  }

  HostFunction *asFunction() final { return this; }
};

/// A function of `tilec` or of `triton.language` that kernels may call.
struct BuiltinInfo {
  /// Without the package: "load", or "Tile.reshape" for a method.
  std::string name;
  /// As Python prints them, less annotations: "x, /, axis=None, *,
  /// keepdims=False".
  std::string parameters;
};

/// The builtins that are implemented, sorted by name.
std::vector<BuiltinInfo> listBuiltins(Language language = Language::CuTile);

} // namespace tilec::frontend

#endif // TILEC_FRONTEND_HOST_H

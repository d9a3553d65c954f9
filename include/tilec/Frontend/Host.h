#ifndef TILEC_FRONTEND_HOST_H
#define TILEC_FRONTEND_HOST_H

// The one interface through which the frontend learns what lies outside the
// function that it is reading. The Python bindings answer from live objects,
// and FileHost.h from a file that is never run.

#include "tilec/Support/Error.h"

#include <memory>
#include <string_view>
#include <vector>

namespace tilec::frontend {

class HostObject;
class HostFunction;

/// Wide enough for every int64 and uint64. A host refuses a wider Python int.
using Integer = __int128;

/// Something that the frontend knows by its dotted name, and whose attributes
/// it resolves without the host:
///
///   modules       "tilec", "math", "numpy", "torch", "ml_dtypes"
///   builtins      "tilec.load", "math.log2", "builtins.range"
///   dtypes        "tilec.float32", "numpy.float32", "torch.int32"
///   enumerations  "tilec.PaddingMode", "tilec.PaddingMode.ZERO"
///
/// A name that the frontend does not know is an error where it is used.
struct Symbol {
  std::string name;
  bool operator==(const Symbol &) const = default;
};

/// A Python value from outside the kernel; `std::monostate` is None.
struct HostValue
    : std::variant<std::monostate, bool, Integer, double, std::string, Symbol,
                   std::vector<HostValue>, std::shared_ptr<HostObject>> {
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
  virtual HostFunction *asFunction() { return nullptr; }
};

/// Where a function is written.
struct FunctionSource {
  std::string file;
  /// The line of the file at which `text` starts.
  unsigned firstLine = 1;
  /// UTF-8, in whole lines, from the `def` or a decorator above it. It may be
  /// indented, and may run on past the function's end, which is not read.
  std::string text;
};

/// The keyword arguments of `ct.kernel`, for one target.
struct KernelHints {
  std::optional<int64_t> numCTAs;
  std::optional<int64_t> occupancy;
  std::optional<int64_t> optLevel;
  std::optional<int64_t> numWorkerWarps;
};

/// A kernel or a helper written with `def`. The frontend reads its parameters
/// from its source, and evaluates no decorator, default or annotation itself.
class HostFunction : public HostObject {
public:
  virtual Result<FunctionSource> getSource() = 0;
  /// A name that the function reads and never assigns: a closure cell, else a
  /// global. Python's own builtins need no answer.
  virtual Lookup lookup(std::string_view name) = 0;
  /// Asked only about a parameter that has a default.
  virtual Lookup getDefault(std::string_view parameter) = 0;

  // The rest is asked only about a kernel.

  /// Whether the parameter is annotated with `ct.Constant`.
  virtual Result<bool> isConstant(std::string_view parameter) = 0;
  /// The hints, with each `ct.ByTarget` resolved for `target`.
  virtual Result<KernelHints> getHints(std::string_view target) {
    return KernelHints{};
  }

  HostFunction *asFunction() final { return this; }
};

/// A function of the `tilec` package that kernels may call.
struct BuiltinInfo {
  /// Without the package: "load", or "Tile.reshape" for a method.
  std::string name;
  /// As Python prints them, less annotations: "x, /, axis=None, *,
  /// keepdims=False".
  std::string parameters;
};

/// The builtins that are implemented, sorted by name.
std::vector<BuiltinInfo> listBuiltins();

/// The public names of cuTile that give "not supported yet" in a kernel.
std::vector<std::string> listUnsupportedBuiltins();

} // namespace tilec::frontend

#endif // TILEC_FRONTEND_HOST_H

#ifndef TILEC_PYTHON_KERNEL_H
#define TILEC_PYTHON_KERNEL_H

#include "Observer.h"
#include "Placement.h"
#include "PythonHost.h"

#include <unordered_map>

namespace tilec::python {

/// How to read an argument so that it has the type of `given`.
ParameterInfo getExpectation(const Parameter &given);

/// A kernel compiled for one signature and target: what `ct.compile` returns.
class CompiledKernel {
public:
  /// What `log` has read keeps the values that it had then.
  CompiledKernel(nb::handle kernel, const ParameterList &parameters,
                 const Signature &signature, CompileOptions options,
                 ReadLog log = {});

  const Compilation &getCompilation() const { return compilation; }
  const Origin &getOrigin() const { return origin; }

  /// The same kernel at an earlier stage, as text. Names that have been rebound
  /// since it was compiled keep the values that they had.
  std::string emit(Emit stage);

  /// A page of HTML about the compile.
  nb::str report();
  /// Lines of `file:line: remark: text`.
  nb::list remarks();

  /// Refuses arguments that break the signature's promises.
  void launch(nb::handle stream, nb::handle grid, nb::handle objects);

  /// The code on `placement`'s device, which is loaded at first use.
  std::shared_ptr<runtime::Function> load(const Placement &placement);
  const ParameterList &getExpectedParameters() const { return expected; }

  int traverse(visitproc visit, void *arg) const;
  void clear();

private:
  void keepTileIR();

  nb::object kernel;
  ParameterList annotated;
  /// How the signature, rather than the annotations, wants each argument.
  ParameterList expected;
  CompileOptions options;
  Origin origin;
  Compilation compilation;
  std::unordered_map<std::string, std::shared_ptr<runtime::Function>> functions;
};

/// From the class of a launch's arguments to loaded code. The GIL is its lock.
///
/// All the code that a kernel has chosen for a launch comes through `add`. The
/// candidates that tuning only times do not.
class LaunchTable {
public:
  struct Row {
    Origin origin;
    std::shared_ptr<runtime::Function> function;
    /// The winner of a tuned kernel, or what the launch of a Triton kernel
    /// returns. Otherwise null.
    nb::object config;
  };

  /// Null if there is no row whose globals still have their values.
  std::shared_ptr<const Row> find(const std::string &key) const;
  std::shared_ptr<const Row> add(const std::string &key,
                                 CompiledKernel &compiled,
                                 const Placement &placement,
                                 nb::object config = {});

  int traverse(visitproc visit, void *arg) const;
  void clear();

  /// That of an earlier launch, which saves the next one an allocation.
  std::string spentKey;

private:
  /// One for each set of values that the kernel's globals have had, newest
  /// first. Shared, since checking a row can run code that changes the table.
  using Rows = std::vector<std::shared_ptr<const Row>>;

  std::unordered_map<std::string, Rows> table;
};

/// The native base of `ct.kernel`.
class Dispatcher {
public:
  explicit Dispatcher(ParameterList parameters)
      : parameters(std::move(parameters)) {}

  /// `self` is the Python object of which this is a part. Returns what ran.
  std::shared_ptr<const LaunchTable::Row> launch(nb::handle self,
                                                 nb::handle stream,
                                                 nb::handle grid,
                                                 nb::handle objects);

  /// What a launch on `objects` is compiled for, and where its arrays are.
  std::pair<Signature, Location> derive(nb::handle objects) const;

  /// `signature` is text or example arguments. Without a `target`, compiles for
  /// where a launch on those, or on host arrays, would run. `symbol` replaces
  /// the usual name of the entry.
  CompiledKernel compile(nb::handle self, nb::handle signature,
                         const std::optional<std::string> &target,
                         const std::optional<std::string> &symbol,
                         bool lineInfo) const;
  /// The code of `origin` for any target, whatever the globals now hold.
  CompiledKernel compileAgain(nb::handle self, const Origin &origin,
                              const std::string &target) const;

  /// The fields of the Launch of tune/_engine.py.
  nb::tuple describe(nb::handle objects, nb::handle stream) const;

  /// Runs the frontend alone. Gives the origin of the IR, and for each array,
  /// in order, whether the kernel may write it.
  std::pair<Origin, std::vector<bool>>
  lower(nb::handle self, nb::handle objects, const std::string &target) const;

  int traverse(visitproc visit, void *arg) const {
    return table.traverse(visit, arg);
  }
  void clear() { table.clear(); }

private:
  ParameterList parameters;
  LaunchTable table;
};

} // namespace tilec::python

#endif // TILEC_PYTHON_KERNEL_H

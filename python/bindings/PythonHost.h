#ifndef TILEC_PYTHON_PYTHONHOST_H
#define TILEC_PYTHON_PYTHONHOST_H

#include "Arguments.h"

#include "tilec/Compiler/Compiler.h"

namespace tilec::python {

/// What the frontend has read from live objects: globals, cells and attributes.
///
/// A repeated read gets the first answer, so all compiles with one log see the
/// same kernel. The log also tells a launch whether its code still stands.
class ReadLog {
public:
  /// Null if there is no such item, or attribute.
  nb::object getItem(nb::handle dictionary, std::string_view name);
  nb::object getAttribute(nb::handle object, std::string_view name);

  /// Whether each read would give the same object, or an equal number or
  /// string, now. May run Python code.
  bool isCurrent() const;

  /// For the garbage collector: a kernel's globals refer back to it.
  int traverse(visitproc visit, void *arg) const;

private:
  struct Read {
    bool isItem;
    nb::object holder;
    /// Interned.
    nb::object name;
    nb::object value;

    nb::object fetch() const;
  };

  nb::object get(bool isItem, nb::handle holder, std::string_view name);

  std::vector<Read> reads;
};

/// Compiles the `ct.kernel` object `kernel`, reading Python's state through
/// `log`. Other threads run while the slow part does.
Compilation compileKernel(nb::handle kernel, const ParameterList &parameters,
                          const Signature &signature, const std::string &target,
                          Emit emit, ReadLog &log);

} // namespace tilec::python

#endif // TILEC_PYTHON_PYTHONHOST_H

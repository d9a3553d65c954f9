#ifndef TILEC_PYTHON_READLOG_H
#define TILEC_PYTHON_READLOG_H

#include "Errors.h"

#include <vector>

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
    /// Where `holder` keeps the value, if that is known.
    nb::handle dictionary;

    nb::object fetch() const;
  };

  nb::object get(bool isItem, nb::handle holder, std::string_view name);

  std::vector<Read> reads;
};

} // namespace tilec::python

#endif // TILEC_PYTHON_READLOG_H

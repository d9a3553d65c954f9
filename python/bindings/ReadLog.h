#ifndef TILEC_PYTHON_READLOG_H
#define TILEC_PYTHON_READLOG_H

#include "Errors.h"

#include <vector>

namespace tilec::python {

/// What the frontend has read from live objects: globals, cells, attributes,
/// the items of dicts, and the results of `ct.static_eval` and its kin.
///
/// A repeated read gets the first answer, so all compiles with one log see the
/// same kernel. The log also tells a launch whether its code still stands.
class ReadLog {
public:
  /// Null if there is no such item, or attribute.
  nb::object getItem(nb::handle dictionary, std::string_view name);
  nb::object getItem(nb::handle dictionary, nb::handle key);
  nb::object getAttribute(nb::handle object, std::string_view name);

  /// The items of a list, or the keys and values of a dict, alternating, as a
  /// tuple.
  nb::object getItems(nb::handle container);

  /// The Log of _static_log.py, which is made at first use. Once it is
  /// watched, it has a say in `isCurrent`.
  nb::handle getEvaluations();
  void watchEvaluations();

  /// Whether each read would give the same object, or an equal number or
  /// string, now. May run Python code.
  bool isCurrent() const;

  /// For the garbage collector: a kernel's globals refer back to it.
  int traverse(visitproc visit, void *arg) const;

private:
  enum class Kind : uint8_t { Item, Items, Attribute };

  struct Read {
    Kind kind;
    nb::object holder;
    /// Interned, if it is a name. Null for Items.
    nb::object key;
    nb::object value;
    /// Where `holder` keeps the value, if that is known.
    nb::handle dictionary;

    nb::object fetch() const;
  };

  nb::object get(Kind kind, nb::handle holder, nb::handle key);

  std::vector<Read> reads;
  nb::object evaluations;
  /// Their `is_current`; null while none has read anything that can change.
  nb::object checkEvaluations;
};

} // namespace tilec::python

#endif // TILEC_PYTHON_READLOG_H

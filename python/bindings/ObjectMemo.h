#ifndef TILEC_PYTHON_OBJECTMEMO_H
#define TILEC_PYTHON_OBJECTMEMO_H

#include "Errors.h"

#include <unordered_map>

namespace tilec::python {

/// Remembers something about each of a few long-lived objects. Never destroyed,
/// since Python has shut down by then.
template <typename T>
class ObjectMemo {
public:
  template <typename Compute>
  T get(PyObject *object, Compute compute) {
    if (latest && latest->first == object)
      return latest->second.second;
    if (auto found = entries.find(object); found != entries.end()) {
      latest = &*found;
      return found->second.second;
    }
    T value = compute(nb::handle(object));
    // Moved out first, because releasing an object can run Python code.
    Entries evicted;
    latest = nullptr;
    if (entries.size() >= 256)
      evicted.swap(entries);
    entries.try_emplace(object, nb::borrow(object), value);
    return value;
  }

private:
  /// Each key is kept alive, so that its address is not reused.
  using Entries = std::unordered_map<PyObject *, std::pair<nb::object, T>>;
  Entries entries;
  /// The last one found. The arrays of a launch are usually alike.
  const Entries::value_type *latest = nullptr;
};

} // namespace tilec::python

#endif // TILEC_PYTHON_OBJECTMEMO_H

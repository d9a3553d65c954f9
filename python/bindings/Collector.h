#ifndef TILEC_PYTHON_COLLECTOR_H
#define TILEC_PYTHON_COLLECTOR_H

#include "Errors.h"

namespace tilec::python {

/// Lets the garbage collector see the Python objects that a `T` holds.
template <typename T>
nb::type_slots getCollectorSlots() {
  traverseproc traverse = [](PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(nb::handle(self).type().ptr());
    return nb::inst_ready(self) ? nb::inst_ptr<T>(self)->traverse(visit, arg)
                                : 0;
  };
  inquiry clear = [](PyObject *self) {
    if (nb::inst_ready(self))
      nb::inst_ptr<T>(self)->clear();
    return 0;
  };
  static PyType_Slot slots[] = {
      {Py_tp_traverse, reinterpret_cast<void *>(traverse)},
      {Py_tp_clear, reinterpret_cast<void *>(clear)},
      {0, nullptr}};
  return {slots};
}

} // namespace tilec::python

#endif // TILEC_PYTHON_COLLECTOR_H

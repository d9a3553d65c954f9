#ifndef TILEC_PYTHON_SESSION_H
#define TILEC_PYTHON_SESSION_H

#include "ReadLog.h"

#include "tilec/Frontend/Host.h"

namespace tilec::python {

/// What the live objects of one compile share, and the way between Python's
/// values and the frontend's.
class Session {
public:
  Session(ReadLog &log, bool isTriton, std::string target)
      : log(log), isTriton(isTriton), target(std::move(target)) {}

  /// Runs `body`, and turns what it throws into an error, since nothing may
  /// unwind through the compiler.
  template <typename Body>
  auto guard(Body body) -> decltype(body()) {
    try {
      return body();
    } catch (nb::python_error &error) {
      Error result = describeException(error);
      if (!error.matches(PyExc_Exception))
        interruption.emplace(std::move(error));
      return result;
    } catch (const std::exception &error) {
      return Error{ErrorKind::Value, error.what()};
    }
  }

  /// Nothing if `object` is null.
  frontend::Lookup convert(nb::handle object) {
    size_t items = 0;
    return convert(object, 0, items);
  }

  /// The inverse. A Proxy becomes a stand-in of the running `ct.static_eval`,
  /// or a `tl.tensor`.
  nb::object revert(const frontend::HostValue &value) const;

  /// The function `name` of the _host.py of the kernel's language.
  Helper getRule(const char *name) const {
    return getHelper(isTriton ? "triton._host" : "_host", name);
  }

  ReadLog &log;
  const bool isTriton;
  const std::string target;
  /// How many static expressions the frontend has asked for.
  size_t evaluations = 0;
  /// Such as KeyboardInterrupt, to be raised once the compiler has returned.
  std::optional<nb::python_error> interruption;

private:
  /// `items` counts the objects so far.
  frontend::Lookup convert(nb::handle object, unsigned depth, size_t &items);

  nb::tuple revertAll(const frontend::HostValue::Tuple &values) const;

  /// PythonHost.cpp has the classes. Each one's identity is its PyObject.
  /// `kind` is what `classify` has called it.
  std::shared_ptr<frontend::HostObject> wrap(nb::object object,
                                             std::string_view kind);
};

} // namespace tilec::python

#endif // TILEC_PYTHON_SESSION_H

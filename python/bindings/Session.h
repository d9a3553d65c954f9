#ifndef TILEC_PYTHON_SESSION_H
#define TILEC_PYTHON_SESSION_H

#include "ReadLog.h"

#include "tilec/Frontend/Host.h"

namespace tilec::python {

/// What the live objects of one compile share, and the way between Python's
/// values and the frontend's.
class Session {
public:
  explicit Session(ReadLog &log) : log(log) {}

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

  /// The inverse. A Proxy becomes a stand-in of the running `ct.static_eval`.
  static nb::object revert(const frontend::HostValue &value);

  ReadLog &log;
  /// How many static expressions the frontend has asked for.
  size_t evaluations = 0;
  /// Such as KeyboardInterrupt, to be raised once the compiler has returned.
  std::optional<nb::python_error> interruption;

private:
  /// `items` counts the objects so far.
  frontend::Lookup convert(nb::handle object, unsigned depth, size_t &items);

  /// PythonHost.cpp has the classes. Each one's identity is its PyObject.
  std::shared_ptr<frontend::HostObject> wrap(nb::object object);
};

} // namespace tilec::python

#endif // TILEC_PYTHON_SESSION_H

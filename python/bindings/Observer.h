#ifndef TILEC_PYTHON_OBSERVER_H
#define TILEC_PYTHON_OBSERVER_H

#include "ReadLog.h"

#include "tilec/Runtime/Argument.h"

/// How bundle.py learns of launches. Those by which tuning times its candidates
/// are not reported.
namespace tilec::python {

/// With the kernel itself, all that it takes to compile some code again.
struct Origin {
  ReadLog log;
  /// The text between the parentheses.
  std::string signature;
  std::string target;
  /// The cache's.
  std::string key;

  int traverse(visitproc visit, void *arg) const {
    return log.traverse(visit, arg);
  }
  void clear() { std::exchange(log, {}); }
};

/// Has `observer` called after each launch in any thread, or nothing for None.
void observeLaunches(nb::handle observer);

/// `config` is null, unless `kernel` is tuned.
void reportLaunch(nb::handle kernel, nb::handle config, const Origin &origin,
                  runtime::Arguments arguments);

} // namespace tilec::python

#endif // TILEC_PYTHON_OBSERVER_H

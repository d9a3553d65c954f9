#ifndef TILEC_LIB_COMPILER_SERVICECLIENT_H
#define TILEC_LIB_COMPILER_SERVICECLIENT_H

#include "tilec/Cache/Entry.h"
#include "tilec/Compiler/Serving.h"

namespace tilec {

struct ServiceAnswer {
  /// Each is undamaged, and holds an artifact for the request's target. The
  /// caller picks among them by keys that it has computed itself.
  std::vector<Entry> entries;
  /// Set if the service found fault with the kernel. That deserves a warning
  /// only if the kernel compiles here.
  std::string rejection;
};

/// Asks the service that TILEC_SERVER names, if any, and never fails: trouble
/// gives no entries, and spares the requests that follow for a while.
ServiceAnswer askService(const KeyedRequest &request);

/// Says why kernels are compiled locally: the first time as a warning, and
/// always in the log.
void warnAboutService(const std::string &cause);

} // namespace tilec

#endif // TILEC_LIB_COMPILER_SERVICECLIENT_H

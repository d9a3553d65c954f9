#include "tilec/Service/Service.h"
#include "Routes.h"

#include <csignal>

#include <sys/resource.h>

namespace tilec::service {

/// Each client takes a descriptor, and the usual soft limit is 1,024.
static void allowAllDescriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

Result<> serve(const Options &options,
               const std::function<void(const std::string &)> &announce) {
  allowAllDescriptors();
  // Whoever reads the log may go away.
  std::signal(SIGPIPE, SIG_IGN);
  // If this were ignored, a worker's end would leave no status to explain it.
  std::signal(SIGCHLD, SIG_DFL);

  std::unique_ptr<HTTPServer> server = TRY(HTTPServer::listen(options));
  Dispatcher dispatcher(options);
  TRY(dispatcher.start());
  Routes routes(options.token, dispatcher);
  announce(server->getURL());
  server->run(routes);
  return {};
}

} // namespace tilec::service

// What runs in a worker process: all that reads a stranger's source or IR.

#include "Channel.h"
#include "Order.h"
#include "Response.h"
#include "tilec/Frontend/FileHost.h"
#include "tilec/Service/Service.h"
#include "tilec/Support/Quantities.h"

#include "llvm/Support/ErrorHandling.h"

#include <csignal>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

namespace tilec::service {

static constexpr const char *bytesType = "application/octet-stream";

static Result<Compilation> compileSource(const SourceRequest &request) {
  Signature signature = TRY(Signature::parse(request.signature));
  frontend::FileHost host("<source>", request.source);
  host.forbidFiles();
  auto function = TRY(host.findKernel(signature.kernel));
  return compile(PythonKernel{*function, signature},
                 {request.target, request.emit});
}

static Result<Response> answer(const SourceRequest &request) {
  Compilation result = TRY(compileSource(request));
  Artifact &artifact = result.artifact;
  Response response(200, bytesType, std::move(artifact.image));
  auto &headers = response.headers;
  headers.emplace_back("Tilec-Format", getKindName(artifact.format));
  headers.emplace_back("Tilec-Entry", artifact.entry);
  if (request.emit == Emit::Tile)
    return response;
  headers.emplace_back("Tilec-Key", result.key);
  headers.emplace_back("Tilec-Threads", std::to_string(artifact.threads));
  headers.emplace_back("Tilec-Shared-Bytes",
                       std::to_string(artifact.sharedBytes));
  headers.emplace_back("Tilec-Cluster-Size",
                       std::to_string(artifact.clusterSize));
  headers.emplace_back("Tilec-Tensor-Maps",
                       std::to_string(artifact.tensorMaps.size()));
  response.cache = result.cache;
  return response;
}

static Result<Response> answer(const KeyedRequest &request) {
  KeyedAnswer result = TRY(compileKeyed(request));
  Response response(200, bytesType, std::move(result.bytes));
  response.cache = result.cache;
  return response;
}

static Response fulfil(const Order &order) {
  auto request = order.parse();
  if (!request)
    return makeRefusal(400, request.error().message);
  Result<Response> response =
      std::visit([](const auto &kind) { return answer(kind); }, *request);
  return response ? std::move(*response) : makeDiagnosis(response.error());
}

/// Takes a kernel through each code generator, so that no request pays for
/// setting one up.
static void warmUp() {
  constexpr const char *source = R"(import tilec as ct
@ct.kernel
def warm_up(x):
    ct.store(x, (0,), ct.exp(ct.load(x, (0,), (128,))))
)";
  (void)configureCache({{"mode", "off"}});
  for (auto [target, emit] : {std::pair{"cpu", Emit::Binary},
                              {"sm_90", Emit::Assembly},
                              {"gfx942", Emit::Binary}})
    (void)compileSource({source, "warm_up(float32[::1])", target, emit});
  (void)configureCache({});
}

/// The limit is on what the process can write to, which leaves out its code and
/// the address space that malloc merely reserves. ptxas inherits it.
static void limitMemory(uint64_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(limit.rlim_max, bytes);
  setrlimit(RLIMIT_DATA, &limit);
  std::set_new_handler([] { _exit(outOfMemoryStatus); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { _exit(outOfMemoryStatus); });
}

int runWorker() {
  prctl(PR_SET_NAME, "tile-worker");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // An init system may signal every process, and the service needs its workers
  // until it has drained.
  std::signal(SIGTERM, SIG_IGN);
  fcntl(workerSocket, F_SETFD, FD_CLOEXEC);
  // Never closed: the service takes that to mean that uploads, which go on
  // after this returns, are done.
  static auto &channel = *new Channel(FileDescriptor(workerSocket));

  uint64_t memoryLimit = 0;
  if (!parseCount(channel.receive().value_or(""), memoryLimit))
    return 2;
  limitMemory(memoryLimit);
  warmUp();
  channel.send("");
  while (std::optional<std::string> order = channel.receive())
    channel.send(fulfil(Order::deserialize(*order)).serialize());
  return 0;
}

} // namespace tilec::service

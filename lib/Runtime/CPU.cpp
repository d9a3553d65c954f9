#include "tilec/Runtime/Device.h"
#include "tilec/Runtime/ThreadPool.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Printf.h"

#include <atomic>
#include <cerrno>
#include <climits>
#include <system_error>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace tilec;
using namespace tilec::runtime;

namespace {

/// What a kernel calls, for one launch. Its first members are part of the
/// interface of compiled code, which TileToCPU.h describes.
struct Host {
  using Callback = void(Host *, const char *format, const uint64_t *arguments);

  static void keep(Host *, const char *format, const uint64_t *arguments) {
    PrintfFormat parsed = *parsePrintf(format);
    unwritten += parsed.apply({arguments, parsed.conversions.size()});
  }
  static void print(Host *host, const char *format, const uint64_t *arguments) {
    keep(host, format, arguments);
    writeToStandardOutput(std::exchange(unwritten, {}));
  }
  static void fail(Host *host, const char *format, const uint64_t *arguments) {
    keep(host, format, arguments);
    if (!host->hasFailed.exchange(true))
      host->failure = unwritten.substr(0, unwritten.size() - 1);
    writeToStandardOutput(std::exchange(unwritten, {}));
  }

  static inline thread_local std::string unwritten;

  Callback *callbacks[3] = {keep, print, fail};
  std::atomic<bool> hasFailed = false;
  /// The first to be reported.
  std::string failure;
};

/// Runs the blocks [first, last), numbered with x fastest.
using Entry = void(const uint64_t *arguments, void *arena, const int32_t *grid,
                   int64_t first, int64_t last, Host *host);

class CPUFunction final : public Function {
public:
  CPUFunction(Artifact artifact, void *library, Entry *entry)
      : Function(std::move(artifact), {INT32_MAX, INT32_MAX, INT32_MAX}),
        library(library), entry(entry) {}

  ~CPUFunction() override {
    ForkGuard guard;
    dlclose(library);
  }

private:
  Result<> run(const Grid &grid, Arguments arguments, void *stream) override;

  void *library;
  Entry *entry;
};

class CPUDevice final : public Device {
public:
  CPUDevice() : Device("cpu") {}

  Result<std::unique_ptr<Function>> load(Artifact artifact,
                                         std::string_view) override;
};

} // namespace

Result<> CPUFunction::run(const Grid &grid, Arguments arguments, void *) {
  int64_t blocks = 0;
  if (__builtin_mul_overflow(grid[0] * grid[1], grid[2], &blocks))
    return Error{ErrorKind::Argument, "the grid has 2^63 blocks or more"};

  Host host;
  struct Call {
    Entry *entry;
    Host &host;
    std::vector<uint64_t> slots;
    std::array<int32_t, 3> grid;
  } call{entry,
         host,
         packArguments(arguments),
         {int32_t(grid[0]), int32_t(grid[1]), int32_t(grid[2])}};
  auto runBlocks = [](const void *context, void *arena, int64_t first,
                      int64_t last) {
    const auto &call = *static_cast<const Call *>(context);
    if (!call.host.hasFailed)
      call.entry(call.slots.data(), arena, call.grid.data(), first, last,
                 &call.host);
  };
  uint64_t arenaBytes = getArtifact().sharedBytes;
  if (!runInParallel({runBlocks, &call, blocks, arenaBytes}))
    return Error{ErrorKind::Device, "cannot allocate " +
                                        std::to_string(arenaBytes) +
                                        " bytes for the kernel's tiles"};
  if (host.hasFailed)
    return Error{ErrorKind::Device, host.failure};
  return {};
}

/// A path to `descriptor` that this process has not used before. dlopen answers
/// a name that it knows with the library that it loaded then, and descriptors
/// are reused; so a serial number is spelled in binary, as "./" and "/".
static std::string getFreshPath(int descriptor) {
  static std::atomic<uint64_t> serial = 0;
  std::string path = "/proc/self/fd/";
  for (uint64_t bits = ++serial; bits != 0; bits >>= 1)
    path += bits & 1 ? "./" : "/";
  return path + std::to_string(descriptor);
}

static bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR)
      return false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

/// Needs no file system that is writable, or that allows execution.
static Result<void *> openFromMemory(std::string_view image) {
  int descriptor = memfd_create("tilec-kernel", MFD_CLOEXEC);
  void *library = nullptr;
  std::string reason;
  if (descriptor < 0 || !writeAll(descriptor, image)) {
    reason = std::generic_category().message(errno);
  } else {
    library = dlopen(getFreshPath(descriptor).c_str(), RTLD_NOW | RTLD_LOCAL);
    reason = library ? "" : dlerror();
  }
  if (descriptor >= 0)
    close(descriptor);
  if (!library)
    return Error{ErrorKind::Device, "cannot load a CPU kernel: " + reason};
  return library;
}

Result<std::unique_ptr<Function>> CPUDevice::load(Artifact artifact,
                                                  std::string_view) {
  if (artifact.format != ImageFormat::SharedObject)
    return Error{ErrorKind::Argument, "the CPU runs only shared objects"};
  ForkGuard guard;
  Result<void *> library = openFromMemory(artifact.image);
  if (!library)
    return library.error();
  void *entry = dlsym(*library, artifact.entry.c_str());
  if (!entry) {
    dlclose(*library);
    return Error{ErrorKind::Device,
                 "the CPU kernel has no symbol '" + artifact.entry + "'"};
  }
  return std::make_unique<CPUFunction>(std::move(artifact), *library,
                                       reinterpret_cast<Entry *>(entry));
}

Device &runtime::getCPUDevice() {
  static auto &device = *new CPUDevice;
  return device;
}

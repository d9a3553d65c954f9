#include "tilec/Runtime/Device.h"
#include "tilec/Runtime/SharedObject.h"
#include "tilec/Runtime/ThreadPool.h"
#include "tilec/Support/Printf.h"

#include <atomic>
#include <chrono>
#include <climits>
#include <cstring>
#include <fstream>

#ifdef __x86_64__
// This header of glibc 2.36 uses C's name for the type.
#define _Bool bool
#include <sys/platform/x86.h>
#endif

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
  int32_t (*probe)(Host *, int32_t, const int64_t *) = [](auto...) {
    return 0;
  };
  std::atomic<bool> hasFailed = false;
  /// The first to be reported.
  std::string failure;
};

/// Runs the blocks [first, last), numbered with x fastest.
using Entry = void(const uint64_t *arguments, void *arena, const int32_t *grid,
                   int64_t first, int64_t last, Host *host);

class CPUFunction final : public Function {
public:
  CPUFunction(Artifact artifact, std::shared_ptr<void> entry)
      : Function(std::move(artifact), {INT32_MAX, INT32_MAX, INT32_MAX}),
        entry(std::move(entry)) {}

private:
  Result<> run(const Grid &grid, Arguments arguments, void *stream) override;

  std::shared_ptr<void> entry;
};

class CPUStream final : public Stream {
  Result<bool> isCapturing() override { return false; }
  bool isAsynchronous() const override { return false; }

  Result<void *> allocate(size_t bytes) override {
    if (void *memory = std::malloc(bytes))
      return memory;
    return Error{ErrorKind::Device, "out of memory"};
  }
  void release(void *memory) override { std::free(memory); }
  Result<> copy(void *to, const void *from, size_t bytes) override {
    std::memcpy(to, from, bytes);
    return {};
  }

  Result<double> time(const std::function<Result<>()> &work) override {
    using namespace std::chrono;
    steady_clock::time_point start = steady_clock::now();
    if (Result<> done = work(); !done)
      return done.error();
    return duration<double, std::micro>(steady_clock::now() - start).count();
  }
};

class CPUDevice final : public Device {
public:
  CPUDevice() : Device("cpu") {}

  std::vector<std::string> getRunnableTargets() const override;
  std::string getModel() const override;
  std::unique_ptr<Stream> openStream(void *) override {
    return std::make_unique<CPUStream>();
  }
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
  } call{reinterpret_cast<Entry *>(entry.get()),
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

std::vector<std::string> CPUDevice::getRunnableTargets() const {
#ifdef __x86_64__
  // The C library has asked the processor already, which is slow in a virtual
  // machine.
  auto has = [](auto... features) { return (x86_cpu_active(features) && ...); };
  if (!has(x86_cpu_AVX2, x86_cpu_BMI1, x86_cpu_BMI2, x86_cpu_F16C, x86_cpu_FMA,
           x86_cpu_LZCNT, x86_cpu_MOVBE))
    return {};
  if (!has(x86_cpu_AVX512F, x86_cpu_AVX512BW, x86_cpu_AVX512CD,
           x86_cpu_AVX512DQ, x86_cpu_AVX512VL))
    return {"x86-64-v3"};
  return {"x86-64-v4", "x86-64-v3"};
#else
  return {"aarch64"};
#endif
}

Result<std::unique_ptr<Function>> CPUDevice::load(Artifact artifact,
                                                  std::string_view) {
  if (artifact.format != ImageFormat::SharedObject)
    return Error{ErrorKind::Argument, "the CPU runs only shared objects"};
  Result<std::shared_ptr<void>> entry =
      loadSymbol(artifact.image, artifact.entry);
  if (!entry)
    return entry.error();
  return std::make_unique<CPUFunction>(std::move(artifact), std::move(*entry));
}

/// Linux names no model on Arm, where the key of the IR has the processor.
static std::string readProcessorName() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);)
    if (size_t colon = line.find(": ");
        line.starts_with("model name") && colon != std::string::npos)
      return line.substr(colon + 2);
  return "CPU";
}

std::string CPUDevice::getModel() const {
  static const auto &name = *new std::string(readProcessorName());
  unsigned threads = getThreadCount();
  return name + ", " + std::to_string(threads) +
         (threads == 1 ? " thread" : " threads");
}

Device &runtime::getCPUDevice() {
  static auto &device = *new CPUDevice;
  return device;
}

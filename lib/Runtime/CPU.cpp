#include "tilec/Runtime/BlockScheduler.h"
#include "tilec/Runtime/CPUCode.h"
#include "tilec/Runtime/Device.h"
#include "tilec/Runtime/ThreadPool.h"
#include "tilec/Support/Interrupt.h"
#include "tilec/Support/Printf.h"

#include <atomic>
#include <cfenv>
#include <chrono>
#include <climits>
#include <cstring>
#include <fstream>

#ifdef __x86_64__
// This header of glibc 2.36 uses C's name for the type.
#define _Bool bool
#include <sys/platform/x86.h>
#else
#include <sys/auxv.h>
#endif

using namespace tilec;
using namespace tilec::runtime;

namespace {

/// What the threads of one launch share.
struct Call {
  /// Ends the launch. Only the first error is kept.
  void stop(Error reason) const {
    if (!hasStopped.exchange(true))
      error = std::move(reason);
  }

  bool shouldStop() const {
    if (!hasStopped && isInterrupted())
      stop(makeInterruptedError());
    return hasStopped;
  }

  void stopForMemory() const {
    stop({ErrorKind::Device, "cannot allocate " + std::to_string(arenaBytes) +
                                 " bytes for the kernel's tiles"});
  }

  CPUCode::Entry *entry;
  const uint64_t *slots;
  std::array<int32_t, 3> grid;
  int64_t blocks;
  uint64_t arenaBytes;
  /// For a BlockScheduler.
  mutable std::atomic<int64_t> next = 0;
  mutable std::atomic<bool> hasStopped = false;
  mutable std::optional<Error> error;
};

/// For one call of a kernel's entry.
class Host : KernelHost {
public:
  explicit Host(const Call &call, BlockScheduler *scheduler = nullptr)
      : KernelHost{keepText, printText, failWithText, pause}, call(call),
        scheduler(scheduler) {}

  void run(void *arena, int64_t first, int64_t last) {
    call.entry(call.slots, arena, call.grid.data(), first, last, this);
  }

private:
  static Host &get(KernelHost *base) { return *static_cast<Host *>(base); }

  static void keepText(KernelHost *host, const char *format,
                       const uint64_t *arguments) {
    PrintfFormat parsed = *parsePrintf(format);
    get(host).unwritten += parsed.apply({arguments, parsed.conversions.size()});
  }
  static void printText(KernelHost *host, const char *format,
                        const uint64_t *arguments) {
    keepText(host, format, arguments);
    writeToStandardOutput(std::exchange(get(host).unwritten, {}));
  }
  static void failWithText(KernelHost *host, const char *format,
                           const uint64_t *arguments) {
    keepText(host, format, arguments);
    std::string text = std::exchange(get(host).unwritten, {});
    get(host).call.stop({ErrorKind::Device, text.substr(0, text.size() - 1)});
    writeToStandardOutput(text);
  }
  static int32_t pause(KernelHost *base, int32_t site, const int64_t *) {
    Host &host = get(base);
    if (site >= 0)
      return 0;
    return host.scheduler ? host.scheduler->pause(site)
                          : host.call.shouldStop();
  }

  const Call &call;
  BlockScheduler *scheduler;
  std::string unwritten;
};

class Scheduler final : public BlockScheduler {
public:
  explicit Scheduler(const Call &call)
      : BlockScheduler(call.next, call.blocks, call.arenaBytes), call(call) {}

private:
  void runBlock(int64_t block, void *arena) override {
    Host(call, this).run(arena, block, block + 1);
  }
  bool shouldStop() override { return call.shouldStop(); }

  const Call &call;
};

/// XLA's threads flush subnormals to zero, and some libraries make any thread
/// do so. Blocks would then differ by the thread that ran them, and workers
/// that start meanwhile would keep that mode.
class DefaultFloatMode {
public:
  DefaultFloatMode() {
#ifdef __x86_64__
    // To set it takes a tenth of a launch. The low bits record exceptions.
    if (__builtin_ia32_stmxcsr() >> 6 == 0x1f80 >> 6)
      return;
#endif
    fegetmode(&callers.emplace());
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode &) = delete;
  DefaultFloatMode &operator=(const DefaultFloatMode &) = delete;
  ~DefaultFloatMode() {
    if (callers)
      fesetmode(&*callers);
  }

private:
  std::optional<femode_t> callers;
};

class CPUFunction final : public Function {
public:
  CPUFunction(Artifact artifact, CPUCode code)
      : Function(std::move(artifact), {INT32_MAX, INT32_MAX, INT32_MAX}),
        code(std::move(code)) {}

private:
  Result<> run(const Grid &grid, Arguments arguments, void *stream) override;

  CPUCode code;
};

class CPUStream final : public Stream {
  Result<bool> isCapturing() override { return false; }
  bool isAsynchronous() const override { return false; }
  Result<> synchronize() override { return {}; }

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
    TRY(work());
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

  std::array<uint64_t, 64> few;
  std::vector<uint64_t> many;
  if (packArguments(arguments, few) > few.size())
    many = packArguments(arguments);
  Call call{code.entry,
            many.empty() ? few.data() : many.data(),
            {int32_t(grid[0]), int32_t(grid[1]), int32_t(grid[2])},
            blocks,
            getArtifact().sharedBytes};
  auto runBlocks = [](const void *context, void *arena, int64_t first,
                      int64_t last) {
    const auto &call = *static_cast<const Call *>(context);
    if (!call.hasStopped)
      Host(call).run(arena, first, last);
  };
  auto watch = [](const void *context) {
    static_cast<const Call *>(context)->shouldStop();
  };
  ParallelTask task{runBlocks, &call, blocks, call.arenaBytes, watch};
  if (code.mayWait && blocks > 1) {
    task.count = std::min<int64_t>(blocks, getThreadCount());
    task.run = [](const void *context, void *arena, int64_t, int64_t) {
      const auto &call = *static_cast<const Call *>(context);
      if (!Scheduler(call).runAll(arena))
        call.stopForMemory();
    };
  }
  DefaultFloatMode mode;
  if (!runInParallel(task))
    call.stopForMemory();
  return call.error ? Result<>(*call.error) : Result<>();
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
  if (!(getauxval(AT_HWCAP) & HWCAP_ASIMDDP))
    return {"aarch64"};
  return {"aarch64-dotprod", "aarch64"};
#endif
}

Result<std::unique_ptr<Function>> CPUDevice::load(Artifact artifact,
                                                  std::string_view) {
  if (artifact.format != ImageFormat::SharedObject)
    return Error{ErrorKind::Argument, "the CPU runs only shared objects"};
  CPUCode code = TRY(CPUCode::load(artifact.image, artifact.entry));
  return std::make_unique<CPUFunction>(std::move(artifact), std::move(code));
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

#include "FailureRecords.h"

#include "tilec/Support/Environment.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Printf.h"

#include <atomic>
#include <csignal>
#include <cstring>
#include <pthread.h>
#include <sys/mman.h>
#include <thread>

using namespace tilec;
using namespace tilec::runtime;

static constexpr std::chrono::milliseconds watchPeriod{50};

/// A GPU takes about a microsecond to read the host's memory, so this many
/// reads outlast many periods.
static constexpr uint32_t gpuPatience = 1U << 21;

void FailureRecords::connectIfUsed(std::string_view image,
                                   const std::function<Result<>()> &connect) {
  // To ask the driver for a missing name would leave an error behind: HIP's
  // last error, which PyTorch reads, or a report of compute-sanitizer.
  if (image.find(FailureRecord::symbol) == std::string_view::npos)
    return;
  if (Result<> done = connect(); !done)
    logMessage(done.error().message +
               "; a failed assertion will trap with no message");
}

Result<uint64_t> FailureRecords::getAddress(uint64_t contextId,
                                            const Pin &pin) {
  ForkSafeLock onlyOne(pinning);
  if (auto found = byContext.find(contextId); found != byContext.end())
    return found->second.address;

  // What the driver allocates would vanish, under the watcher, with a context
  // that its owner destroys.
  void *page = mmap(nullptr, sizeof(FailureRecord), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED)
    return Error{ErrorKind::Device, "no memory for the messages of assertions"};
  // After a fork, a copy on write could part the host's page from the GPU's.
  if (!isSimulated)
    madvise(page, sizeof(FailureRecord), MADV_DONTFORK);
  auto *record =
      new (page) FailureRecord{.patience = isSimulated ? 1 : gpuPatience};
  // The page stays after a failure too, since it may have been pinned.
  Result<uint64_t> address = pin(record);
  if (!address)
    return address;
  ForkSafeLock lock(mutex);
  if (byContext.empty() && !isSimulated)
    startWatching();
  byContext[contextId] = {record, *address};
  return address;
}

static void printMessage(const FailureRecord &record) {
  const char *text = record.format.data();
  Result<PrintfFormat> format =
      parsePrintf({text, strnlen(text, record.format.size())});
  if (format && format->conversions.size() == record.block.size())
    writeToStandardOutput(format->apply(record.block));
}

void FailureRecords::print() {
  if (!isSimulated && getpid() != owner)
    return;
  ForkSafeLock lock(mutex);
  for (auto &[context, pinned] : byContext) {
    FailureRecord &record = *pinned.record;
    std::atomic_ref isWritten(record.isWritten), isPrinted(record.isPrinted);
    if (isWritten && !isPrinted) {
      printMessage(record);
      if (isSimulated)
        isWritten = 0;
      else
        isPrinted = 1;
    }
    if (isSimulated)
      std::atomic_ref(record.isClaimed) = 0;
  }
}

void FailureRecords::startWatching() {
  // Not `atexit`, whose functions lib/Exit.cpp may skip.
  on_exit([](int, void *self) { static_cast<FailureRecords *>(self)->print(); },
          this);

  auto watch = [](void *self) -> void * {
    while (true) {
      std::this_thread::sleep_for(watchPeriod);
      static_cast<FailureRecords *>(self)->print();
    }
  };
  // Signals are for the program's own threads.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  // With no thread to be had, a message waits for an error or for the exit.
  if (pthread_t thread; pthread_create(&thread, nullptr, watch, this) == 0) {
    pthread_setname_np(thread, "tilec-asserts");
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

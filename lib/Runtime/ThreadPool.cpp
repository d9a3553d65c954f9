#include "tilec/Runtime/ThreadPool.h"

#include "tilec/Support/Environment.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <fstream>
#include <memory>
#include <utility>

#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace tilec;
using namespace tilec::runtime;

static constexpr unsigned maxThreads = 1024;
static constexpr size_t cacheLineBytes = 64;
static constexpr size_t hugePageBytes = 2 << 20;

/// How long a thread polls before it sleeps: enough to span the host code
/// between two launches, since a wake-up costs tens of microseconds.
static constexpr std::chrono::microseconds pollTime{100};

namespace {

/// Memory that a thread keeps between tasks.
class Arena {
public:
  Arena() = default;
  Arena(const Arena &) = delete;
  Arena &operator=(const Arena &) = delete;
  ~Arena() { release(); }

  /// Null if there is no memory.
  void *reserve(size_t bytes) {
    if (data && bytes <= size)
      return data;
    release();
    // In a huge page, tiles spread evenly over the cache's sets.
    bool isHuge = bytes >= hugePageBytes;
    size = isHuge ? (bytes + hugePageBytes - 1) / hugePageBytes * hugePageBytes
                  : std::max<size_t>(bytes, 1);
    void *mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    data = mapped == MAP_FAILED ? nullptr : mapped;
    if (data && isHuge)
      madvise(data, size, MADV_HUGEPAGE);
    return data;
  }

  bool isInUse = false;

private:
  void release() {
    if (data)
      munmap(data, size);
  }

  void *data = nullptr;
  size_t size = 0;
};

/// A count that threads can wait on. It has no lock for a `fork` to strand.
class alignas(cacheLineBytes) Event {
public:
  uint32_t read() const { return count.load(); }

  /// Advances the count, and wakes up to `threads` sleepers.
  void signal(int threads) {
    ++count;
    if (sleepers.load() != 0)
      syscall(SYS_futex, &count, FUTEX_WAKE_PRIVATE, threads);
  }

  /// Returns once the count is no longer `seen`, or after a sleep of `limit`.
  void wait(uint32_t seen, const timespec *limit = nullptr) {
    auto deadline = std::chrono::steady_clock::now() + pollTime;
    // Yielding keeps a poller from starving the thread that it waits for when
    // other processes take some of the cores.
    while (read() == seen && std::chrono::steady_clock::now() < deadline)
      sched_yield();
    while (read() == seen) {
      ++sleepers;
      syscall(SYS_futex, &count, FUTEX_WAIT_PRIVATE, seen, limit);
      --sleepers;
      if (limit)
        return;
    }
  }

private:
  std::atomic<uint32_t> count = 0;
  std::atomic<uint32_t> sleepers = 0;
};

/// A task in progress.
class alignas(cacheLineBytes) Job {
public:
  Job(const ParallelTask &task, unsigned threads)
      : task(task), shares(int64_t(threads) * 4) {}

  const ParallelTask &getTask() const { return task; }

  /// Takes a share of what is left and does it; false if nothing was left.
  /// Shares shrink, so neighbours stay together and threads finish together.
  bool runShare(void *arena) {
    int64_t first = next.load(std::memory_order_relaxed);
    int64_t last = 0;
    do {
      if (first == task.count)
        return false;
      last = first + std::max<int64_t>((task.count - first) / shares, 1);
    } while (
        !next.compare_exchange_weak(first, last, std::memory_order_relaxed));
    task.run(task.context, arena, first, last);
    return true;
  }

  void runRest(void *arena) {
    while (runShare(arena)) {
    }
  }

private:
  const ParallelTask &task;
  int64_t shares;
  std::atomic<int64_t> next = 0;
};

/// Never destroyed once it has workers, since they never end.
class Pool {
public:
  explicit Pool(unsigned threads) : threads(threads) {}

  unsigned getThreadCount() const { return threads; }
  void run(const ParallelTask &task, void *arena);

private:
  void startWorkers();
  [[noreturn]] void work();

  const unsigned threads;
  /// Held by the caller that the pool serves, which alone touches `started`.
  std::atomic<bool> taken = false;
  bool started = false;

  std::atomic<Job *> current = nullptr;
  /// Workers that may hold a pointer to the current job.
  std::atomic<unsigned> visitors = 0;
  Event posted;
  Event left;
};

} // namespace

void Pool::startWorkers() {
  // Workers inherit this mask, which leaves signals to the program's threads.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  for (unsigned i = 1; i < threads; ++i) {
    pthread_t thread;
    auto start = [](void *pool) -> void * {
      static_cast<Pool *>(pool)->work();
    };
    // Any number of workers finishes a job, so a limit on threads is no error.
    if (pthread_create(&thread, nullptr, start, this) != 0)
      break;
    pthread_setname_np(thread, "tilec-worker");
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

void Pool::work() {
  Arena arena;
  while (true) {
    uint32_t seen = posted.read();
    ++visitors;
    if (Job *job = current.load())
      if (void *memory = arena.reserve(job->getTask().arenaBytes))
        job->runRest(memory);
    if (--visitors == 0)
      left.signal(1);
    posted.wait(seen);
  }
}

void Pool::run(const ParallelTask &task, void *arena) {
  Job job(task, threads);
  while (taken.exchange(true, std::memory_order_acquire))
    if (!job.runShare(arena))
      return;
  if (!std::exchange(started, true))
    startWorkers();

  current.store(&job);
  posted.signal(int(std::min<int64_t>(task.count, threads) - 1));
  job.runRest(arena);

  // Only workers that have found the job are waited for, never one that is
  // still waking up.
  current.store(nullptr);
  for (uint32_t seen = left.read(); visitors.load() != 0; seen = left.read()) {
    constexpr timespec period{.tv_nsec = 50'000'000};
    left.wait(seen, &period);
    if (task.watch)
      task.watch(task.context);
  }
  taken.store(false, std::memory_order_release);
}

static unsigned countUsableCores() {
  cpu_set_t mask;
  uint64_t cores = sched_getaffinity(0, sizeof(mask), &mask) == 0
                       ? CPU_COUNT(&mask)
                       : sysconf(_SC_NPROCESSORS_ONLN);
  // A container sees all of its host's cores, and is throttled if it uses more
  // than its quota. Without one the file says "max".
  uint64_t quota = 0;
  uint64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period != 0)
    cores = std::min(cores, (quota + period - 1) / period);
  return std::clamp<uint64_t>(cores, 1, maxThreads);
}

static std::atomic<Pool *> processPool = nullptr;

// A child has none of the workers, so it abandons their pool.
[[maybe_unused]] static const int registered =
    pthread_atfork(nullptr, nullptr, [] { processPool = nullptr; });

static Pool &getPool() {
  Pool *pool = processPool.load();
  if (pool)
    return *pool;
  std::optional<uint64_t> asked = getEnvCount("TILEC_NUM_THREADS");
  auto fresh = std::make_unique<Pool>(
      asked ? std::min<uint64_t>(*asked, maxThreads) : countUsableCores());
  if (processPool.compare_exchange_strong(pool, fresh.get()))
    return *fresh.release();
  return *pool;
}

unsigned runtime::getThreadCount() { return getPool().getThreadCount(); }

bool runtime::runInParallel(const ParallelTask &task) {
  static thread_local Arena callerArena;
  // It is in use if a handler of a signal launches during a launch.
  Arena &kept = callerArena;
  Arena spare;
  Arena &arena = kept.isInUse ? spare : kept;
  void *memory = arena.reserve(task.arenaBytes);
  if (!memory)
    return false;
  arena.isInUse = true;
  if (task.count > 1 && getThreadCount() > 1)
    getPool().run(task, memory);
  else if (task.count > 0)
    task.run(task.context, memory, 0, task.count);
  arena.isInUse = false;
  return true;
}

#include "tilec/Runtime/BlockScheduler.h"

#include "tilec/Runtime/CPUCode.h"

#include <algorithm>
#include <deque>
#include <span>

#include <sched.h>
#include <sys/mman.h>
#include <ucontext.h>

using namespace tilec::runtime;

/// A loop that takes work from a queue, or a lock that is seldom held, looks
/// like one that waits, but ends sooner than this.
static constexpr unsigned patience = 256;

/// Tiles are in the arena, so this holds spills, callbacks and signal handlers.
static constexpr size_t stackBytes = 256 << 10;

struct BlockScheduler::Fiber {
  /// The stack, and then the arena.
  char *memory;
  ucontext_t context{};
  int64_t block = 0;
  bool isFinished = false;
};

struct BlockScheduler::Fibers {
  Fibers() = default;
  Fibers(const Fibers &) = delete;
  Fibers &operator=(const Fibers &) = delete;
  ~Fibers() {
    for (std::span<char> mapping : mappings)
      munmap(mapping.data(), mapping.size());
  }

  /// Adds `count` idle ones.
  bool allocate(size_t count, size_t arenaBytes);

  std::vector<std::span<char>> mappings;
  std::deque<Fiber> all;
  std::vector<Fiber *> idle;
  /// In the order of their blocks.
  std::deque<Fiber *> resident;
  Fiber *running = nullptr;
  /// Where a fiber that gives way goes.
  ucontext_t home{};
  /// A round gives turns within `radius` places of where a block last finished,
  /// since its neighbours are the likeliest to have waited for it.
  size_t focus = 0;
  size_t radius = 1;
};

bool BlockScheduler::Fibers::allocate(size_t count, size_t arenaBytes) {
  size_t each = stackBytes + (arenaBytes + 4095) / 4096 * 4096;
  void *mapped = mmap(nullptr, count * each, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED)
    return false;
  // Few pages of each stack are ever touched.
  madvise(mapped, count * each, MADV_NOHUGEPAGE);
  char *memory =
      mappings.emplace_back(static_cast<char *>(mapped), count * each).data();
  for (size_t i = 0; i < count; ++i)
    idle.push_back(&all.emplace_back(Fiber{memory + i * each}));
  return true;
}

BlockScheduler::BlockScheduler(std::atomic<int64_t> &next, int64_t count,
                               size_t arenaBytes)
    : next(next), count(count), arenaBytes(arenaBytes) {}

BlockScheduler::~BlockScheduler() = default;

bool BlockScheduler::claim(int64_t &block) {
  return next.load(std::memory_order_relaxed) < count &&
         (block = next.fetch_add(1, std::memory_order_relaxed)) < count;
}

void BlockScheduler::resume(Fiber &fiber) {
  polls = 0;
  fibers->running = &fiber;
  swapcontext(&fibers->home, &fiber.context);
  fibers->running = nullptr;
  if (fiber.isFinished)
    fibers->idle.push_back(&fiber);
}

/// Starts as many blocks as are resident, and runs each until it gives way.
void BlockScheduler::startMore() {
  // `makecontext` passes only ints.
  static thread_local BlockScheduler *starter = nullptr;
  auto start = [] {
    BlockScheduler &self = *starter;
    Fiber &fiber = *self.fibers->running;
    self.runBlock(fiber.block, fiber.memory + stackBytes);
    fiber.isFinished = true;
  };

  size_t before = fibers->resident.size();
  size_t wanted = std::min(before + 1, maxResidentBlocks - before);
  int64_t block = 0;
  for (size_t started = 0; started < wanted && !isStopping() && claim(block);
       ++started) {
    isOutOfMemory =
        fibers->idle.empty() && !fibers->allocate(wanted - started, arenaBytes);
    if (isOutOfMemory)
      break;
    Fiber &fiber = *fibers->idle.back();
    fibers->idle.pop_back();
    fiber.block = block;
    fiber.isFinished = false;
    getcontext(&fiber.context);
    fiber.context.uc_stack = {.ss_sp = fiber.memory, .ss_size = stackBytes};
    fiber.context.uc_link = &fibers->home;
    makecontext(&fiber.context, start, 0);
    starter = this;
    resume(fiber);
    if (!fiber.isFinished)
      fibers->resident.push_back(&fiber);
  }
}

void BlockScheduler::runRound() {
  if (!fibers)
    fibers = std::make_unique<Fibers>();
  std::deque<Fiber *> &resident = fibers->resident;
  size_t first = fibers->focus - std::min(fibers->focus, fibers->radius);
  size_t last = std::min(fibers->focus + fibers->radius, resident.size());
  hasWorked = false;
  for (size_t i = first; i < last && !isStopping(); ++i) {
    resume(*resident[i]);
    if (resident[i]->isFinished) {
      resident.erase(resident.begin() + ptrdiff_t(i));
      fibers->focus = i;
      fibers->radius = 1;
      return;
    }
  }
  // What they wait for may be on a thread that has no core.
  if (!hasWorked)
    sched_yield();
  if (last - first < resident.size())
    fibers->radius *= 2;
  else if (!hasWorked)
    startMore();
}

bool BlockScheduler::pause(int32_t site) {
  bool isWaiting = site == KernelHost::waiting;
  if (isWaiting && ++polls < patience)
    return false;
  if (fibers && fibers->running) {
    hasWorked |= !isWaiting;
    swapcontext(&fibers->running->context, &fibers->home);
    return false;
  }
  if (isWaiting) {
    runRound();
    polls = 0;
  }
  return isStopping();
}

bool BlockScheduler::runAll(void *arena) {
  for (int64_t block = 0; !isStopping();) {
    polls = 0;
    if (fibers && !fibers->resident.empty())
      runRound();
    else if (claim(block))
      runBlock(block, arena);
    else
      break;
  }
  return !isOutOfMemory;
}

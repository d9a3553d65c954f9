#ifndef TILEC_RUNTIME_THREADPOOL_H
#define TILEC_RUNTIME_THREADPOOL_H

#include <cstddef>
#include <cstdint>

namespace tilec::runtime {

/// Work that can be done in any order, a range at a time.
struct ParallelTask {
  /// Does the items [first, last). `arena` is the calling thread's, at least
  /// `arenaBytes` long and aligned to a page, with undefined contents.
  void (*run)(const void *context, void *arena, int64_t first, int64_t last);
  const void *context;
  int64_t count;
  size_t arenaBytes;
  /// If set, the caller calls it 20 times a second while it waits for workers.
  void (*watch)(const void *context) = nullptr;
};

/// Does all of `task`, on the calling thread and the process's pool of workers.
/// Returns false, with nothing done, if there is no memory for an arena.
///
/// A task may start another. One of one item wakes no worker. The pool serves
/// one caller at a time; the others work alone until it is free. The child of a
/// `fork` starts a pool of its own.
[[nodiscard]] bool runInParallel(const ParallelTask &task);

/// The most threads that a task runs on: TILEC_NUM_THREADS, or else the cores
/// that the affinity mask and the control group's quota allow. Fixed by the
/// first call, or the first task of several items, in each process.
unsigned getThreadCount();

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_THREADPOOL_H

#ifndef TILEC_LIB_SERVICE_DISPATCHER_H
#define TILEC_LIB_SERVICE_DISPATCHER_H

#include "WorkerProcess.h"
#include "tilec/Cache/MemoryStore.h"

#include <condition_variable>
#include <deque>
#include <thread>

namespace tilec::service {

/// What the workers are doing, and have done.
struct Load {
  uint64_t workers = 0;
  uint64_t busyWorkers = 0;
  uint64_t queued = 0;
  double busySeconds = 0;
  std::array<uint64_t, failureNames.size()> failures{};
};

/// Gets each order its answer with the least work: from memory, from an equal
/// order that is under way, or from the next free worker. No call waits for a
/// worker.
class Dispatcher {
public:
  explicit Dispatcher(const Options &options);
  /// Stops the workers. Every order must have had its answer.
  ~Dispatcher();

  /// Returns when the workers are warm.
  Result<> start();

  /// Answers from memory or with an equal order, if it can.
  bool join(const Key &digest, const Responder &respond);
  /// For an order that `join` has just declined, on the same thread. Answers
  /// with 503 if the queue is full.
  void enqueue(const Key &digest, Order order, Responder respond);

  Load getLoad() const;

private:
  struct Task {
    Key digest;
    Order order;
  };
  /// Waits for a task, or gives nothing when it is time to stop.
  std::optional<Task> takeTask();
  void finishTask(const Key &digest, WorkerProcess::Outcome outcome,
                  double seconds);
  /// The life of a worker's thread.
  void work(std::unique_ptr<WorkerProcess> worker);

  const Options &options;
  size_t memoryBytes;
  std::vector<std::thread> threads;

  /// Guards the rest.
  mutable std::mutex mutex;
  std::condition_variable wake;
  /// Recent successes, by the digests of their orders. An entry's fields are
  /// the headers.
  MemoryStore answers;
  /// Who waits for each task that is queued or running, the first comer first.
  std::map<Key, std::vector<Responder>> waiting;
  std::deque<Task> queue;
  Load load;
  bool isStopping = false;
};

} // namespace tilec::service

#endif // TILEC_LIB_SERVICE_DISPATCHER_H

#include "Uploads.h"
#include "tilec/Support/Environment.h"

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <utility>

#include <pthread.h>
#include <unistd.h>

using namespace tilec;
using namespace tilec::remote;
using std::chrono::steady_clock;

namespace {
/// A child of `fork` never touches this, so its lock needs no ForkGuard.
class Queue {
public:
  void add(Upload upload);
  void finish();

private:
  std::optional<Upload> takeNext();
  bool isTooLate(const Upload &upload);
  static void *work(void *self);

  std::mutex mutex;
  std::condition_variable becameIdle;
  std::deque<Upload> waiting;
  size_t waitingBytes = 0;
  bool isWorking = false;
  std::optional<steady_clock::time_point> exitTime;
};
} // namespace

static void warnOfLoss(const std::string &reason) {
  warnOnce("uploads", "some compiled kernels were not uploaded to the remote "
                      "cache: " +
                          reason);
}

void Queue::add(Upload upload) {
  std::unique_lock lock(mutex);
  if (exitTime)
    return;
  if (waitingBytes + upload.bytes > maxWaitingBytes) {
    // A warning waits for `fork`, which may wait for a thread that adds.
    lock.unlock();
    return warnOfLoss("too many were waiting");
  }
  waitingBytes += upload.bytes;
  waiting.push_back(std::move(upload));
  if (std::exchange(isWorking, true))
    return;
  lock.unlock();
  if (pthread_t thread; pthread_create(&thread, nullptr, work, this) == 0)
    pthread_detach(thread);
  else
    work(this);
}

/// Gives nothing, and ends the work, when none is left.
std::optional<Upload> Queue::takeNext() {
  std::lock_guard lock(mutex);
  if (waiting.empty()) {
    isWorking = false;
    becameIdle.notify_all();
    return std::nullopt;
  }
  Upload upload = std::move(waiting.front());
  waiting.pop_front();
  waitingBytes -= upload.bytes;
  return upload;
}

bool Queue::isTooLate(const Upload &upload) {
  std::lock_guard lock(mutex);
  return exitTime && steady_clock::now() > *exitTime + upload.patience;
}

void *Queue::work(void *self) {
  Queue &queue = *static_cast<Queue *>(self);
  while (std::optional<Upload> upload = queue.takeNext()) {
    if (queue.isTooLate(*upload))
      warnOfLoss("it was too slow to wait for at exit");
    else
      upload->send();
  }
  return nullptr;
}

void Queue::finish() {
  std::unique_lock lock(mutex);
  exitTime = steady_clock::now();
  // Even a late upload must end before its libraries are torn down.
  becameIdle.wait(lock, [&] { return !isWorking; });
}

static Queue &queue = *new Queue;
static const pid_t queueOwner = getpid();

void remote::startUpload(Upload upload) {
  if (getpid() != queueOwner)
    return upload.send();
  // Not `atexit`, whose functions lib/Exit.cpp may skip.
  [[maybe_unused]] static const int registered = on_exit(
      [](int, void *) {
        if (getpid() == queueOwner)
          queue.finish();
      },
      nullptr);
  queue.add(std::move(upload));
}

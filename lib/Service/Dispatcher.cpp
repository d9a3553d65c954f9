#include "Dispatcher.h"

#include "llvm/Support/Threading.h"

using namespace std::chrono;

namespace tilec::service {

static constexpr uint64_t defaultQueuePerWorker = 64;

static std::shared_ptr<const Entry> toEntry(const Key &digest,
                                            const Response &response) {
  Entry entry{.key = digest, .payload = *response.body};
  for (const auto &[name, value] : response.headers)
    entry.fields.push_back({name, 0, value});
  return std::make_shared<const Entry>(std::move(entry));
}

static Response toResponse(const std::shared_ptr<const Entry> &entry) {
  Response response;
  for (const KeyField &field : entry->fields)
    response.headers.emplace_back(field.name, field.text);
  response.body = {entry, &entry->payload};
  response.cache = CacheStatus::Memory;
  return response;
}

Dispatcher::Dispatcher(const Options &options) : options(options) {
  CacheSettings settings = readCacheSettings();
  memoryBytes = settings.mode == CacheMode::Off ? 0 : settings.memoryBytes;
  load.workers = options.workers
                     ? options.workers
                     : llvm::hardware_concurrency().compute_thread_count();
}

Dispatcher::~Dispatcher() {
  {
    std::lock_guard lock(mutex);
    isStopping = true;
  }
  wake.notify_all();
  for (std::thread &thread : threads)
    thread.join();
}

Result<> Dispatcher::start() {
  std::vector<std::unique_ptr<WorkerProcess>> workers;
  while (workers.size() < load.workers) {
    workers.push_back(std::make_unique<WorkerProcess>(options));
    TRY(workers.back()->start());
  }
  for (std::unique_ptr<WorkerProcess> &worker : workers) {
    TRY(worker->prepare());
    threads.emplace_back(&Dispatcher::work, this, std::move(worker));
  }
  return {};
}

bool Dispatcher::join(const Key &digest, const Responder &respond) {
  std::unique_lock lock(mutex);
  if (std::shared_ptr<const Entry> entry = answers.find(digest)) {
    lock.unlock();
    respond(toResponse(entry));
    return true;
  }
  auto found = waiting.find(digest);
  if (found != waiting.end())
    found->second.push_back(respond);
  return found != waiting.end();
}

void Dispatcher::enqueue(const Key &digest, Order order, Responder respond) {
  std::unique_lock lock(mutex);
  if (waiting.size() >=
      load.workers +
          options.queue.value_or(defaultQueuePerWorker * load.workers)) {
    lock.unlock();
    return respond(makeRefusal(503, "the queue of compiles is full"));
  }
  waiting[digest].push_back(std::move(respond));
  queue.push_back({digest, std::move(order)});
  wake.notify_one();
}

Load Dispatcher::getLoad() const {
  std::lock_guard lock(mutex);
  Load now = load;
  now.queued = queue.size();
  now.busyWorkers = waiting.size() - queue.size();
  return now;
}

std::optional<Dispatcher::Task> Dispatcher::takeTask() {
  std::unique_lock lock(mutex);
  wake.wait(lock, [&] { return isStopping || !queue.empty(); });
  if (isStopping)
    return std::nullopt;
  Task task = std::move(queue.front());
  queue.pop_front();
  return task;
}

void Dispatcher::finishTask(const Key &digest, WorkerProcess::Outcome outcome,
                            double seconds) {
  Response &response = outcome.response;
  std::unique_lock lock(mutex);
  // Tile IR comes from no cache, and stays out of this one too.
  if (response.cache)
    answers.insert(toEntry(digest, response), memoryBytes);
  std::vector<Responder> responders =
      std::move(waiting.extract(digest).mapped());
  load.busySeconds += seconds;
  if (outcome.failure)
    ++load.failures[size_t(*outcome.failure)];
  lock.unlock();

  for (const Responder &respond : responders) {
    respond(response);
    // To those who came later it is a hit.
    if (response.cache)
      response.cache = CacheStatus::Memory;
  }
}

void Dispatcher::work(std::unique_ptr<WorkerProcess> worker) {
  while (std::optional<Task> task = takeTask()) {
    steady_clock::time_point start = steady_clock::now();
    WorkerProcess::Outcome outcome = worker->run(task->order);
    finishTask(task->digest, std::move(outcome),
               duration<double>(steady_clock::now() - start).count());
    // A replacement warms up now. If it cannot, the next order tries again.
    (void)worker->prepare();
  }
}

} // namespace tilec::service

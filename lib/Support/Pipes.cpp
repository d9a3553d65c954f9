#include "tilec/Support/Pipes.h"
#include "tilec/Support/ForkGuard.h"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

using namespace tilec;

namespace {
/// Moves bytes on a thread of its own, since the filter blocks on a full pipe.
struct Pump {
  std::string_view input;
  Pipe toFilter;
  Pipe fromFilter;
  /// Closed to stop the pump. The end of `fromFilter` would not do: a stray
  /// descendant of the filter may keep that open.
  Pipe stop;
  std::string output;

  void feed();
  void collect();
  void run();
};
} // namespace

void Pump::feed() {
  ssize_t count = write(toFilter.writeEnd.get(), input.data(), input.size());
  input.remove_prefix(std::max<ssize_t>(count, 0));
  if (input.empty())
    toFilter.writeEnd.close();
}

void Pump::collect() {
  std::array<char, 32768> buffer;
  ssize_t count = read(fromFilter.readEnd.get(), buffer.data(), buffer.size());
  output.append(buffer.data(), std::max<ssize_t>(count, 0));
}

void Pump::run() {
  fcntl(toFilter.writeEnd.get(), F_SETFL, O_NONBLOCK);
  while (true) {
    // `poll` looks in order, so output written before the stop is seen with it.
    std::array<pollfd, 3> requests = {{{stop.readEnd.get(), POLLIN},
                                       {fromFilter.readEnd.get(), POLLIN},
                                       {toFilter.writeEnd.get(), POLLOUT}}};
    poll(requests.data(), requests.size(), -1);
    auto [stopping, readable, writable] = requests;
    if (readable.revents)
      collect();
    else if (stopping.revents)
      return;
    else if (writable.revents)
      feed();
  }
}

Result<std::string> tilec::runThroughPipes(std::string_view input,
                                           const PipeFilter &filter) {
  // A forked child would keep the pipes open, and their readers waiting.
  ForkGuard guard;
  Pump pump{input};
  for (Pipe *pipe : {&pump.toFilter, &pump.fromFilter, &pump.stop})
    *pipe = TRY(createPipe());

  // std::thread would throw where the process may have no more threads.
  auto run = [](void *pump) -> void * {
    static_cast<Pump *>(pump)->run();
    return nullptr;
  };
  pthread_t thread;
  if ((errno = pthread_create(&thread, nullptr, run, &pump)))
    return makeSystemError("cannot start a thread");
  Result<> done = filter(pump.toFilter.readEnd, pump.fromFilter.writeEnd);
  pump.stop.writeEnd.close();
  pthread_join(thread, nullptr);
  if (!done)
    return done.error();
  return std::move(pump.output);
}

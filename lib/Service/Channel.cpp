#include "Channel.h"
#include "tilec/Support/Bytes.h"

#include <algorithm>
#include <cerrno>
#include <climits>

#include <poll.h>
#include <sys/socket.h>

using namespace std::chrono;

namespace tilec::service {

/// More is taken for a fault of the other end.
static constexpr uint64_t maxMessageBytes = uint64_t(1) << 31;

bool Channel::transfer(size_t size, short event, Deadline deadline,
                       const std::function<ssize_t(size_t)> &step) {
  for (size_t done = 0; done < size;) {
    if (ssize_t count = step(done); count > 0) {
      done += count;
      continue;
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
      return false;
    }
    int64_t left = ceil<milliseconds>(deadline - steady_clock::now()).count();
    if (left <= 0)
      return false;
    pollfd request{socket.get(), event};
    poll(&request, 1, int(std::min<int64_t>(left, INT_MAX)));
  }
  return true;
}

bool Channel::send(std::string_view message, Deadline deadline) {
  ByteWriter out;
  out.writeString(message);
  return transfer(out.bytes.size(), POLLOUT, deadline, [&](size_t done) {
    return ::send(socket.get(), &out.bytes[done], out.bytes.size() - done,
                  MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

std::optional<std::string> Channel::receive(Deadline deadline) {
  auto fill = [&](char *bytes, size_t size) {
    return transfer(size, POLLIN, deadline, [&](size_t done) {
      return recv(socket.get(), bytes + done, size - done, MSG_DONTWAIT);
    });
  };
  uint64_t size = 0;
  if (!fill(reinterpret_cast<char *>(&size), sizeof(size)) ||
      size > maxMessageBytes)
    return std::nullopt;
  std::string message(size, '\0');
  if (!fill(message.data(), size))
    return std::nullopt;
  return message;
}

bool Channel::isQuiet() const {
  pollfd request{socket.get(), POLLIN};
  return socket && poll(&request, 1, 0) <= 0;
}

void Channel::finishSending() { shutdown(socket.get(), SHUT_WR); }

} // namespace tilec::service

#include "Hiredis.h"
#include "Transport.h"
#include "tilec/Network/Pool.h"

using namespace tilec;
using namespace tilec::remote;

namespace {
using Command = std::vector<std::string_view>;
using Reply = Result<std::optional<std::string>>;

/// Strings under the keys `tilec:<name>`.
class RedisTransport final : public Transport {
public:
  RedisTransport(const TransportOptions &options, std::string database);

  Reply get(const std::string &name) const override {
    return call({"GET", "tilec:" + name});
  }

  Result<> put(const std::string &name, std::string_view bytes) const override {
    return run({"SET", "tilec:" + name, bytes});
  }

  Result<> putIfAbsent(const std::string &name,
                       std::string_view bytes) const override {
    return run({"SET", "tilec:" + name, bytes, "NX"});
  }

private:
  Result<> run(const Command &command) const {
    Reply reply = call(command);
    return reply ? Result<>() : reply.error();
  }
  Reply call(const Command &command) const;
  Result<std::unique_ptr<Connection>> connect(Deadline deadline) const;

  Connection::Address address;
  std::chrono::milliseconds timeout;
  /// The commands that start a connection.
  std::vector<std::vector<std::string>> greetings;
  mutable Pool<Connection> pool;
};
} // namespace

RedisTransport::RedisTransport(const TransportOptions &options,
                               std::string database)
    : timeout(options.timeout) {
  const URL &url = options.url;
  address = {url.host, url.port.empty() ? "6379" : url.port,
             url.scheme == "rediss", options.tls};
  std::string user = url.user;
  std::string password = url.password.empty() ? options.token : url.password;
  // As redis-cli reads `redis://secret@host`.
  if (password.empty())
    std::swap(user, password);
  if (!user.empty())
    greetings.push_back({"AUTH", user, password});
  else if (!password.empty())
    greetings.push_back({"AUTH", password});
  if (!database.empty() && database != "0")
    greetings.push_back({"SELECT", std::move(database)});
}

Result<std::unique_ptr<Connection>>
RedisTransport::connect(Deadline deadline) const {
  Result<std::unique_ptr<Connection>> connection =
      Connection::open(address, deadline);
  if (!connection)
    return connection;
  for (const std::vector<std::string> &words : greetings)
    if (Reply reply = callRedis(**connection,
                                Command(words.begin(), words.end()), deadline);
        !reply)
      return Error{reply.error().kind,
                   reply.error().message + " (to " + words.front() + ")"};
  return connection;
}

Reply RedisTransport::call(const Command &command) const {
  Deadline deadline = Deadline::clock::now() + timeout;
  auto callOn = [&](std::unique_ptr<Connection> connection) {
    Reply reply = callRedis(*connection, command, deadline);
    if (reply)
      pool.giveBack(std::move(connection));
    return reply;
  };
  // The server may have closed an idle connection, so a new one gets a try.
  if (std::unique_ptr<Connection> idle = pool.take())
    if (Reply reply = callOn(std::move(idle));
        reply || reply.error().kind == ErrorKind::Timeout)
      return reply;
  std::unique_ptr<Connection> fresh = TRY(connect(deadline));
  return callOn(std::move(fresh));
}

Result<std::unique_ptr<Transport>>
remote::openRedis(const TransportOptions &options) {
  const std::string &path = options.url.path;
  std::string database = path.substr(path.empty() ? 0 : 1);
  if (database.find_first_not_of("0123456789") != std::string::npos)
    return Error{ErrorKind::Argument,
                 "the path of a Redis URL is the number of a database"};
  return std::make_unique<RedisTransport>(options, database);
}

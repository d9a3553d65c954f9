// The only file that includes Boost, which is slow to compile.

#include "HTTPServer.h"

// Asio 1.81 uses std::exchange, and does not include it.
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include <sstream>
#include <unordered_set>

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono;

namespace tilec::service {

/// Longer than nginx keeps its idle connections, so that it is nginx that
/// closes them.
static constexpr seconds idleTimeout{75};
/// How long a refused client may go on sending. Closing with its bytes unread
/// would reset the connection, and lose the refusal.
static constexpr seconds lingerTimeout{2};
static constexpr milliseconds sweepPeriod{100};
static constexpr size_t readBytes = 16 << 10;
/// How many of the largest bodies may be on their way in at once.
static constexpr uint64_t maxPartialBodies = 32;

static auto reportTo(error_code &error) {
  return asio::redirect_error(asio::use_awaitable, error);
}

namespace {
class Connection;

/// What a server's connections share.
struct Site {
  Options options;
  RequestHandler *handler = nullptr;
  std::unordered_set<Connection *> connections;
  /// Of the bodies that are not yet whole.
  uint64_t partialBytes = 0;
  bool isDraining = false;
};

class Connection {
public:
  Connection(tcp::socket socket, Site &site)
      : socket(std::move(socket)), site(site) {
    site.connections.insert(this);
  }
  ~Connection() { site.connections.erase(this); }

  awaitable<void> serve();

  /// Interrupts a wait for the client that has gone on for too long.
  void sweep(steady_clock::time_point now) {
    if (error_code ignored; now >= deadline || (isIdle && site.isDraining))
      socket.cancel(ignored);
  }

private:
  using Parser = http::request_parser<http::string_body>;

  /// Whether a request has begun.
  awaitable<bool> awaitRequest(milliseconds timeout);
  /// Fills in `request`, or else gives the refusal.
  awaitable<std::optional<Response>> read(Parser &parser, Request &request);
  awaitable<std::optional<Response>> readBody(Parser &parser);
  Response explain(error_code error) const;
  awaitable<Response> callHandler(Request request);
  awaitable<bool> write(const Response &response, const Parser &parser,
                        bool keepsAlive);
  awaitable<void> linger();

  tcp::socket socket;
  Site &site;
  boost::beast::flat_buffer buffer;
  steady_clock::time_point deadline;
  bool isIdle = false;
};

class Server final : public HTTPServer {
public:
  explicit Server(const Options &options) : site{options} {}

  /// Throws Asio's errors.
  Result<> bind();
  std::string getURL() const override;
  void run(RequestHandler &handler) override;

private:
  awaitable<void> accept();
  awaitable<void> sweep();

  Site site;
  asio::io_context loop{1};
  tcp::acceptor acceptor{loop};
  asio::signal_set signals{loop};
};
} // namespace

awaitable<bool> Connection::awaitRequest(milliseconds timeout) {
  if (buffer.size() > 0)
    co_return true;
  error_code error;
  deadline = steady_clock::now() + timeout;
  isIdle = true;
  buffer.commit(co_await socket.async_read_some(buffer.prepare(readBytes),
                                                reportTo(error)));
  isIdle = false;
  co_return !error;
}

Response Connection::explain(error_code error) const {
  if (error == asio::error::operation_aborted)
    return makeRefusal(
        408, "the request did not arrive within " +
                 std::to_string(site.options.clientTimeout.count()) + " ms");
  if (error == http::error::body_limit)
    return makeRefusal(413, "the body is over the limit of " +
                                std::to_string(site.options.maxBodyBytes) +
                                " bytes");
  if (error == http::error::header_limit)
    return makeRefusal(431, "the headers are over the limit of 8 KiB");
  return makeRefusal(400, "the request is not valid HTTP: " + error.message());
}

awaitable<std::optional<Response>> Connection::readBody(Parser &parser) {
  error_code error;
  if (boost::beast::iequals(parser.get()[http::field::expect], "100-continue"))
    co_await asio::async_write(
        socket, asio::buffer(std::string_view("HTTP/1.1 100 Continue\r\n\r\n")),
        reportTo(error));
  uint64_t received = 0;
  auto hasRoom = [&] {
    return site.partialBytes / maxPartialBodies <= site.options.maxBodyBytes;
  };
  while (!error && !parser.is_done() && hasRoom()) {
    size_t count =
        co_await http::async_read_some(socket, buffer, parser, reportTo(error));
    received += count;
    site.partialBytes += count;
  }
  site.partialBytes -= received;
  if (error)
    co_return explain(error);
  if (!parser.is_done())
    co_return makeRefusal(503, "too many large requests are arriving at once");
  co_return std::nullopt;
}

awaitable<std::optional<Response>> Connection::read(Parser &parser,
                                                    Request &request) {
  deadline = request.start + site.options.clientTimeout;
  parser.body_limit(site.options.maxBodyBytes);
  error_code error;
  co_await http::async_read_header(socket, buffer, parser, reportTo(error));
  auto &message = parser.get();
  request.method = message.method_string();
  request.path = message.target().substr(0, message.target().find('?'));
  request.authorization = message[http::field::authorization];
  if (error)
    co_return explain(error);
  std::optional<Response> refusal = site.handler->screen(request);
  if (!refusal && !parser.is_done())
    refusal = co_await readBody(parser);
  co_return refusal;
}

awaitable<Response> Connection::callHandler(Request request) {
  auto start = [this](auto resume, Request request) {
    auto shared = std::make_shared<decltype(resume)>(std::move(resume));
    site.handler->handle(
        std::move(request),
        [shared, executor = socket.get_executor()](Response response) {
          asio::post(executor, [resume = std::move(*shared),
                                response = std::move(response)]() mutable {
            resume(std::move(response));
          });
        });
  };
  return asio::async_initiate<decltype(asio::use_awaitable), void(Response)>(
      start, asio::use_awaitable, std::move(request));
}

awaitable<bool> Connection::write(const Response &response,
                                  const Parser &parser, bool keepsAlive) {
  http::response<http::span_body<const char>> message;
  message.version(parser.get().version());
  message.result(response.status);
  for (const auto &[name, value] : response.headers)
    message.insert(name, value);
  if (response.cache)
    message.insert("Tilec-Cache", getName(*response.cache));
  message.keep_alive(keepsAlive);
  message.content_length(response.body->size());
  if (parser.get().method() != http::verb::head)
    message.body() = {response.body->data(), response.body->size()};

  error_code error;
  deadline = steady_clock::now() + site.options.clientTimeout;
  co_await http::async_write(socket, message, reportTo(error));
  co_return !error;
}

awaitable<void> Connection::linger() {
  error_code error;
  socket.shutdown(tcp::socket::shutdown_send, error);
  deadline = steady_clock::now() + lingerTimeout;
  while (!error && steady_clock::now() < deadline)
    co_await socket.async_read_some(buffer.prepare(readBytes), reportTo(error));
}

awaitable<void> Connection::serve() {
  error_code ignored;
  socket.set_option(tcp::no_delay(true), ignored);
  std::string peer = socket.remote_endpoint(ignored).address().to_string();
  for (milliseconds timeout = site.options.clientTimeout;
       co_await awaitRequest(timeout); timeout = idleTimeout) {
    Parser parser;
    Request request{peer, steady_clock::now()};
    std::optional<Response> response = co_await read(parser, request);
    if (!response) {
      // The handler gets the only copy of the body, and frees it when it can.
      Request whole = request;
      whole.body = std::move(parser.get().body());
      response = co_await callHandler(std::move(whole));
    }
    site.handler->record(request, *response);

    bool keepsAlive =
        parser.is_done() && parser.get().keep_alive() && !site.isDraining;
    bool isWritten = co_await write(*response, parser, keepsAlive);
    if (isWritten && !parser.is_done())
      co_await linger();
    if (!isWritten || !keepsAlive)
      break;
  }
}

static awaitable<void> serveConnection(std::unique_ptr<Connection> connection) {
  co_await connection->serve();
}

awaitable<void> Server::accept() {
  asio::steady_timer pause(loop);
  while (!site.isDraining) {
    error_code error;
    tcp::socket socket = co_await acceptor.async_accept(reportTo(error));
    if (!error) {
      asio::co_spawn(loop,
                     serveConnection(
                         std::make_unique<Connection>(std::move(socket), site)),
                     asio::detached);
    } else if (!site.isDraining) {
      // Descriptors have run out, until some connection closes.
      pause.expires_after(sweepPeriod);
      co_await pause.async_wait(reportTo(error));
    }
  }
}

/// One timer for all connections costs a request less than a timer of its own.
/// It also keeps the loop running while a worker owes an answer.
awaitable<void> Server::sweep() {
  asio::steady_timer timer(loop);
  while (!site.isDraining || !site.connections.empty()) {
    error_code ignored;
    timer.expires_after(sweepPeriod);
    co_await timer.async_wait(reportTo(ignored));
    steady_clock::time_point now = steady_clock::now();
    for (Connection *connection : site.connections)
      connection->sweep(now);
  }
}

void Server::run(RequestHandler &handler) {
  site.handler = &handler;
  signals.async_wait([this](error_code error, int) {
    site.isDraining = true;
    acceptor.close(error);
    signals.clear(error);
  });
  asio::co_spawn(loop, accept(), asio::detached);
  asio::co_spawn(loop, sweep(), asio::detached);
  loop.run();
}

std::string Server::getURL() const {
  return (std::ostringstream() << "http://" << acceptor.local_endpoint()).str();
}

Result<> Server::bind() {
  const Options &options = site.options;
  tcp::endpoint address =
      *tcp::resolver(loop)
           .resolve(options.host, std::to_string(options.port),
                    tcp::resolver::numeric_service)
           .begin();
  if (!address.address().is_loopback() && options.token.empty() &&
      !options.isOpenToAll)
    return Error{ErrorKind::Argument,
                 "'" + options.host +
                     "' is beyond loopback: set TILEC_SERVER_TOKEN, or pass "
                     "--no-auth to let in anyone who can reach it"};
  acceptor = tcp::acceptor(loop, address);
  signals.add(SIGTERM);
  signals.add(SIGINT);
  return {};
}

Result<std::unique_ptr<HTTPServer>> HTTPServer::listen(const Options &options) {
  try {
    auto server = std::make_unique<Server>(options);
    TRY(server->bind());
    return server;
  } catch (const boost::system::system_error &error) {
    return Error{ErrorKind::File, "cannot listen on " + options.host + ":" +
                                      std::to_string(options.port) + ": " +
                                      error.code().message()};
  }
}

} // namespace tilec::service

#include "Transport.h"
#include "Uploads.h"
#include "tilec/Cache/Remote.h"
#include "tilec/Network/Breaker.h"
#include "tilec/Network/HTTP.h"
#include "tilec/Support/Bytes.h"
#include "tilec/Support/Environment.h"

#include <atomic>

using namespace tilec;
using namespace tilec::remote;

/// One damaged entry is repaired by the upload that follows the miss. This many
/// in a row mean that the server is at fault.
static constexpr unsigned maxDamagedInARow = 3;
static constexpr int timeoutsToWaitAtExit = 5;

namespace {
class RemoteStore final : public Store,
                          public std::enable_shared_from_this<RemoteStore> {
public:
  RemoteStore(std::unique_ptr<Transport> transport, std::string origin,
              const CacheSettings &settings)
      : transport(std::move(transport)), origin(std::move(origin)),
        isReadOnly(settings.isRemoteReadOnly), timeout(settings.remoteTimeout) {
  }

  std::optional<Entry> find(const Key &key) const override;
  void offer(const Entry &entry) const override;
  std::optional<Entry> claim(const Entry &entry) const override;

private:
  Result<std::optional<Entry>> download(const Key &key) const;
  /// Nothing if the entry is not to be uploaded.
  std::optional<std::string> prepareUpload(const Entry &entry) const;
  void upload(const Key &key, std::string_view bytes,
              decltype(&Transport::put) put) const;
  void pause(Breaker &breaker, const std::string &action,
             const Error &cause) const;

  std::unique_ptr<Transport> transport;
  std::string origin;
  bool isReadOnly;
  std::chrono::milliseconds timeout;
  /// Apart, since a server that is full or refuses writes still has hits.
  mutable Breaker reads, writes;
  mutable std::atomic<unsigned> damagedInARow = 0;
};
} // namespace

void RemoteStore::pause(Breaker &breaker, const std::string &action,
                        const Error &cause) const {
  breaker.reportFailure();
  std::string message = "cannot " + action + " the remote cache " + origin +
                        ": " + cause.message + "; will try again later";
  logMessage(message);
  warnOnce(origin, message);
}

Result<std::optional<Entry>> RemoteStore::download(const Key &key) const {
  std::optional<std::string> bytes = TRY(transport->get(toHex(key)));
  std::optional<Entry> entry = bytes ? Entry::decode(*bytes) : std::nullopt;
  if (!bytes || (entry && entry->key == key)) {
    damagedInARow = 0;
    return entry;
  }
  logMessage("ignoring the damaged entry " + toHex(key) + " of " + origin);
  if (++damagedInARow >= maxDamagedInARow)
    return Error{ErrorKind::File, "its answers are not sound entries"};
  return std::nullopt;
}

std::optional<Entry> RemoteStore::find(const Key &key) const {
  if (!reads.admit())
    return std::nullopt;
  Result<std::optional<Entry>> entry = download(key);
  if (!entry) {
    pause(reads, "read", entry.error());
    return std::nullopt;
  }
  reads.reportSuccess();
  return std::move(*entry);
}

void RemoteStore::upload(const Key &key, std::string_view bytes,
                         decltype(&Transport::put) put) const {
  if (reads.isPaused() || !writes.admit())
    return;
  if (Result<> sent = (*transport.*put)(toHex(key), bytes); !sent)
    return pause(writes, "write to", sent.error());
  writes.reportSuccess();
  logMessage("uploaded " + toHex(key).substr(0, 16) + " to " + origin);
}

std::optional<std::string>
RemoteStore::prepareUpload(const Entry &entry) const {
  if (isReadOnly || reads.isPaused() || writes.isPaused())
    return std::nullopt;
  std::optional<std::string> bytes = entry.encode();
  if (bytes && bytes->size() <= maxBytes)
    return bytes;
  logMessage(entry.kernel + " is too large for the remote cache");
  return std::nullopt;
}

std::optional<Entry> RemoteStore::claim(const Entry &entry) const {
  std::optional<Entry> standing = find(entry.key);
  std::optional<std::string> bytes = prepareUpload(entry);
  // If the first leaves no sound entry, it has met a damaged one.
  for (auto put : {&Transport::putIfAbsent, &Transport::put})
    if (bytes && !standing) {
      upload(entry.key, *bytes, put);
      standing = find(entry.key);
    }
  return standing;
}

void RemoteStore::offer(const Entry &entry) const {
  std::optional<std::string> bytes = prepareUpload(entry);
  if (!bytes)
    return;
  size_t size = bytes->size();
  startUpload(
      {[self = shared_from_this(), key = entry.key, bytes = std::move(*bytes)] {
         self->upload(key, bytes, &Transport::put);
       },
       size, timeoutsToWaitAtExit * timeout});
}

static Result<std::unique_ptr<Transport>>
openTransport(const TransportOptions &options) {
  const std::string &scheme = options.url.scheme;
  if (options.url.isHTTP())
    return openHTTP(options);
  if (scheme == "s3")
    return openS3(options);
  if (scheme == "redis" || scheme == "rediss")
    return openRedis(options);
  return Error{ErrorKind::Argument,
               "the URL's scheme is not http, https, s3, redis or rediss"};
}

std::shared_ptr<const Store> tilec::openRemote(const CacheSettings &settings) {
  if (settings.remote.empty())
    return nullptr;
  auto warn = [](const Error &cause) {
    std::string message =
        "not using the remote cache (TILEC_CACHE_REMOTE): " + cause.message;
    warnOnce(message, message);
    return nullptr;
  };
  Result<URL> url = URL::parse(settings.remote);
  if (!url)
    return warn(url.error());
  std::string token = getEnvToken("TILEC_CACHE_REMOTE_TOKEN");
  Result<TLSFiles> tls = TLSFiles::read("TILEC_CACHE_REMOTE");
  if (!tls)
    return warn(tls.error());
  Result<std::unique_ptr<Transport>> transport =
      openTransport({*url, token, settings.remoteTimeout, *tls});
  if (!transport)
    return warn(transport.error());
  return std::make_shared<RemoteStore>(std::move(*transport), url->getOrigin(),
                                       settings);
}

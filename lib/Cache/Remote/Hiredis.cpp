#include "Hiredis.h"
#include "Transport.h"
#include "tilec/Support/ForkGuard.h"
#include "tilec/Support/Library.h"

using namespace tilec;
using namespace tilec::remote;

namespace {
enum class ReplyType : int { String = 1, Nil = 4, Status = 5, Error = 6 };

/// The first members of `redisReply`. Version 1 put one in their midst, and the
/// library that is found need not be the one of any header here.
struct ReplyOfVersion0 {
  ReplyType type;
  long long integer;
  size_t length;
  const char *text;
};
struct ReplyOfVersion1 {
  ReplyType type;
  long long integer;
  double real;
  size_t length;
  const char *text;
};
} // namespace

Result<Hiredis> Hiredis::open() {
  Result<Library> library =
      Library::open("hiredis", {"libhiredis.so.1", "libhiredis.so.1.3.0",
                                "libhiredis.so.1.1.0", "libhiredis.so.1.0.0",
                                "libhiredis.so.0.14"});
  if (!library)
    return library.error();
  Hiredis hiredis{};
  library->bind(hiredis.formatCommand, "redisFormatCommandArgv");
  library->bind(hiredis.freeCommand, "redisFreeCommand");
  library->bind(hiredis.createReader, "redisReaderCreate");
  library->bind(hiredis.freeReader, "redisReaderFree");
  library->bind(hiredis.feedReader, "redisReaderFeed");
  library->bind(hiredis.getReply, "redisReaderGetReply");
  library->bind(hiredis.freeReply, "freeReplyObject");
  if (Result<> bound = library->checkBound("hiredis 0.14 or later"); !bound)
    return bound.error();
  void (*newInVersion1)() = nullptr;
  library->bind(newInVersion1, "redisConnectWithOptions");
  hiredis.isVersion1 = newInVersion1;
  return hiredis;
}

const Result<Hiredis> &Hiredis::load() {
  ForkGuard guard;
  static const auto &hiredis = *new Result<Hiredis>(open());
  return hiredis;
}

static Error makeGarbageError() {
  return {ErrorKind::File, "the answer is not one that Redis would give"};
}

/// Only a known code is shown: the rest of the text can quote a password.
static Error makeRefusalError(std::string_view text) {
  for (std::string code : {"DENIED", "LOADING", "MISCONF", "MOVED", "NOAUTH",
                           "NOPERM", "OOM", "READONLY", "WRONGPASS"})
    if (text.starts_with(code + " "))
      return {ErrorKind::File, "Redis answered " + code};
  return {ErrorKind::File, "Redis answered with an error"};
}

template <typename Reply>
static Result<std::optional<std::string>> interpret(const void *object) {
  const auto &reply = *static_cast<const Reply *>(object);
  switch (reply.type) {
  case ReplyType::String:
  case ReplyType::Status:
    return std::string(reply.text, reply.length);
  case ReplyType::Nil:
    return std::nullopt;
  case ReplyType::Error:
    return makeRefusalError({reply.text, reply.length});
  }
  return makeGarbageError();
}

Result<> Hiredis::send(Connection &connection,
                       const std::vector<std::string_view> &command,
                       Deadline deadline) const {
  std::vector<const char *> words;
  std::vector<size_t> lengths;
  for (std::string_view word : command) {
    words.push_back(word.data());
    lengths.push_back(word.size());
  }
  char *text = nullptr;
  int length =
      formatCommand(&text, int(words.size()), words.data(), lengths.data());
  if (length < 0)
    return Error{ErrorKind::File, "out of memory"};
  Result<> sent = connection.send({text, size_t(length)}, deadline);
  freeCommand(text);
  return sent;
}

Result<std::optional<std::string>>
Hiredis::call(Connection &connection,
              const std::vector<std::string_view> &command,
              Deadline deadline) const {
  if (Result<> sent = send(connection, command, deadline); !sent)
    return sent.error();
  using Owner = std::unique_ptr<void, void (*)(void *)>;
  Owner reader(createReader(), freeReader);
  if (!reader)
    return Error{ErrorKind::File, "out of memory"};

  // hiredis scans an unfinished line again at every feed, so the limit is low
  // until the first line has ended.
  constexpr size_t maxLineBytes = 64 << 10;
  size_t limit = maxLineBytes;
  for (size_t received = 0; received <= limit;) {
    Result<std::string> bytes = connection.receive(deadline);
    if (!bytes)
      return bytes.error();
    if (bytes->find('\n') != std::string::npos)
      limit = maxLineBytes + maxBytes;
    // For an array, hiredis would allocate whatever the server announces.
    if (received == 0 && bytes->find_first_of("$+-") != 0)
      return makeGarbageError();
    received += bytes->size();

    void *object = nullptr;
    if (feedReader(reader.get(), bytes->data(), bytes->size()) != 0 ||
        getReply(reader.get(), &object) != 0)
      return makeGarbageError();
    if (Owner reply(object, freeReply); reply)
      return isVersion1 ? interpret<ReplyOfVersion1>(object)
                        : interpret<ReplyOfVersion0>(object);
  }
  return Error{ErrorKind::File, "the answer is too long"};
}

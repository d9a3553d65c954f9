#include "Hiredis.h"
#include "Transport.h"

#include <hiredis/hiredis.h>

using namespace tilec;
using namespace tilec::remote;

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

static Result<std::optional<std::string>> interpret(const redisReply &reply) {
  switch (reply.type) {
  case REDIS_REPLY_STRING:
  case REDIS_REPLY_STATUS:
    return std::string(reply.str, reply.len);
  case REDIS_REPLY_NIL:
    return std::nullopt;
  case REDIS_REPLY_ERROR:
    return makeRefusalError({reply.str, reply.len});
  default:
    return makeGarbageError();
  }
}

static Result<> send(Connection &connection,
                     const std::vector<std::string_view> &command,
                     Deadline deadline) {
  std::vector<const char *> words;
  std::vector<size_t> lengths;
  for (std::string_view word : command) {
    words.push_back(word.data());
    lengths.push_back(word.size());
  }
  char *text = nullptr;
  auto length = redisFormatCommandArgv(&text, int(words.size()), words.data(),
                                       lengths.data());
  if (length < 0)
    return Error{ErrorKind::File, "out of memory"};
  Result<> sent = connection.send({text, size_t(length)}, deadline);
  redisFreeCommand(text);
  return sent;
}

Result<std::optional<std::string>>
remote::callRedis(Connection &connection,
                  const std::vector<std::string_view> &command,
                  Deadline deadline) {
  TRY(send(connection, command, deadline));
  std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader(
      redisReaderCreate(), redisReaderFree);
  if (!reader)
    return Error{ErrorKind::File, "out of memory"};

  // hiredis scans an unfinished line again at every feed, so the limit is low
  // until the first line has ended.
  constexpr size_t maxLineBytes = 64 << 10;
  size_t limit = maxLineBytes;
  for (size_t received = 0; received <= limit;) {
    std::string bytes = TRY(connection.receive(deadline));
    if (bytes.find('\n') != std::string::npos)
      limit = maxLineBytes + maxBytes;
    // For an array, hiredis would allocate whatever the server announces.
    if (received == 0 && bytes.find_first_of("$+-") != 0)
      return makeGarbageError();
    received += bytes.size();

    void *object = nullptr;
    if (redisReaderFeed(reader.get(), bytes.data(), bytes.size()) != 0 ||
        redisReaderGetReply(reader.get(), &object) != 0)
      return makeGarbageError();
    std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply(
        static_cast<redisReply *>(object), freeReplyObject);
    if (reply)
      return interpret(*reply);
  }
  return Error{ErrorKind::File, "the answer is too long"};
}

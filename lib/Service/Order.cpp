#include "Order.h"
#include "tilec/Support/Bytes.h"

#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/JSON.h"

using llvm::StringRef;

namespace tilec::service {

Key Order::getDigest() const {
  llvm::BLAKE3 hash;
  // A key holds no space.
  hash.update(key + " ");
  hash.update(json);
  return hash.final();
}

std::string Order::serialize() const {
  ByteWriter out;
  out.writeString(key);
  return out.bytes + json;
}

Order Order::deserialize(std::string_view bytes) {
  ByteReader in(bytes);
  return {std::string(in.readString()), std::string(in.readRest())};
}

static Error makeError(const llvm::Twine &message) {
  return {ErrorKind::Argument, message.str()};
}

/// LLVM's parser recurses at every bracket, and has no limit of its own. A
/// request has only a few values, so counting them bounds its depth too.
static bool hasManyValues(StringRef json) {
  constexpr size_t maxValues = 64;
  size_t count = 0;
  for (size_t i = 0; i < json.size() && count <= maxValues; ++i) {
    count += StringRef("[{,").contains(json[i]);
    if (json[i] == '"')
      while (++i < json.size() && json[i] != '"')
        i += json[i] == '\\';
  }
  return count > maxValues;
}

namespace {
struct Member {
  StringRef name;
  std::string &value;
  bool isRequired = true;
};
} // namespace

/// `json` must be an object that has strings for `members`, and nothing else.
static Result<> readMembers(StringRef json, llvm::ArrayRef<Member> members) {
  json.consume_front("\xEF\xBB\xBF");
  if (hasManyValues(json))
    return makeError("the JSON nests too deeply, or has too many values");
  llvm::Expected<llvm::json::Value> parsed = llvm::json::parse(json);
  if (!parsed)
    return makeError("the body is not JSON: " + toString(parsed.takeError()));
  llvm::json::Object *object = parsed->getAsObject();
  if (!object)
    return makeError("the body is not a JSON object");

  for (const Member &member : members) {
    if (std::optional<StringRef> text = object->getString(member.name))
      member.value = *text;
    else if (member.isRequired || object->get(member.name))
      return makeError("the JSON needs a string for '" + member.name + "'");
    object->erase(member.name);
  }
  if (!object->empty())
    return makeError("the JSON has the unknown member '" +
                     StringRef(object->begin()->first).take_front(100) + "'");
  return {};
}

Result<std::variant<SourceRequest, KeyedRequest>> Order::parse() const {
  SourceRequest source;
  KeyedRequest keyed{key};
  std::string emitName = "binary";
  Result<> read =
      key.empty() ? readMembers(json, {{"source", source.source},
                                       {"kernel", source.signature},
                                       {"target", source.target},
                                       {"emit", emitName, false}})
                  : readMembers(json, {{"ir", keyed.ir},
                                       {"target", keyed.target},
                                       {"emit", emitName, false},
                                       {"assembler", keyed.assembler, false}});
  if (!read)
    return read.error();
  std::optional<Emit> emit = parseEmit(emitName);
  if (!emit || (emit == Emit::Tile && !key.empty()))
    return makeError(llvm::Twine("'emit' takes ") +
                     (key.empty() ? "tile, " : "") + "llvm, asm or binary");
  source.emit = keyed.emit = *emit;
  if (key.empty())
    return source;
  return keyed;
}

} // namespace tilec::service

#include "Signing.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SHA256.h>

#include <map>

using namespace tilec;
using namespace tilec::remote;

static std::string digest(std::string_view bytes) {
  return llvm::toStringRef(
             llvm::SHA256::hash(llvm::arrayRefFromStringRef(bytes)))
      .str();
}

static std::string spell(std::string_view bytes) {
  return llvm::toHex(bytes, /*LowerCase=*/true);
}

/// HMAC, of RFC 2104.
static std::string authenticate(std::string key, const std::string &text) {
  constexpr size_t blockBytes = 64;
  if (key.size() > blockBytes)
    key = digest(key);
  key.resize(blockBytes);
  auto mask = [&](char pad) {
    std::string block = key;
    for (char &byte : block)
      byte = char(byte ^ pad);
    return block;
  };
  return digest(mask(0x5c) + digest(mask(0x36) + text));
}

static std::string formatTime(std::time_t time) {
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::string text(32, '\0');
  text.resize(strftime(text.data(), text.size(), "%Y%m%dT%H%M%SZ", &parts));
  return text;
}

void remote::signForS3(HTTPRequest &request, const AWSKey &key,
                       const std::string &region, std::time_t now) {
  const std::string &url = request.url;
  size_t hostStart = url.find("://") + 3, pathStart = url.find('/', hostStart);
  llvm::StringRef host = llvm::StringRef(url).slice(hostStart, pathStart);
  // A proxy may drop the usual port before the server checks the signature.
  host.consume_back(url.starts_with("https:") ? ":443" : ":80");

  std::string time = formatTime(now);
  std::string bodyDigest = spell(digest(request.body.value_or("")));
  std::map<std::string, std::string> headers{
      {"host", host.str()},
      {"x-amz-content-sha256", bodyDigest},
      {"x-amz-date", time}};
  if (!key.sessionToken.empty())
    headers["x-amz-security-token"] = key.sessionToken;
  std::string lines, names;
  for (const auto &[name, value] : headers) {
    request.headers.push_back((name + ": ").append(value));
    lines += (name + ":").append(value) + "\n";
    names += (names.empty() ? "" : ";") + name;
  }
  std::string canonical =
      llvm::join_items('\n', request.method, url.substr(pathStart), "", lines,
                       names, bodyDigest);

  std::array<std::string, 4> parts{time.substr(0, 8), region, "s3",
                                   "aws4_request"};
  std::string scope = llvm::join(parts, "/"), secret = "AWS4" + key.secret;
  for (const std::string &part : parts)
    secret = authenticate(secret, part);
  std::string signature =
      authenticate(secret, llvm::join_items('\n', "AWS4-HMAC-SHA256", time,
                                            scope, spell(digest(canonical))));
  request.headers.push_back(
      "Authorization: AWS4-HMAC-SHA256 Credential=" + key.id + "/" + scope +
      ", SignedHeaders=" + names + ", Signature=" + spell(signature));
}

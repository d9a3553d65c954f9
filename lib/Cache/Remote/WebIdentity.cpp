#include "WebIdentity.h"
#include "tilec/Support/File.h"
#include "tilec/Support/Percent.h"
#include "tilec/Support/Spellings.h"

#include <cstring>

using namespace tilec;
using namespace tilec::remote;

static constexpr size_t maxTextBytes = 1 << 20;
/// Covers the request that is yet to be sent, and a clock that is slow.
static constexpr std::time_t secondsToSpare = 300;
static constexpr std::time_t secondsBetweenTries = 30;

static std::string encodeField(std::string_view text) {
  return encodePercents(text, [](char c) {
    return uint8_t(c) < 128 &&
           (std::isalnum(c) || c == '-' || c == '.' || c == '_');
  });
}

/// The text of the first element called `name`, or none. Those that are read
/// here hold nothing that XML escapes.
static std::string findElement(std::string_view xml, const std::string &name) {
  size_t start = xml.find("<" + name + ">");
  if (start == std::string_view::npos)
    return "";
  xml.remove_prefix(start + name.size() + 2);
  return std::string(unwrapSetting(xml.substr(0, xml.find('<'))));
}

/// From ISO 8601, with a fraction of a second and a zone if it has them.
static std::optional<std::time_t> parseTime(const std::string &text) {
  std::tm time{}, zone{};
  const char *rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &time);
  if (!rest)
    return std::nullopt;
  if (const char *sign = std::strpbrk(rest, "+-"))
    strptime(sign, "%z", &zone);
  return timegm(&time) - zone.tm_gmtoff;
}

/// With the error's code, if it is one of those that tell a user what to
/// change.
static std::string describeRefusal(const HTTPResponse &response) {
  std::string text = "HTTP status " + std::to_string(response.status);
  std::string code = findElement(response.body, "Code");
  for (const char *known :
       {"AccessDenied", "ExpiredTokenException", "IDPCommunicationError",
        "IDPRejectedClaim", "InvalidIdentityToken", "RegionDisabledException",
        "Throttling", "ValidationError"})
    if (code == known)
      return text + " (" + known + ")";
  return text;
}

WebIdentity::WebIdentity(AWSRole role, std::chrono::milliseconds timeout,
                         const TLSFiles &tls)
    : role(std::move(role)), client({timeout, maxTextBytes, tls}) {}

Result<WebIdentity::Lease> WebIdentity::assumeRole() const {
  auto fail = [](const std::string &cause) {
    return Error{ErrorKind::File,
                 "STS gave no key for the web identity: " + cause};
  };
  // The path is not shown, as it may be the token itself by mistake.
  Result<std::string> token = readFile(role.tokenFile, maxTextBytes);
  if (!token)
    return Error{ErrorKind::File,
                 "the web identity's token file cannot be read"};
  std::string form =
      "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=" +
      encodeField(role.arn) +
      "&RoleSessionName=" + encodeField(role.sessionName) +
      "&WebIdentityToken=" + encodeField(unwrapSetting(*token));
  Result<HTTPResponse> response = client.send(
      {"POST", role.stsURL, {}, form, "application/x-www-form-urlencoded"});
  if (!response)
    return fail(response.error().message);
  if (!response->isSuccess())
    return fail(describeRefusal(*response));

  const std::string &xml = response->body;
  AWSKey key{findElement(xml, "AccessKeyId"),
             findElement(xml, "SecretAccessKey"),
             findElement(xml, "SessionToken")};
  std::optional<std::time_t> expiry = parseTime(findElement(xml, "Expiration"));
  if (key.id.empty() || key.secret.empty() || !expiry)
    return fail("its answer has none");
  return Lease{std::move(key), *expiry - secondsToSpare, *expiry};
}

Result<AWSKey> WebIdentity::getKey() const {
  if (ForkSafeLock lock(mutex); std::time(nullptr) < lease.renewal)
    return lease.key;
  Result<Lease> next = assumeRole();
  ForkSafeLock lock(mutex);
  std::time_t now = std::time(nullptr);
  if (next)
    lease = std::move(*next);
  else if (now < lease.expiry)
    lease.renewal = std::min(now + secondsBetweenTries, lease.expiry);
  else
    return next.error();
  return lease.key;
}

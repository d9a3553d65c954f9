#include "AWS.h"
#include "Transport.h"
#include "WebIdentity.h"

using namespace tilec;
using namespace tilec::remote;

namespace {
/// GET and PUT at `<base>/ac/<name>`, where Bazel's cache servers expect them.
class HTTPTransport : public Transport {
public:
  HTTPTransport(std::string base, HTTPClient::Options options)
      : base(std::move(base)), client(std::move(options)) {}

  Result<std::optional<std::string>> get(const std::string &name) const final {
    HTTPResponse response = TRY(send("GET", name, std::nullopt));
    if (response.isSuccess())
      return std::move(response.body);
    if (isMiss(response))
      return std::nullopt;
    return Error{ErrorKind::File, describe(response)};
  }

  Result<> put(const std::string &name, std::string_view bytes) const final {
    HTTPResponse response = TRY(send("PUT", name, bytes));
    if (response.isSuccess())
      return {};
    return Error{ErrorKind::File, describe(response)};
  }

protected:
  /// Adds the credentials.
  virtual Result<> authorize(HTTPRequest &request) const = 0;
  virtual bool isMiss(const HTTPResponse &response) const {
    return response.status == 404;
  }
  virtual std::string describe(const HTTPResponse &response) const {
    return "HTTP status " + std::to_string(response.status);
  }

private:
  Result<HTTPResponse> send(const char *method, const std::string &name,
                            std::optional<std::string_view> body) const {
    HTTPRequest request{method, base + "/ac/" + name, {}, body};
    TRY(authorize(request));
    return client.send(request);
  }

  std::string base;
  HTTPClient client;
};

class WebTransport final : public HTTPTransport {
public:
  explicit WebTransport(const TransportOptions &options)
      : HTTPTransport(options.url.getOrigin() + options.url.path,
                      {options.timeout, maxBytes, options.tls}),
        login(chooseLogin(options.url, options.token)) {}

private:
  Result<> authorize(HTTPRequest &request) const override {
    request.login = login;
    return {};
  }

  Login login;
};

class S3Transport final : public HTTPTransport {
public:
  S3Transport(const S3Settings &settings, std::chrono::milliseconds timeout)
      : HTTPTransport(settings.baseURL, {timeout, maxBytes, settings.tls}),
        settings(settings) {
    if (settings.role)
      identity.emplace(*settings.role, timeout, settings.tls);
  }

private:
  Result<> authorize(HTTPRequest &request) const override {
    AWSKey key = TRY(identity ? identity->getKey() : settings.getKey());
    if (!key.id.empty())
      signForS3(request, key, settings.region, std::time(nullptr));
    return {};
  }

  bool isMiss(const HTTPResponse &response) const override {
    // One who may not list the bucket is not told which objects are missing.
    if (response.status == 403)
      return getCode(response) == "AccessDenied";
    return response.status == 404 && getCode(response) != "NoSuchBucket";
  }

  std::string describe(const HTTPResponse &response) const override {
    std::string code = getCode(response);
    bool isAnonymous = !identity && settings.getKey().id.empty();
    return HTTPTransport::describe(response) +
           (code.empty() ? "" : " (" + code + ")") +
           (isAnonymous ? " to an anonymous request, as no AWS key was found"
                        : "");
  }

  /// The error's code, if it is one of those that tell a user what to change.
  static std::string getCode(const HTTPResponse &response) {
    for (std::string code :
         {"AccessDenied", "AuthorizationHeaderMalformed", "ExpiredToken",
          "InvalidAccessKeyId", "InvalidToken", "NoSuchBucket",
          "PermanentRedirect", "RequestTimeTooSkewed", "SignatureDoesNotMatch",
          "SlowDown"})
      if (response.body.find("<Code>" + code + "</Code>") != std::string::npos)
        return code;
    return "";
  }

  S3Settings settings;
  std::optional<WebIdentity> identity;
};
} // namespace

Result<std::unique_ptr<Transport>>
remote::openHTTP(const TransportOptions &options) {
  return std::make_unique<WebTransport>(options);
}

Result<std::unique_ptr<Transport>>
remote::openS3(const TransportOptions &options) {
  S3Settings settings = TRY(S3Settings::read(options.url, options.tls));
  return std::make_unique<S3Transport>(settings, options.timeout);
}

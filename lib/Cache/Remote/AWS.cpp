#include "AWS.h"
#include "tilec/Support/Environment.h"
#include "tilec/Support/File.h"
#include "tilec/Support/Percent.h"
#include "tilec/Support/Spellings.h"

#include <algorithm>
#include <sstream>

using namespace tilec;
using namespace tilec::remote;
using Values = AWSProfile::Values;

static constexpr size_t maxFileBytes = 16 << 20;

static std::string trim(std::string text) {
  constexpr const char *blanks = " \t\r";
  text.erase(text.find_last_not_of(blanks) + 1);
  return text.erase(0, text.find_first_not_of(blanks));
}

static std::string toLower(std::string text) {
  for (char &letter : text)
    letter = char(std::tolower(uint8_t(letter)));
  return text;
}

/// The sections of a file in AWS's dialect of INI, where a name with no value
/// heads the lines that are indented below it. A missing file has none.
static std::map<std::string, Values> readSections(const std::string &path) {
  Result<std::string> text = readFile(path, maxFileBytes);
  std::istringstream lines(text ? *text : "");
  std::map<std::string, Values> sections;
  std::string section, parent;
  size_t parentIndent = 0;
  for (std::string line; std::getline(lines, line);) {
    size_t indent = line.find_first_not_of(" \t");
    line = trim(line);
    size_t equals = line.find_first_of("=:");
    if (line.starts_with('[')) {
      section = trim(line.substr(1, line.find(']') - 1));
      sections.try_emplace(section);
      parent.clear();
    } else if (equals != std::string::npos && line[0] != '#' &&
               line[0] != ';') {
      std::string name = toLower(trim(line.substr(0, equals)));
      std::string value = trim(line.substr(equals + 1));
      if (indent <= parentIndent)
        parent.clear();
      sections[section][parent + name] = value;
      if (parent.empty() && value.empty()) {
        parent = name + ".";
        parentIndent = indent;
      }
    }
  }
  return sections;
}

std::optional<Values> AWSProfile::read() const {
  std::map<std::string, Values> config = readSections(configFile);
  std::map<std::string, Values> credentials = readSections(credentialsFile);
  std::string section = "profile " + name;
  if (name == "default" && !config.contains(section))
    section = name;
  if (!credentials.contains(name) && !config.contains(section))
    return std::nullopt;

  Values values = credentials[name];
  // A key is never put together from two files.
  if (values.contains("aws_access_key_id"))
    values.try_emplace("aws_session_token");
  values.merge(config[section]);
  values.merge(config["services " + values["services"]]);
  return values;
}

/// The first that is not empty.
static std::string choose(std::initializer_list<std::string> choices) {
  for (const std::string &choice : choices)
    if (!choice.empty())
      return choice;
  return "";
}

static std::string getVariable(const char *name) {
  return getEnv(name).value_or("");
}

static AWSProfile findProfile() {
  std::string home = getVariable("HOME");
  auto findFile = [&](const char *variable, const std::string &name) {
    return getEnvPath(variable).value_or(home.empty() ? ""
                                                      : home + "/.aws/" + name);
  };
  return {choose({getVariable("AWS_PROFILE"), "default"}),
          findFile("AWS_CONFIG_FILE", "config"),
          findFile("AWS_SHARED_CREDENTIALS_FILE", "credentials")};
}

static bool isPlain(char letter, std::string_view punctuation) {
  return (uint8_t(letter) < 128 && std::isalnum(letter)) ||
         punctuation.find(letter) != std::string_view::npos;
}

/// The one spelling that S3 signs, which libcurl 7 leaves to its caller.
static std::string encodePath(std::string_view path) {
  return encodePercents(path, [](char c) { return isPlain(c, "/-._~"); });
}

static Result<std::string> getBucketURL(const std::string &bucket,
                                        const std::string &region,
                                        const std::string &endpoint) {
  if (!endpoint.empty()) {
    Result<URL> url = URL::parse(endpoint);
    if (!url || !url->isHTTP())
      return Error{ErrorKind::Argument,
                   "the S3 endpoint is not an http:// or https:// URL"};
    return url->getOrigin() + url->path + "/" + bucket;
  }
  std::string host = "s3." + region + ".amazonaws.com" +
                     (region.starts_with("cn-") ? ".cn" : "");
  // AWS's certificate covers one level of names below the host.
  if (bucket.find('.') != std::string::npos)
    return "https://" + host + "/" + bucket;
  return "https://" + bucket + "." + host;
}

static Result<S3Login> findLogin(const URL &url, const std::string &region,
                                 Values &values) {
  S3Login login{region, url.user, url.password};
  if (login.keyID.empty() && login.secretKey.empty())
    login = {region, getVariable("AWS_ACCESS_KEY_ID"),
             getVariable("AWS_SECRET_ACCESS_KEY"),
             getVariable("AWS_SESSION_TOKEN")};
  if (login.keyID.empty() != login.secretKey.empty())
    return Error{ErrorKind::Argument,
                 "an AWS access key needs both its ID and its secret"};
  if (!login.keyID.empty())
    return login;

  // Beside `role_arn`, a key is only the means of getting another.
  bool hasKey =
      !values["aws_access_key_id"].empty() && !values.contains("role_arn");
  for (const char *name :
       {"role_arn", "credential_process", "sso_session", "sso_start_url"})
    if (!hasKey && values.contains(name))
      return Error{ErrorKind::Unsupported,
                   "the AWS profile uses " + std::string(name) +
                       ", which is not supported; set AWS_ACCESS_KEY_ID and "
                       "AWS_SECRET_ACCESS_KEY"};
  return login;
}

Result<S3Settings> S3Settings::read(const URL &url) {
  if (!url.port.empty())
    return Error{ErrorKind::Argument, "an s3:// URL names a bucket, with no "
                                      "port; AWS_ENDPOINT_URL names a server"};
  S3Settings settings;
  settings.profile = findProfile();
  std::optional<Values> found = settings.profile.read();
  if (!found && settings.profile.name != "default")
    return Error{ErrorKind::Argument,
                 "there is no AWS profile '" + settings.profile.name + "'"};
  Values values = found.value_or(Values());

  std::string region =
      choose({getVariable("AWS_REGION"), getVariable("AWS_DEFAULT_REGION"),
              values["region"], "us-east-1"});
  if (!std::ranges::all_of(region, [](char c) { return isPlain(c, "-_"); }))
    return Error{ErrorKind::Argument,
                 "the AWS region is not a name such as us-east-1"};
  Result<S3Login> login = findLogin(url, region, values);
  if (!login)
    return login.error();
  Result<std::string> bucket =
      getBucketURL(url.host, region,
                   choose({getVariable("AWS_ENDPOINT_URL_S3"),
                           getVariable("AWS_ENDPOINT_URL"),
                           values["s3.endpoint_url"], values["endpoint_url"]}));
  if (!bucket)
    return bucket.error();

  settings.login = *login;
  settings.baseURL = *bucket + encodePath(url.path);
  settings.authorities = choose({getEnvPath("AWS_CA_BUNDLE").value_or(""),
                                 values["ca_bundle"], getDefaultAuthorities()});
  return settings;
}

Login S3Settings::getLogin() const {
  if (!login.keyID.empty())
    return login;
  Values values = profile.read().value_or(Values());
  if (values["aws_access_key_id"].empty())
    return {};
  return S3Login{login.region, values["aws_access_key_id"],
                 values["aws_secret_access_key"], values["aws_session_token"]};
}

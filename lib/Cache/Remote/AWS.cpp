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

/// The sections of a file in AWS's dialect of INI, where a name with no value
/// heads the lines that are indented below it. A missing file has none.
static std::map<std::string, Values> readSections(const std::string &path) {
  Result<std::string> file = readFile(path, maxFileBytes);
  std::string text = file ? *file : "";
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.erase(0, mark.size());
  std::istringstream lines(text);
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
      std::string name = toLowerCase(trim(line.substr(0, equals)));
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

/// The one spelling that S3 signs.
static std::string encodePath(std::string_view path) {
  return encodePercents(path, [](char c) { return isPlain(c, "/-._~"); });
}

static std::string getAWSHost(const std::string &service,
                              const std::string &region) {
  return service + "." + region + ".amazonaws.com" +
         (region.starts_with("cn-") ? ".cn" : "");
}

/// That of the user's choice, or else AWS's own. `service` is `S3` or `STS`.
static Result<URL> findEndpoint(const std::string &service,
                                const std::string &region, Values &values) {
  std::string name = toLowerCase(service);
  Result<URL> url = URL::parse(
      choose({getVariable(("AWS_ENDPOINT_URL_" + service).c_str()),
              getVariable("AWS_ENDPOINT_URL"), values[name + ".endpoint_url"],
              values["endpoint_url"], "https://" + getAWSHost(name, region)}));
  if (!url || !url->isHTTP())
    return Error{ErrorKind::Argument,
                 "the " + service +
                     " endpoint is not an http:// or https:// URL"};
  return url;
}

/// Whether `<bucket>.<host>` can be a name of the server.
static bool canPrefixHost(const std::string &bucket, const URL &endpoint) {
  bool isAddress =
      endpoint.host.starts_with('[') ||
      endpoint.host.find_first_not_of("0123456789.") == std::string::npos;
  // A certificate covers one level of names below the host.
  std::string_view punctuation = endpoint.scheme == "http" ? "-." : "-";
  return !isAddress && bucket == toLowerCase(bucket) &&
         std::ranges::all_of(bucket,
                             [&](char c) { return isPlain(c, punctuation); });
}

static Result<std::string> getBucketURL(const std::string &bucket,
                                        const std::string &region,
                                        Values &values) {
  URL url = TRY(findEndpoint("S3", region, values));
  std::string style =
      toLowerCase(choose({getVariable("AWS_S3_ADDRESSING_STYLE"),
                          values["s3.addressing_style"], "auto"}));
  if (style == "auto")
    style = url.host == getAWSHost("s3", region) ? "virtual" : "path";
  if (style != "virtual" && style != "path")
    return Error{ErrorKind::Argument,
                 "the S3 addressing style is not auto, path or virtual"};
  if (style == "virtual" && canPrefixHost(bucket, url))
    url.host = bucket + "." + url.host;
  else
    url.path += "/" + bucket;
  return url.getOrigin() + url.path;
}

/// Nothing if no token file is named.
static std::optional<AWSRole> findRole(Values &values) {
  if (std::optional<std::string> file =
          getEnvPath("AWS_WEB_IDENTITY_TOKEN_FILE"))
    return AWSRole{choose({getVariable("AWS_ROLE_ARN"), values["role_arn"]}),
                   choose({getVariable("AWS_ROLE_SESSION_NAME"), "tilec"}),
                   *file};
  if (std::string file = values["web_identity_token_file"]; !file.empty()) {
    parsePath(std::string(file), file);
    return AWSRole{values["role_arn"],
                   choose({values["role_session_name"], "tilec"}), file};
  }
  return std::nullopt;
}

Result<> S3Settings::findCredentials(const URL &url, Values &values) {
  key = {url.user, url.password};
  if (key.id.empty() && key.secret.empty())
    key = {getVariable("AWS_ACCESS_KEY_ID"),
           getVariable("AWS_SECRET_ACCESS_KEY"),
           getVariable("AWS_SESSION_TOKEN")};
  if (key.id.empty() != key.secret.empty())
    return Error{ErrorKind::Argument,
                 "an AWS access key needs both its ID and its secret"};
  if (!key.id.empty())
    return {};

  role = findRole(values);
  if (role) {
    if (role->arn.empty())
      return Error{ErrorKind::Argument, "a web identity needs AWS_ROLE_ARN, "
                                        "or role_arn in the profile"};
    URL sts = TRY(findEndpoint("STS", region, values));
    role->stsURL = sts.getOrigin() + sts.path + "/";
    return {};
  }

  // Beside `role_arn`, a key is only the means of getting another.
  if (!values["aws_access_key_id"].empty() && values["role_arn"].empty())
    return {};
  std::string advice = "; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
  for (std::string name :
       {"role_arn", "credential_process", "sso_session", "sso_start_url"})
    if (!values[name].empty())
      return Error{ErrorKind::Unsupported, "the AWS profile uses " + name +
                                               ", which is not supported" +
                                               advice};
  // A public bucket still serves, and a private one would only seem empty.
  if (getEnv("AWS_CONTAINER_CREDENTIALS_FULL_URI") ||
      getEnv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"))
    warnOnce("container credentials",
             "requests to S3 are anonymous, since a container's credentials "
             "are not supported" +
                 advice);
  return {};
}

Result<S3Settings> S3Settings::read(const URL &url, const TLSFiles &tls) {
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

  settings.region =
      choose({getVariable("AWS_REGION"), getVariable("AWS_DEFAULT_REGION"),
              values["region"], "us-east-1"});
  if (!std::ranges::all_of(settings.region,
                           [](char c) { return isPlain(c, "-_"); }))
    return Error{ErrorKind::Argument,
                 "the AWS region is not a name such as us-east-1"};
  TRY(settings.findCredentials(url, values));
  std::string bucket = TRY(getBucketURL(url.host, settings.region, values));

  settings.baseURL = bucket + encodePath(url.path);
  settings.tls = tls;
  settings.tls.authorities = choose({getEnvPath("AWS_CA_BUNDLE").value_or(""),
                                     values["ca_bundle"], tls.authorities});
  return settings;
}

AWSKey S3Settings::getKey() const {
  if (!key.id.empty())
    return key;
  Values values = profile.read().value_or(Values());
  return {values["aws_access_key_id"], values["aws_secret_access_key"],
          values["aws_session_token"]};
}

// These only read settings: nothing here sends a request.

#include "AWS.h"
#include "../Support/Sandbox.h"

using namespace tilec;
using namespace tilec::remote;

namespace {
class AWS : public test::Sandbox {
protected:
  void SetUp() override {
    Sandbox::SetUp();
    std::vector<std::string> names;
    for (char **item = environ; *item; ++item)
      if (std::string_view text = *item; text.starts_with("AWS_"))
        names.emplace_back(text.substr(0, text.find('=')));
    for (const std::string &name : names)
      setEnv(name, std::nullopt);
    setEnv("HOME", folder);
  }

  static Result<S3Settings> read(const std::string &url = "s3://bucket") {
    return S3Settings::read(*URL::parse(url), {});
  }

  /// The base URL, or the error.
  static std::string getURL(const std::string &url = "s3://bucket") {
    Result<S3Settings> settings = read(url);
    return settings ? settings->baseURL : settings.error().message;
  }

  static std::string getKey(const Result<S3Settings> &settings = read()) {
    if (!settings)
      return settings.error().message;
    if (const std::optional<AWSRole> &role = settings->role)
      return role->arn + "," + role->sessionName + "," + role->tokenFile +
             " at " + role->stsURL;
    AWSKey key = settings->getKey();
    return key.id.empty() ? "anonymous"
                          : key.id + "," + key.secret + "," + key.sessionToken;
  }
};
} // namespace

TEST_F(AWS, NamesTheBucketsHost) {
  EXPECT_EQ(getURL(), "https://bucket.s3.us-east-1.amazonaws.com");
  write(".aws/config", "[default]\nregion = eu-west-3\n");
  EXPECT_EQ(getURL("s3://a.b/c/"), "https://s3.eu-west-3.amazonaws.com/a.b/c");
  setEnv("AWS_DEFAULT_REGION", "cn-north-1");
  EXPECT_EQ(getURL(), "https://bucket.s3.cn-north-1.amazonaws.com.cn");
  setEnv("AWS_REGION", "us-west-2");
  EXPECT_EQ(getURL("s3://b/env=a+b/é"),
            "https://b.s3.us-west-2.amazonaws.com/env%3Da%2Bb/%C3%A9");
  setEnv("AWS_REGION", "host.test/");
  EXPECT_EQ(getURL(), "the AWS region is not a name such as us-east-1");
}

TEST_F(AWS, PrefersTheMostSpecificEndpoint) {
  std::string config = "[default]\nendpoint_url = http://profile.test\n";
  write(".aws/config", config);
  EXPECT_EQ(getURL(), "http://profile.test/bucket");
  write(".aws/config", config + "services = mine\n"
                                "[services mine]\n"
                                "s3 =\n  endpoint_url = http://service.test\n"
                                "sqs =\n  endpoint_url = http://other.test\n");
  EXPECT_EQ(getURL(), "http://service.test/bucket");
  setEnv("AWS_ENDPOINT_URL", "http://all.test:9000/");
  EXPECT_EQ(getURL(), "http://all.test:9000/bucket");
  setEnv("AWS_ENDPOINT_URL_S3", "https://s3.test/under");
  EXPECT_EQ(getURL(), "https://s3.test/under/bucket");
  setEnv("AWS_ENDPOINT_URL_S3", "s3.test");
  EXPECT_EQ(getURL(), "the S3 endpoint is not an http:// or https:// URL");
}

TEST_F(AWS, TakesAWholeKeyFromTheFirstPlaceThatHasOne) {
  EXPECT_EQ(getKey(), "anonymous");
  write(".aws/config", "[default]\naws_access_key_id=A\n"
                       "aws_secret_access_key=a\naws_session_token=t==\n");
  EXPECT_EQ(getKey(), "A,a,t==");
  write(".aws/credentials",
        "[default]\naws_access_key_id=B\naws_secret_access_key=b\n");
  EXPECT_EQ(getKey(), "B,b,");
  setEnv("AWS_ACCESS_KEY_ID", "C");
  EXPECT_EQ(getKey(), "an AWS access key needs both its ID and its secret");
  setEnv("AWS_SECRET_ACCESS_KEY", "c");
  setEnv("AWS_SESSION_TOKEN", "u");
  EXPECT_EQ(getKey(), "C,c,u");
  EXPECT_EQ(getKey(read("s3://D:d%2F@bucket")), "D,d/,");
}

TEST_F(AWS, ReadsANamedProfileAsPeopleWriteIt) {
  setEnv("AWS_PROFILE", "ci");
  EXPECT_EQ(getKey(), "there is no AWS profile 'ci'");
  setEnv("AWS_CONFIG_FILE", "~/config");
  write("config", "[ci]\nregion=wrong\n[profile ci]\nregion=r\nca_bundle=ca");
  setEnv("AWS_SHARED_CREDENTIALS_FILE",
         write("keys", "\xEF\xBB\xBF[ci] # Ours.\r\n\r\n"
                       "  AWS_ACCESS_KEY_ID\t=  A \r\n"
                       "aws_session_token =\r\n"
                       "# aws_access_key_id = old\r\n"
                       "aws_secret_access_key: a/+\r\n"
                       "[default]\r\naws_access_key_id = B\r\n"));
  EXPECT_EQ(getKey(), "A,a/+,");
  EXPECT_EQ(getURL(), "https://bucket.s3.r.amazonaws.com");
  EXPECT_EQ(read()->tls.authorities, "ca");
}

TEST_F(AWS, SeesAKeyThatIsRenewedInItsFile) {
  Result<S3Settings> settings = read();
  write(".aws/credentials",
        "[default]\naws_access_key_id=B\naws_secret_access_key=b\n");
  EXPECT_EQ(getKey(settings), "B,b,");
}

TEST_F(AWS, RefusesAProfileWhoseKeyMustBeFetched) {
  for (std::string name : {"role_arn", "credential_process", "sso_session"}) {
    write(".aws/config", "[default]\n" + name + " = x\n");
    EXPECT_TRUE(getKey().starts_with("the AWS profile uses " + name));
  }
}

TEST_F(AWS, PutsTheBucketInTheHostWhereItIsAskedToAndCan) {
  write(".aws/config", "[default]\ns3 =\n  addressing_style = virtual\n");
  setEnv("AWS_ENDPOINT_URL", "https://store.test:8443");
  EXPECT_EQ(getURL("s3://b-1/c"), "https://b-1.store.test:8443/c");
  for (std::string bucket : {"a.b", "a_b", "Ab"})
    EXPECT_EQ(getURL("s3://" + bucket), "https://store.test:8443/" + bucket);
  setEnv("AWS_ENDPOINT_URL", "http://store.test");
  EXPECT_EQ(getURL("s3://a.b"), "http://a.b.store.test");
  for (std::string address : {"http://127.0.0.1:9", "http://[::1]"}) {
    setEnv("AWS_ENDPOINT_URL", address);
    EXPECT_EQ(getURL(), address + "/bucket");
  }
  setEnv("AWS_ENDPOINT_URL", std::nullopt);
  setEnv("AWS_S3_ADDRESSING_STYLE", "Path");
  EXPECT_EQ(getURL(), "https://s3.us-east-1.amazonaws.com/bucket");
  setEnv("AWS_S3_ADDRESSING_STYLE", "host");
  EXPECT_EQ(getURL(), "the S3 addressing style is not auto, path or virtual");
}

TEST_F(AWS, TakesAWebIdentityAfterTheVariablesKeyAndBeforeTheFiles) {
  write(".aws/credentials",
        "[default]\naws_access_key_id=B\naws_secret_access_key=b\n");
  write(".aws/config", "[default]\nweb_identity_token_file = /a\n");
  EXPECT_TRUE(getKey().starts_with("a web identity needs AWS_ROLE_ARN"));
  write(".aws/config", "[default]\nweb_identity_token_file = /a\nregion = r\n"
                       "role_arn = arn:a\nrole_session_name = ci\n");
  EXPECT_EQ(getKey(), "arn:a,ci,/a at https://sts.r.amazonaws.com/");
  setEnv("AWS_WEB_IDENTITY_TOKEN_FILE", "/b");
  setEnv("AWS_ROLE_ARN", "arn:b");
  setEnv("AWS_ENDPOINT_URL_STS", "https://sts.test");
  EXPECT_EQ(getKey(), "arn:b,tilec,/b at https://sts.test/");
  setEnv("AWS_ACCESS_KEY_ID", "C");
  setEnv("AWS_SECRET_ACCESS_KEY", "c");
  EXPECT_EQ(getKey(), "C,c,");
}

TEST(Signing, LeavesTheUsualPortOutOfTheHost) {
  auto sign = [](const std::string &url) {
    HTTPRequest request{"GET", url};
    signForS3(request, {"ID", "secret"}, "r", 0);
    return request.headers;
  };
  EXPECT_EQ(sign("https://a.test:443/x"), sign("https://a.test/x"));
  EXPECT_EQ(sign("http://a.test:80/x").front(), "host: a.test");
  EXPECT_EQ(sign("http://a.test:443/x").front(), "host: a.test:443");
}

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
    std::vector<std::string> names{"SSL_CERT_FILE"};
    for (char **item = environ; *item; ++item)
      if (std::string_view text = *item; text.starts_with("AWS_"))
        names.emplace_back(text.substr(0, text.find('=')));
    for (const std::string &name : names)
      setEnv(name, std::nullopt);
    setEnv("HOME", folder);
  }

  static Result<S3Settings> read(const std::string &url = "s3://bucket") {
    return S3Settings::read(*URL::parse(url));
  }

  /// The base URL, or the error.
  static std::string getURL(const std::string &url = "s3://bucket") {
    Result<S3Settings> settings = read(url);
    return settings ? settings->baseURL : settings.error().message;
  }

  static std::string getKey(const Result<S3Settings> &settings = read()) {
    if (!settings)
      return settings.error().message;
    Login login = settings->getLogin();
    const auto *s3 = std::get_if<S3Login>(&login);
    return s3 ? s3->keyID + "," + s3->secretKey + "," + s3->sessionToken
              : "anonymous";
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
         write("keys", "[ci] # Ours.\r\n\r\n"
                       "  AWS_ACCESS_KEY_ID\t=  A \r\n"
                       "aws_session_token =\r\n"
                       "# aws_access_key_id = old\r\n"
                       "aws_secret_access_key: a/+\r\n"
                       "[default]\r\naws_access_key_id = B\r\n"));
  EXPECT_EQ(getKey(), "A,a/+,");
  EXPECT_EQ(getURL(), "https://bucket.s3.r.amazonaws.com");
  EXPECT_EQ(read()->authorities, "ca");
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

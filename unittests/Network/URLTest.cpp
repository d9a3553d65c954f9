#include "tilec/Network/URL.h"

#include <gtest/gtest.h>

using namespace tilec;

TEST(URL, SplitsAndDecodesTheLogin) {
  Result<URL> url = URL::parse("HTTPS://m%40e:a%2Fb:c@host.test:8443/x%2Fy/z/");
  ASSERT_TRUE(url) << url.error().message;
  EXPECT_EQ(url->user, "m@e");
  EXPECT_EQ(url->password, "a/b:c");
  EXPECT_EQ(url->path, "/x%2Fy/z");
  EXPECT_EQ(url->getOrigin(), "https://host.test:8443");
}

TEST(URL, LeavesAbsentPartsEmpty) {
  Result<URL> url = URL::parse("redis://:secret@[::1]");
  ASSERT_TRUE(url) << url.error().message;
  EXPECT_EQ(url->user + url->port + url->path, "");
  EXPECT_EQ(url->password, "secret");
  EXPECT_EQ(url->getOrigin(), "redis://[::1]");
}

TEST(URL, RefusesWithoutQuoting) {
  for (const char *text : {"secret", "me:secret@host", "http://",
                           "http://secret:99999", "http://secret:12/34@host",
                           "http://secret#1@host", "http://host/?token=secret",
                           "http://me:secret%0A@host", "http://me:sec ret@host",
                           "http://me:x@secret@host", "http://[secret"}) {
    Result<URL> url = URL::parse(text);
    ASSERT_FALSE(url) << text;
    EXPECT_EQ(url.error().message.find("sec"), std::string::npos) << text;
  }
}

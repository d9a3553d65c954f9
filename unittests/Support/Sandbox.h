#ifndef TILEC_UNITTESTS_SUPPORT_SANDBOX_H
#define TILEC_UNITTESTS_SUPPORT_SANDBOX_H

#include "tilec/Support/File.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <map>
#include <set>

namespace tilec::test {

namespace fs = std::filesystem;

/// A fixture with an empty folder and the cache's default settings, which
/// undoes its changes to the environment.
class Sandbox : public testing::Test {
protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "tilec-test-XXXXXX";
    ASSERT_TRUE(mkdtemp(name.data()));
    folder = fs::canonical(name);

    std::vector<std::string> settings;
    for (char **variable = environ; *variable; ++variable)
      if (std::string_view text = *variable; text.starts_with("TILEC_CACHE") ||
                                             text.starts_with("TILEC_LOG=") ||
                                             text.starts_with("TILEC_TMP_DIR="))
        settings.emplace_back(text.substr(0, text.find('=')));
    for (const std::string &setting : settings)
      setEnv(setting, std::nullopt);
  }

  void TearDown() override {
    for (const auto &[name, value] : std::map(saved))
      setEnv(name, value);
    fs::remove_all(folder);
  }

  /// No value unsets the variable.
  void setEnv(const std::string &name,
              const std::optional<std::string> &value) {
    const char *old = getenv(name.c_str());
    saved.emplace(name, old ? std::optional<std::string>(old) : std::nullopt);
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  /// Creates its folders too, and returns its path.
  std::string write(const fs::path &name, std::string_view bytes) {
    fs::create_directories((folder / name).parent_path());
    EXPECT_TRUE(replaceFile(folder / name, bytes));
    return folder / name;
  }

  std::string writeScript(const fs::path &name, const std::string &body) {
    std::string path = write(name, "#!/bin/sh\n" + body + "\n");
    fs::permissions(path, fs::perms::owner_all);
    return path;
  }

  /// Everything in the folder, at any depth.
  std::set<std::string> listAll() const {
    std::set<std::string> names;
    for (const auto &item : fs::recursive_directory_iterator(folder))
      names.insert(item.path().lexically_relative(folder));
    return names;
  }

  fs::path folder;

private:
  std::map<std::string, std::optional<std::string>> saved;
};

/// Runs `body` in a child, for what happens once in a process or cannot be
/// undone, and matches all of the child's standard error against `pattern`.
#define EXPECT_IN_CHILD(body, pattern)                                         \
  EXPECT_EXIT((body(), _exit(testing::Test::HasFailure())),                    \
              testing::ExitedWithCode(0), "^" pattern "$")

} // namespace tilec::test

#endif // TILEC_UNITTESTS_SUPPORT_SANDBOX_H

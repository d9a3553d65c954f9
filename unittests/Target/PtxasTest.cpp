#include "tilec/Target/Ptxas.h"
#include "../Support/Sandbox.h"

using namespace tilec;
using namespace tilec::test;

namespace {
struct Assembler : Sandbox {
  /// Its arguments are `-arch=... -v INPUT -o OUTPUT`.
  Ptxas makeFake(const std::string &body) {
    setEnv("TILEC_PTXAS", writeScript("fake", body));
    return Ptxas::findAll({}).at(0);
  }

  Result<Artifact> assembleWith(const std::string &body) {
    return makeFake(body).assemble({ImageFormat::PTX, "text"}, "sm_90a");
  }
};
} // namespace

TEST_F(Assembler, IsSearchedForInOrder) {
  auto find = [] { return Ptxas::findAll({}).at(0).getPath(); };
  setEnv("TILEC_PTXAS", std::nullopt);
  setEnv("PATH",
         (folder / "first").string() + ":" + (folder / "second").string());
  setEnv("CUDA_HOME", folder / "cuda");
  for (const char *name : {"cuda/bin/ptxas", "second/ptxas", "first/ptxas"}) {
    std::string path = writeScript(name, "");
    EXPECT_EQ(find(), path);
  }
  std::string other = writeScript("second/other", "");
  for (const std::string &name : {other, std::string("other")}) {
    setEnv("TILEC_PTXAS", name);
    EXPECT_EQ(find(), other);
  }
  setEnv("TILEC_PTXAS", "none");
  EXPECT_TRUE(Ptxas::findAll({folder / "first"}).empty());

  setEnv("TILEC_PTXAS", folder / "missing");
  auto body = [&] { EXPECT_EQ(find(), folder / "first/ptxas"); };
  EXPECT_IN_CHILD(body, "tilec: warning: TILEC_PTXAS is [^\n]*\n");
}

TEST_F(Assembler, ReportsRegistersAndSpills) {
  Result<Artifact> cubin = assembleWith(R"(
    { printf '\177ELF%s' "$1"; cat "$3"; } > "$5"
    echo "    24 bytes stack frame, 20 bytes spill stores, 16 bytes spill loads"
    echo "ptxas info    : Used 255 registers, used 1 barriers")");
  ASSERT_TRUE(cubin) << cubin.error().str();
  EXPECT_EQ(cubin->format, ImageFormat::Cubin);
  EXPECT_EQ(cubin->image, "\177ELF-arch=sm_90atext");
  EXPECT_EQ(cubin->ptx, "text");
  EXPECT_EQ(cubin->registers, 255U);
  EXPECT_EQ(cubin->spillBytes, 20U);
}

TEST_F(Assembler, FailingHangingOrWritingNothingIsAnError) {
  EXPECT_EQ(assembleWith("echo bad; exit 1").error().details, "bad");
  EXPECT_TRUE(assembleWith("").error().message.ends_with("wrote no cubin"));
  setEnv("TILEC_PTXAS_TIMEOUT", "1");
  EXPECT_EQ(assembleWith("exec sleep 600").error().kind, ErrorKind::Timeout);
}

TEST_F(Assembler, AWrappersIdentityFollowsItsVersion) {
  Ptxas ptxas = makeFake("echo $TILEC_TEST_VERSION");
  setEnv("TILEC_TEST_VERSION", "12.8");
  std::string first = *ptxas.getIdentity();
  EXPECT_EQ(*ptxas.getIdentity(), first);
  setEnv("TILEC_TEST_VERSION", "13.0");
  EXPECT_NE(*ptxas.getIdentity(), first);
}

TEST_F(Assembler, ARealProgramIsIdentifiedByItsBytesAndNotRun) {
  auto identify = [&](const std::string &name, const std::string &end) {
    std::string path = write(name, "\177ELF" + std::string(5 << 20, 'x') + end);
    fs::permissions(path, fs::perms::owner_all);
    setEnv("TILEC_PTXAS", path);
    return *Ptxas::findAll({}).at(0).getIdentity();
  };
  EXPECT_TRUE(identify("one", "a") == identify("copy", "a"));
  EXPECT_TRUE(identify("one", "a") != identify("one", "b"));
}

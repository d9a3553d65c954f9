#include "tilec/Frontend/Frontend.h"
#include "tilec/Frontend/FileHost.h"
#include "tilec/Support/File.h"

#include "mlir/IR/Verifier.h"

#include <gtest/gtest.h>

#include <pthread.h>
#include <random>

using namespace tilec;
using namespace tilec::frontend;

namespace {

/// The IR without its locations. IR that does not verify fails the test.
Result<std::string> build(const std::string &source,
                          std::string_view signatureText = "k(int32[:], int32)",
                          std::string path = "k.py") {
  static mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  Signature signature = *Signature::parse(signatureText);
  FileHost host(std::move(path), source);
  auto kernel = host.findKernel(signature.kernel);
  if (!kernel)
    return kernel.error();
  auto module = buildKernel(context, **kernel, signature);
  if (!module)
    return module.error();
  EXPECT_TRUE(llvm::succeeded(mlir::verify(**module))) << source;
  std::string text;
  llvm::raw_string_ostream(text) << ***module;
  return text;
}

std::string repeat(std::string_view text, size_t count) {
  std::string result;
  while (count-- > 0)
    result += text;
  return result;
}

std::string getMessage(const Result<std::string> &result) {
  return result ? "no error" : result.error().message;
}

TEST(Frontend, OnlyTheComputationShowsInTheIR) {
  auto plain = build("import tilec as ct\n"
                     "def k(x, n):\n"
                     "    a, z = n, 1\n"
                     "    for i in range(n):\n"
                     "        a, z = z + i, a * 8\n"
                     "    ct.store(x, 0, a)\n");
  auto dressed = build("\xEF\xBB\xBF"
                       "from cuda.tile import store as put\r\n"
                       "WIDTH = 1 << 3  # é\r\n"
                       "def k(größe, m):\r\n"
                       "\t'''A \\N{DEGREE SIGN} docstring.'''\r\n"
                       "\tz, a = m, \\\r\n 1\r\n"
                       "\tfor j in range(0, m): z, a = a + j, z * WIDTH\r\n"
                       "\tput(größe, index=(0,), tile=z)",
                       "k(int32[:], int32)", "elsewhere/other.py");
  ASSERT_TRUE(plain && dressed) << getMessage(plain) << getMessage(dressed);
  EXPECT_EQ(*plain, *dressed);
}

TEST(Frontend, HelpersRecurseToTheStatedDepth) {
  auto recurse = [](int depth) {
    return build("def f(d):\n"
                 "    if d == 1:\n"
                 "        return 0\n"
                 "    return 1 + f(d - 1)\n"
                 "def k(x, n): f(" +
                 std::to_string(depth) + ")\n");
  };
  EXPECT_EQ(getMessage(recurse(1000)), "no error");
  EXPECT_EQ(getMessage(recurse(1001)),
            "helpers are nested more than 1000 deep");
}

void expectRunawaysAreRefused() {
  const size_t many = 200'000;
  std::string chain = "a0 = 1\n";
  for (size_t i = 1; i <= many / 2; ++i)
    chain += "a" + std::to_string(i) + " = a" + std::to_string(i - 1) + "\n";
  std::string head = "def k(x, n):\n ";
  const std::pair<std::string, const char *> cases[] = {
      {head + repeat("(", many), "nested brackets"},
      {head + repeat("f'{", many), "nested too deeply"},
      {head + repeat("-", many) + "n", "nested too deeply"},
      {head + repeat("not ", many) + "n", "nested too deeply"},
      {head + repeat("n + ", many) + "n", "nested too deeply"},
      {head + repeat("2 ** ", many) + "n", "nested too deeply"},
      {head + repeat("0 <= ", many) + "n", "nested too deeply"},
      {head + repeat("1 if 0 else ", many) + "n", "nested too deeply"},
      {head + "x" + repeat(".dtype", many), "nested too deeply"},
      {head + "if 0: pass" + repeat("\n elif 0: pass", many), "nested"},
      {head + "pass" + repeat("\n if n: return", 300), "nested"},
      {head + "t = ()" + repeat("\n t = (t,)", 100), "a tuple may hold"},
      {head + "t = ()" + repeat("\n t = (t, t)", 30), "a tuple may hold"},
      {head + "(1,) * 2**62", "a tuple may hold"},
      {head + "9 ** 9 ** 9", "does not fit in 64 bits"},
      {head + "f(n)\ndef f(n): return f(n)", "nested"},
      {head + "f(n)\ndef f(n):\n if n: f(n - 1)", "nested"},
      {head + "f(20)\ndef f(d): return d and f(d - 1) + f(d - 1) + 1", "steps"},
      {chain + head + "a100000", "too"},
      {head + "pass\n" + repeat("#", 9 << 20), "larger than 8 MiB"}};
  for (const auto &[source, cause] : cases)
    EXPECT_NE(getMessage(build(source)).find(cause), std::string::npos)
        << source.substr(0, 60) << ": " << getMessage(build(source));
}

TEST(Frontend, RunawaySourceIsRefused) { expectRunawaysAreRefused(); }

TEST(Frontend, RunawaySourceIsRefusedOnASmallStack) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 512 << 10);
  pthread_t thread;
  auto run = [](void *) -> void * {
    expectRunawaysAreRefused();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

constexpr const char *jumps = R"(
import tilec as ct
LIMIT, SHAPE = 3, (2, 4)
def find(x, n, *rest, step=1):
    for i in range(0, n, step):
        while True:
            v = ct.load(x, i, ())
            if v > LIMIT or not v % 3:
                break
            elif 0 < v <= n:
                return v, rest[0]
        if v == 2:
            continue
        n -= v // 2 if i else -v
    return n, -1
def k(x, n):
    a, *b = find(x, n, ct.bid(0), step=2)
    t = ct.arange(8, dtype=x.dtype).reshape(SHAPE)[:, None] ** 2
    if a in b:
        return
    ct.scatter(x, ct.argmax(t, 2), ct.where(t > a, t, 0).astype(ct.int8).permute(
        (0, 1, 2)).reshape((-1,)).shape[0], mask=min(a, 1) != b[0])
)";

/// Splits into words, runs of spaces and single marks.
std::vector<std::string> splitIntoPieces(const std::string &text) {
  auto getClass = [](char c) {
    return isalnum(c) || c == '_' ? 1 : c == ' ' ? 2 : 0;
  };
  std::vector<std::string> pieces;
  for (char c : text)
    if (!pieces.empty() && getClass(c) &&
        getClass(c) == getClass(pieces.back()[0]))
      pieces.back() += c;
    else
      pieces.emplace_back(1, c);
  return pieces;
}

std::string mutate(std::vector<std::string> pieces, std::mt19937 &random) {
  static const std::string odd[] = {
      "0",        "-1",       "None",
      "True",     "1e999",    "2**63",
      "()",       "0.5",      "(1,)",
      "'F'",      "break",    "return",
      "...",      "\xFF",     "f'{",
      "\\",       "\r",       "\t",
      "ct.uint8", "ct.bool_", std::string(1, '\0')};
  auto pick = [&]() -> std::string & {
    return pieces[random() % pieces.size()];
  };
  auto pickWord = [&]() -> std::string & {
    for (;;)
      if (std::string &piece = pick(); isalnum(piece[0]))
        return piece;
  };
  for (size_t edits = 1 + random() % 2; edits > 0; --edits) {
    size_t kind = random() % 5;
    std::string replacement = kind == 0   ? ""
                              : kind == 1 ? pick()
                              : kind == 2 ? odd[random() % std::size(odd)]
                                          : pickWord();
    (kind < 2 ? pick() : pickWord()) = replacement;
  }
  std::string text;
  for (const std::string &piece : pieces)
    text += piece;
  return text;
}

TEST(Frontend, MutatedSourceGivesValidIROrAPlacedError) {
  std::string examples = *readFile(TILEC_EXAMPLES "/kernels.py");
  const std::pair<std::string, const char *> seeds[] = {
      {jumps, "k(int32[:], int32)"},
      {examples,
       "rms_norm(float16[:,:], float16[:], float16[:,:], float32, 8)"},
      {examples, "attention(float16[:,:,:], float16[:,:,:], float16[:,:,:], "
                 "float16[:,:,:], float32, 16, 16, 8)"}};
  std::mt19937 random(1);
  for (const auto &[source, signature] : seeds) {
    ASSERT_EQ(getMessage(build(source, signature)), "no error");
    std::vector<std::string> pieces = splitIntoPieces(source);
    int accepted = 0;
    for (int round = 0; round < 2000; ++round) {
      std::string text = mutate(pieces, random);
      Result<std::string> result = build(text, signature);
      accepted += static_cast<bool>(result);
      EXPECT_TRUE(result || result.error().location ||
                  result.error().kind == ErrorKind::Argument)
          << text;
    }
    EXPECT_GT(accepted, 50);
  }
}

} // namespace

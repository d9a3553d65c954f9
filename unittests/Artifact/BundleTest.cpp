#include "tilec/Artifact/Bundle.h"

#include "../Support/Sandbox.h"

#include <gtest/gtest.h>

#include <fstream>

#include <sys/stat.h>

using namespace tilec;
using testing::IsSubstring;

static CompiledVariant makeVariant(std::string_view signature,
                                   std::string image) {
  Variant variant{*Signature::parse(signature),
                  "gfx942",
                  Signature::parse("", "occupancy=2")->parameters,
                  {{3, 4}, {}}};
  return {variant,
          {.format = ImageFormat::HSACO,
           .image = std::move(image),
           .signature = variant.signature},
          "the IR"};
}

/// The error of opening `bytes` and reading all of them.
static std::string findFault(std::string_view bytes) {
  Result<Bundle> bundle = Bundle::view(bytes);
  Result<> verified = bundle ? bundle->verify() : bundle.error();
  return verified ? "" : verified.error().message;
}

namespace {
class BundleFormat : public test::Sandbox {
protected:
  std::vector<CompiledVariant> variants = {
      makeVariant("a(x=float16[:,::1]@16, 1, 'text')", "first image"),
      makeVariant("b(int8, (2.5, None))", "second image"),
      makeVariant("a(x=float16[:,:], 2, 'text')", "third image")};
  std::string bytes = writeBundle(variants);
};
} // namespace

TEST_F(BundleFormat, ReadsBackFromAFileAndFromMemory) {
  for (const Result<Bundle> &bundle :
       std::array{Bundle::view(bytes), Bundle::open(write("b", bytes))}) {
    ASSERT_EQ(bundle->size(), variants.size());
    for (size_t i = 0; i < variants.size(); ++i) {
      Result<CompiledVariant> read = bundle->read(i, true);
      EXPECT_EQ(read->variant, variants[i].variant);
      EXPECT_EQ(read->artifact, variants[i].artifact);
      EXPECT_EQ(read->llvmIR, "the IR");
    }
  }
  EXPECT_EQ(findFault(writeBundle({})), "");
}

TEST_F(BundleFormat, FindsVariantsByKernelAndConstants) {
  using Numbers = std::vector<size_t>;
  Result<Bundle> bundle = Bundle::view(bytes);
  EXPECT_EQ(bundle->find("a"), (Numbers{0, 2}));
  EXPECT_EQ(bundle->find("a", "2,'text',"), Numbers{2});
  EXPECT_EQ(bundle->find("b", "2.5,None,"), Numbers{1});
  EXPECT_EQ(bundle->find("c"), Numbers{});
}

TEST_F(BundleFormat, StoresEqualCodeOnce) {
  variants[2].artifact.image = "first image";
  bytes = writeBundle(variants);
  EXPECT_EQ(bytes.find("first image"), bytes.rfind("first image"));
  EXPECT_EQ(Bundle::view(bytes)->read(2, false)->artifact,
            variants[2].artifact);
}

TEST_F(BundleFormat, OpeningFindsEveryCut) {
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_PRED_FORMAT2(
        IsSubstring, "is cut short",
        Bundle::view(std::string_view(bytes).substr(0, size)).error().message);
  EXPECT_PRED_FORMAT2(IsSubstring, "is too long", findFault(bytes + "\n"));
}

TEST_F(BundleFormat, VerifyingFindsEveryChangedBit) {
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string changed = bytes;
    changed[bit / 8] ^= char(1 << bit % 8);
    EXPECT_NE(findFault(changed), "") << bit;
  }
}

TEST_F(BundleFormat, ReadsOnlyWhatIsAskedFor) {
  bytes[bytes.find("second image")] = 'S';
  Result<Bundle> bundle = Bundle::view(bytes);
  EXPECT_TRUE(bundle->read(0, true));
  EXPECT_TRUE(bundle->describe(1));
  EXPECT_PRED_FORMAT2(IsSubstring, "do not match their checksum",
                      bundle->read(1, false).error().message);
}

TEST_F(BundleFormat, NamesANewerFormatAndAForeignFile) {
  bytes[8] = 2;
  EXPECT_EQ(findFault(bytes), "the bundle has format 2, and needs a newer "
                              "tilec: this one reads up to format 1");
  EXPECT_PRED_FORMAT2(IsSubstring, "not in the format", findFault("\177ELF"));
  ASSERT_EQ(mkfifo((folder / "pipe").c_str(), 0600), 0);
  for (const char *name : {"pipe", "."})
    EXPECT_PRED_FORMAT2(IsSubstring, "not a regular file",
                        Bundle::open(folder / name).error().message);
  EXPECT_PRED_FORMAT2(IsSubstring, "No such file",
                      Bundle::open(folder / "absent").error().message);
}

TEST_F(BundleFormat, NeverMixesTwoVersionsOfAFile) {
  std::string path = write("b", bytes);
  Result<Bundle> beforeRename = Bundle::open(path);
  write("b", bytes);
  Result<Bundle> beforeOverwrite = Bundle::open(path);
  variants[0].artifact.image = "other image";
  std::ofstream(path) << writeBundle(variants);
  EXPECT_EQ(beforeRename->read(0, false)->artifact.image, "first image");
  EXPECT_FALSE(beforeOverwrite->read(0, false));
  test::fs::resize_file(path, 10);
  EXPECT_FALSE(beforeOverwrite->read(1, false));
}

#include "tilec/Artifact/Artifact.h"

#include <gtest/gtest.h>

using namespace tilec;
using namespace std::string_literals;

static Artifact makeArtifact() {
  return {.format = ImageFormat::Cubin,
          .image = "\177ELF\0\1"s,
          .ptx = ".version 8.0",
          .target = "sm_80",
          .entry = "tilec_k",
          .signature = *Signature::parse("k(float16[:,::1]@16, int32, 128)"),
          .writtenArguments = {true, false},
          .tensorMaps = {{0, {{1, 64}, {0, 128}}}},
          .threads = 128,
          .sharedBytes = uint64_t(1) << 33,
          .registers = 0};
}

static int readVersion(const Artifact &artifact) {
  std::string bytes = artifact.serialize();
  EXPECT_EQ(*Artifact::deserialize(bytes), artifact);
  return bytes[8];
}

TEST(Artifact, ATensorMapKeepsAxesOfItsOwn) {
  Artifact artifact = makeArtifact();
  artifact.tensorMaps.push_back(artifact.tensorMaps[0]);
  artifact.tensorMaps[0].axes = {{{64}, {-3, {{1}, {2}}, /*isNarrow=*/true}},
                                 {{1, {{4}}}, {int64_t(1) << 33}}};
  EXPECT_EQ(readVersion(artifact), 1);
  // The first format has an argument's number in 32 bits.
  EXPECT_NE(artifact.serialize().find("\1\2\1\0\0\0\2\0\0\0"s),
            std::string::npos);

  artifact.tensorMaps[0].axes[1].stride.inputs = {
      {0, TensorMap::Input::Stride, 1}};
  EXPECT_EQ(readVersion(artifact), 2);
}

TEST(Artifact, OnlyWhatNeedsTheSecondFormatHasIt) {
  EXPECT_EQ(readVersion(makeArtifact()), 1);
  EXPECT_EQ(readVersion({.clusterSize = 2}), 2);
  EXPECT_EQ(readVersion({.earlyStart = EarlyStart::IfAsked}), 2);
  EXPECT_FALSE(Artifact::deserialize(Artifact{.clusterSize = 0}.serialize()));
}

TEST(Artifact, BytesReadBack) {
  for (const Artifact &artifact :
       {makeArtifact(), Artifact(), Artifact{.makesPointers = true}})
    EXPECT_EQ(*Artifact::deserialize(artifact.serialize()), artifact);
}

TEST(Artifact, AnyOtherLengthIsRefused) {
  std::string bytes = makeArtifact().serialize();
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(Artifact::deserialize(bytes.substr(0, size))) << size;
  EXPECT_FALSE(Artifact::deserialize(bytes + "x"));
}

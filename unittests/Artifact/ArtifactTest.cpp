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

TEST(Artifact, ATensorMapKeepsAxesOfItsOwn) {
  Artifact artifact = makeArtifact();
  artifact.tensorMaps.push_back(artifact.tensorMaps[0]);
  artifact.tensorMaps[0].axes = {{{64}, {-3, {1, 2}, /*isNarrow=*/true}},
                                 {{1, {4}}, {int64_t(1) << 33}}};
  EXPECT_EQ(*Artifact::deserialize(artifact.serialize()), artifact);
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

#include "tilec/Runtime/Specialization.h"

#include "TestArrays.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

using namespace tilec;
using namespace tilec::runtime;

static ArrayArgument halves(uintptr_t address,
                            const std::vector<int64_t> &shape,
                            const std::vector<int64_t> &strides) {
  return makeArray(DType::Float16, address, shape, strides);
}

static Signature derive(const std::vector<Argument> &arguments) {
  return deriveSignature("k", arguments);
}

static Signature parse(std::string_view text) {
  return *Signature::parse("k", text);
}

/// The reason for the refusal, or nothing.
static std::string check(std::string_view signature,
                         const std::vector<Argument> &arguments) {
  Result<> result = checkArguments(parse(signature), arguments);
  return result ? "" : result.error().message;
}

TEST(Specialization, ContiguousArraysGetTheShorthand) {
  for (int64_t rows : {0, 1, 7, 128})
    EXPECT_EQ(derive({halves(4096, {rows, 64}, {64, 1}),
                      ScalarArgument{DType::Float32, 0},
                      ConstantConstraint{int64_t(128)}}),
              parse("float16[:,::1]@16, float32, 128"));
  EXPECT_EQ(derive({halves(4096, {64, 5}, {1, 64})}),
            parse("float16[::1,:]@16"));
}

TEST(Specialization, PromisesOnlyWhatHolds) {
  EXPECT_EQ(derive({halves(4098, {3, 5}, {5, 1})}), parse("float16[:,::1]"));
  EXPECT_EQ(derive({halves(4096, {3, 5}, {8, 1})}),
            parse("float16[::%8,::1]{align=16}"));
  EXPECT_EQ(derive({halves(4098, {3}, {0})}), parse("float16[::%8]{overlap}"));
}

TEST(Specialization, ChainsOfOverlapsShareAGroup) {
  Signature signature =
      derive({halves(4096, {8}, {1}), halves(8192, {8}, {1}),
              halves(4112, {8}, {1}), halves(4104, {8}, {1})});
  auto groups = [&](size_t i) {
    return signature.parameters[i].as<ArrayConstraint>()->aliasGroups;
  };
  EXPECT_EQ(groups(0).size(), 1U);
  EXPECT_TRUE(groups(1).empty());
  EXPECT_EQ(groups(2), groups(0));
  EXPECT_EQ(groups(3), groups(0));
}

TEST(Specialization, KeysAndSignaturesCorrespond) {
  std::mt19937 random(2);
  auto draw = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  std::vector<Argument> others{ScalarArgument{DType::Int32, 1},
                               ScalarArgument{DType::Int32, 2},
                               ScalarArgument{DType::Bool, 1},
                               ConstantConstraint{},
                               ConstantConstraint{true},
                               ConstantConstraint{int64_t(1)},
                               ConstantConstraint{0.0},
                               ConstantConstraint{-0.0},
                               ConstantConstraint{std::string("a")},
                               ConstantConstraint{DType::Int32}};
  std::map<std::string, std::string> signatureOf;
  std::map<std::string, std::string> keyOf;
  for (int trial = 0; trial < 5000; ++trial) {
    std::vector<Argument> arguments;
    for (int i = draw(1, 3); i > 0; --i)
      arguments.push_back(draw(0, 1)
                              ? others[draw(0, 9)]
                              : makeArray(DType::Float64, 4096 + 8 * draw(0, 9),
                                          {draw(0, 4)}, {draw(-1, 2)}));
    Signature signature = derive(arguments);
    std::string text = signature.parametersStr();
    std::string key = getSpecializationKey(arguments);
    ASSERT_EQ(parse(text), signature);
    ASSERT_EQ(check(text, arguments), "");
    ASSERT_EQ(signatureOf.try_emplace(key, text).first->second, text);
    ASSERT_EQ(keyOf.try_emplace(text, key).first->second, key);
  }
}

TEST(Specialization, NamesTheBrokenPromise) {
  struct Case {
    const char *signature;
    std::vector<Argument> arguments;
    const char *reason;
  };
  ArrayArgument vector = halves(4096, {8}, {1});
  for (const auto &[signature, arguments, reason] : std::vector<Case>{
           {"float16[:], 1", {vector}, "takes 2 arguments, not 1"},
           {"float32[:]", {vector}, "its dtype is float16"},
           {"float16[:,:]", {vector}, "its rank is 1"},
           {"int32", {vector}, "it is an array"},
           {"float16[::1]@16",
            {halves(4098, {8}, {1})},
            "multiple of 16 bytes"},
           {"float16[::1]@16",
            {halves(4096, {9}, {1})},
            "extent on axis 0 is 9"},
           {"float16[::1]", {halves(4096, {8}, {2})}, "axis 0 is 2, not 1"},
           {"float16[::>=0]", {halves(4096, {8}, {-1})}, "is below 0"},
           {"float16[:]", {halves(4096, {8}, {0})}, "overlap each other"},
           {"float16[:], float16[:]", {vector, vector}, "1 and 2 overlap"},
           {"128", {ConstantConstraint{int64_t(64)}}, "it is 64"},
           {"int32", {ScalarArgument{DType::Float32, 0}}, "it is float32"}})
    EXPECT_PRED_FORMAT2(testing::IsSubstring, reason,
                        check(signature, arguments));
}

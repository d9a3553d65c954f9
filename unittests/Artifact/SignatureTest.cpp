#include "tilec/Artifact/Signature.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

using namespace tilec;

static Parameter parseOne(std::string_view text) {
  Result<Signature> signature = Signature::parse("k", text);
  EXPECT_TRUE(signature) << signature.error().str();
  return signature->parameters.at(0);
}

TEST(Signature, AlignmentCountsInBytes) {
  Parameter parameter = parseOne("float16[:,::1]@16");
  ArrayConstraint expected{
      DType::Float16,
      {{.stride = {.divisor = 8}},
       {.extent = {.divisor = 8}, .stride = {.constant = 1}}},
      16};
  EXPECT_EQ(*parameter.as<ArrayConstraint>(), expected);
}

TEST(Signature, ShortestFormsPrintAsWritten) {
  for (std::string_view text :
       {"k()", "matmul(float16[:,::1]@16, out=float32[::1,:], 128)",
        "größe(bool_, int64[], -1, 1.0, 1e-05, -inf, nan, True, None)",
        "k(float32[64::%2,%16::1]{align=16,index=int64,alias='a',overlap})",
        "k(float32[%32::1]@16, int8[::0,::>=0], 18446744073709551615)",
        "k('it\\'s\\x0a', dtype(bfloat16), (), (1,), (int32, (2, 3)))",
        "k(float, (float64, float), int8[:,:]{static,small})",
        "k(*float16@16, x=*bool_{alias='a'}, int32@16, int64(1), "
        "object('m.f'))",
        "k(list[float32[:]]{alias='l',overlap})"}) {
    Result<Signature> signature = Signature::parse(text);
    ASSERT_TRUE(signature) << signature.error().str();
    EXPECT_EQ(signature->str(), text);
  }
}

TEST(Signature, SpacesAndOtherSpellingsAreAccepted) {
  EXPECT_EQ(Signature::parse(" k ( x = bool [ : , :: 1 ] @ 4 {alias=a} ,"
                             " \"s\", .5 , ) ")
                ->str(),
            "k(x=bool_[:,::1]@4{alias='a'}, 's', 0.5)");
}

TEST(Signature, ConstantsDifferByTypeAndBits) {
  EXPECT_NE(parseOne("1"), parseOne("1.0"));
  EXPECT_NE(parseOne("1"), parseOne("True"));
  EXPECT_NE(parseOne("0.0"), parseOne("-0.0"));
  EXPECT_NE(parseOne("nan"), parseOne("nan(0x1)"));
  EXPECT_EQ(parseOne("nan"), parseOne("nan"));
}

TEST(Signature, ErrorsNameTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "expected a kernel's name"},
      {"k", "expected '('"},
      {"k(1", "expected ',' or ')'"},
      {"k(1) x", "expected the end"},
      {"k(,)", "expected a dtype or a constant"},
      {"k(float33[:])", "unknown dtype 'float33'"},
      {"k(int8[4])", "expected ':'"},
      {"k(int8[-4:])", "an extent cannot be negative"},
      {"k(int8[:]@0)", "expected an integer from 1 to 268435456"},
      {"k(int8[3::1]@16)", "3 elements are not a multiple of 16 bytes"},
      {"k(int8[:]{index=int8})", "expected int32 or int64"},
      {"k(*int8{overlap})", "expected small or alias="},
      {"k(float32@16)", "only an integer's value can be promised"},
      {"k(int32(2))", "expected 1"},
      {"k(12x)", "'12x' is not a number of 64 bits"},
      {"k(18446744073709551616)",
       "'18446744073709551616' is not a number of 64 bits"},
      {"k('a)", "the string has no end"},
      {"k" + std::string(100000, '('), "tuples nest more than 32 deep"}};
  for (const auto &[text, cause] : cases) {
    Result<Signature> signature = Signature::parse(text);
    ASSERT_FALSE(signature) << text;
    EXPECT_EQ(signature.error().message, "invalid signature: " + cause);
  }
  EXPECT_EQ(Signature::parse("é(1, oops)").error().details,
            "    é(1, oops)\n         ^");
}

namespace {
struct Generator {
  std::mt19937_64 random{1};

  uint64_t below(uint64_t limit) { return random() % limit; }
  DType makeDType() { return getAllDTypes()[below(getAllDTypes().size())]; }
  int64_t makeDivisor() { return std::array{1, 1, 2, 3, 8, 16}[below(6)]; }

  std::string makeString() {
    std::string text(below(5), '\0');
    for (char &c : text)
      c = char(random());
    return text;
  }

  Quantity makeQuantity() {
    if (below(3) == 0)
      return {.constant = below(2) ? 1 : int64_t(below(4) * 8)};
    return {.divisor = makeDivisor()};
  }

  ArrayConstraint makeArray() {
    ArrayConstraint array{
        makeDType(), {}, makeDivisor(), below(2) ? DType::Int32 : DType::Int64};
    for (size_t rank = below(4); array.axes.size() < rank;) {
      array.axes.push_back({makeQuantity(), makeQuantity()});
      if (below(3) == 0)
        array.axes.back().strideLowerBound = int64_t(random());
    }
    array.aliasGroups.resize(below(3), makeString());
    array.mayOverlapItself = below(2);
    return array;
  }

  Constraint makeConstraint() {
    switch (below(9)) {
    case 0:
      return ScalarConstraint{makeDType()};
    case 1:
      return ConstantConstraint{int64_t(random())};
    case 2:
      return ConstantConstraint{std::bit_cast<double>(random() << below(64))};
    case 3: // Infinities and NaNs.
      return ConstantConstraint{
          std::bit_cast<double>(random() | 0x7ffULL << 52)};
    case 4:
      return ConstantConstraint{makeString()};
    case 5:
      return ListConstraint{makeArray(), {makeString()}, below(2) == 0};
    case 6:
      return TupleConstraint{makeParameters()};
    default:
      return makeArray();
    }
  }

  std::vector<Parameter> makeParameters() {
    std::vector<Parameter> parameters;
    for (size_t count = below(4); parameters.size() < count;)
      parameters.push_back({makeConstraint(), below(2) ? "" : "float16"});
    return parameters;
  }
};
} // namespace

TEST(Signature, AnySignaturePrintsAndParsesBack) {
  Generator generator;
  for (int i = 0; i < 5000; ++i) {
    Signature signature{"k", generator.makeParameters()};
    Result<Signature> parsed = Signature::parse(signature.str());
    ASSERT_TRUE(parsed) << parsed.error().str();
    ASSERT_EQ(*parsed, signature) << signature.str();
  }
}

TEST(Signature, MangledTextParsesBackOrIsRefused) {
  Generator generator;
  for (int i = 0; i < 20000; ++i) {
    std::string text = Signature{"k", generator.makeParameters()}.str();
    text[generator.below(text.size())] = text[generator.below(text.size())];
    if (Result<Signature> parsed = Signature::parse(text))
      ASSERT_EQ(*Signature::parse(parsed->str()), *parsed) << text;
    else
      ASSERT_EQ(parsed.error().kind, ErrorKind::Argument);
  }
}

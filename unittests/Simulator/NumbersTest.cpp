#include "Core/Numbers.h"

#include "llvm/ADT/APFloat.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace tilec::sim;
using llvm::APFloat;

static const std::pair<Type, const llvm::fltSemantics *> formats[] = {
    {e4m3, &APFloat::Float8E4M3FN()},
    {e5m2, &APFloat::Float8E5M2()},
    {e4m3fnuz, &APFloat::Float8E4M3FNUZ()},
    {e5m2fnuz, &APFloat::Float8E5M2FNUZ()},
    {f16, &APFloat::IEEEhalf()},
    {bf16, &APFloat::BFloat()}};

TEST(Numbers, EveryNarrowFloatDecodesAsInLLVM) {
  for (auto [type, semantics] : formats) {
    for (uint64_t bits = 0; bits <= lowMask(type.bits); ++bits) {
      APFloat expected(*semantics, llvm::APInt(type.bits, bits));
      double value = decodeFloat(bits | ~lowMask(type.bits), type);
      if (expected.isNaN())
        ASSERT_TRUE(std::isnan(value)) << bits;
      else
        ASSERT_TRUE(
            APFloat(value).bitwiseIsEqual(APFloat(expected.convertToDouble())))
            << bits;
    }
  }
}

TEST(Numbers, ValuesAtAndAroundEveryTieRoundAsInLLVM) {
  const std::pair<Rounding, llvm::RoundingMode> roundings[] = {
      {Rounding::NearestEven, APFloat::rmNearestTiesToEven},
      {Rounding::NearestAway, APFloat::rmNearestTiesToAway},
      {Rounding::Zero, APFloat::rmTowardZero},
      {Rounding::Down, APFloat::rmTowardNegative},
      {Rounding::Up, APFloat::rmTowardPositive}};
  for (auto [type, semantics] : formats) {
    for (uint64_t bits = 0; bits < lowMask(type.bits); ++bits) {
      double exact = decodeFloat(bits, type);
      double tie = (exact + decodeFloat(bits + 1, type)) / 2;
      for (double value : {exact, tie, std::nextafter(tie, 0.0),
                           std::nextafter(tie, 2 * tie), 3 * exact}) {
        for (auto [rounding, mode] : roundings) {
          APFloat expected(value);
          bool losesInfo = false;
          expected.convert(*semantics, mode, &losesInfo);
          uint64_t encoded = encodeFloat(value, type, rounding);
          if (expected.isNaN())
            ASSERT_TRUE(std::isnan(decodeFloat(encoded, type))) << value;
          else
            ASSERT_EQ(encoded, expected.bitcastToAPInt().getZExtValue())
                << value;
        }
      }
    }
  }
}

#include "CuTile/Rounding.h"

#include "Values/Conversions.h"

namespace tilec::frontend {

static FailureOr<tile::Rounding> getRounding(Call &call) {
  llvm::StringRef member = TRY(call.getMember("rounding_mode", "RoundingMode"));
  for (unsigned value = 0; value <= tile::getMaxEnumValForRounding(); ++value)
    if (getMemberName(tile::Rounding(value)) == member)
      return tile::Rounding(value);
  return call.reject("rounding_mode", "a mode that gives a float");
}

FailureOr<FloatMode> getFloatMode(Call &call) {
  FloatMode mode;
  if (call.has("rounding_mode") && !call.isNone("rounding_mode"))
    mode.rounding = TRY(getRounding(call));
  if (call.has("flush_to_zero"))
    mode.flushesToZero = TRY(call.getBool("flush_to_zero"));
  if (call.has("propagate_nan"))
    mode.propagatesNaN = TRY(call.getBool("propagate_nan"));
  return mode;
}

} // namespace tilec::frontend

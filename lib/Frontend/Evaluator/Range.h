#ifndef TILEC_LIB_FRONTEND_EVALUATOR_RANGE_H
#define TILEC_LIB_FRONTEND_EVALUATOR_RANGE_H

#include "Values/Builder.h"

namespace tilec::frontend {

/// The `range` of a `for`, as a counter that rises from `lower` to below
/// `upper`, which is all that `scf.for` can do.
///
/// If the range's step is known to be positive, the counter is the loop's
/// variable. Otherwise it numbers the iterations:
///
///     for i in range(9, -1, s):      scf.for %n = 0 to %count step 1
///                                      %i = 9 + %n * %s
class Range {
public:
  /// A step that is zero at run time fails the launch. With `isStepped`, the
  /// counter plus `step` always fits int64, for a loop that adds them itself.
  static FailureOr<Range> get(Builder &b, const Value &iterable,
                              bool isStepped);

  /// The loop's variable, given the counter in any dtype that holds it.
  FailureOr<Tile> getVariable(Builder &b, const Tile &counter) const;

  Tile lower;
  Tile upper;
  Tile step;

private:
  /// Of the loop's variable.
  DType dtype = DType::Int32;
  /// The range's own start and step, if the counter numbers iterations.
  std::optional<std::pair<Tile, Tile>> progression;
};

} // namespace tilec::frontend

#endif // TILEC_LIB_FRONTEND_EVALUATOR_RANGE_H

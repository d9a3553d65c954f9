// Builds random integer programs, computes every element of every value as it
// goes, and then holds the analysis to those.

#include "tilec/Dialect/Tile/IndexFacts.h"
#include "tilec/Dialect/Tile/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <gtest/gtest.h>

#include <random>

using namespace mlir;
using namespace tilec;
using llvm::APInt;

namespace {

/// A value, and its elements in one run. A scalar has one.
struct Sample {
  Value value;
  std::vector<APInt> elements;

  unsigned getBits() const { return elements.front().getBitWidth(); }
};

class Program {
public:
  Program(MLIRContext &context, unsigned seed)
      : b(UnknownLoc::get(&context), &context), random(seed),
        kernel(tile::KernelOp::create(b, "k", TypeRange())) {
    b.setInsertionPointToEnd(&kernel->getBody().front());
    // A row of 256 goes all the way round an int8.
    shape = seed % 4 == 0 ? Shape{2, 256} : Shape{8, 8};
  }

  Sample makeTile(unsigned bits, unsigned depth) {
    if (depth == 0)
      return pick(2) ? makeIota(bits) : splat(makeScalar(bits));
    switch (pick(10)) {
    case 0:
    case 1:
      return cast(makeTile(pickBits(), depth - 1), bits);
    case 2:
      return select(bits, depth - 1);
    case 3:
      return rearrange(makeTile(bits, depth - 1));
    case 4:
      return repeat(makeTile(bits, depth - 1));
    case 5:
    case 6:
      return add(makeTile(bits, depth - 1), splat(makeScalar(bits)));
    default:
      Sample left = makeTile(bits, depth - 1);
      return combine(left, makeTile(bits, pick(depth)));
    }
  }

  Sample cast(const Sample &x, unsigned bits) {
    if (bits == x.getBits())
      return x;
    Type type = x.value.getType();
    Type element = b.getIntegerType(bits);
    type = isa<ShapedType>(type) ? mlir::cast<ShapedType>(type).clone(element)
                                 : element;
    if (bits < x.getBits())
      return note(arith::TruncIOp::create(b, type, x.value),
                  [&](size_t i) { return x.elements[i].trunc(bits); });
    if (pick(2))
      return note(arith::ExtSIOp::create(b, type, x.value),
                  [&](size_t i) { return x.elements[i].sext(bits); });
    return note(arith::ExtUIOp::create(b, type, x.value),
                [&](size_t i) { return x.elements[i].zext(bits); });
  }

  unsigned pickBits() { return 8U << pick(4); }

  tile::KernelOp getKernel() { return *kernel; }

  std::vector<Sample> samples;

private:
  using Shape = SmallVector<int64_t, 2>;

  unsigned pick(unsigned count) { return random() % count; }

  Sample note(Value value, function_ref<APInt(size_t)> element) {
    auto type = dyn_cast<ShapedType>(value.getType());
    Sample sample{value};
    for (int64_t i = 0; i < (type ? type.getNumElements() : 1); ++i)
      sample.elements.push_back(element(i));
    return samples.emplace_back(std::move(sample));
  }

  RankedTensorType getType(unsigned bits, ArrayRef<int64_t> extents) {
    return RankedTensorType::get(extents, b.getIntegerType(bits));
  }

  /// Near a point at which some width wraps, with or without a sign.
  APInt pickNumber(unsigned bits) {
    uint64_t edge = pick(3) ? uint64_t(1) << (pickBits() - 1) << pick(2) : 0;
    int64_t distance =
        (int64_t(pick(9)) - 4) * (int64_t(1) << pick(2) * pick(9));
    return APInt(64, edge + distance).trunc(bits);
  }

  Sample makeConstant(const APInt &number) {
    auto attribute =
        b.getIntegerAttr(b.getIntegerType(number.getBitWidth()), number);
    return note(arith::ConstantOp::create(b, attribute),
                [&](size_t) { return number; });
  }

  Sample makeScalar(unsigned bits) {
    APInt number = pickNumber(bits);
    if (pick(2))
      return makeConstant(number);
    if (pick(4) == 0)
      return cast(note(tile::BlockIdOp::create(b, 0U),
                       [&](size_t) { return pickNumber(32) & INT32_MAX; }),
                  bits);
    Value argument =
        kernel->getBody().addArgument(b.getIntegerType(bits), b.getLoc());
    kernel->setFunctionType(
        b.getFunctionType(kernel->getBody().getArgumentTypes(), {}));
    Sample unknown = note(argument, [&](size_t) { return number; });
    return pick(2) ? unknown : combine(unknown, makeConstant(pickNumber(bits)));
  }

  Sample splat(const Sample &x) {
    return note(tile::SplatOp::create(b, getType(x.getBits(), shape), x.value),
                [&](size_t) { return x.elements[0]; });
  }

  /// Counts along one axis, or through the whole tile.
  Sample makeIota(unsigned bits) {
    Shape extents = shape;
    if (unsigned axis = pick(3); axis < 2)
      extents[axis] = 1;
    auto count = [](size_t i) { return APInt(32, i); };
    Sample line = note(
        tile::IotaOp::create(b, getType(32, extents[0] * extents[1])), count);
    return cast(broadcast(reshape(line, extents)), bits);
  }

  Sample reshape(const Sample &x, ArrayRef<int64_t> extents) {
    return note(
        tile::ReshapeOp::create(b, getType(x.getBits(), extents), x.value),
        [&](size_t i) { return x.elements[i]; });
  }

  Sample broadcast(const Sample &x) {
    ArrayRef<int64_t> from =
        mlir::cast<ShapedType>(x.value.getType()).getShape();
    return note(
        tile::BroadcastOp::create(b, getType(x.getBits(), shape), x.value),
        [&](int64_t i) {
          return x.elements[i / shape[1] % from[0] * from[1] + i % from[1]];
        });
  }

  Sample rearrange(const Sample &x) {
    if (pick(3) == 0)
      return reshape(reshape(x, {shape[0] * 2, 1, shape[1] / 2}), shape);
    if (pick(2)) {
      Value turned =
          tile::PermuteOp::create(b, getType(x.getBits(), {shape[1], shape[0]}),
                                  x.value, ArrayRef<int64_t>{1, 0});
      return reshape(
          note(turned,
               [&](int64_t i) {
                 return x.elements[i % shape[0] * shape[1] + i / shape[0]];
               }),
          shape);
    }
    Sample index = makeScalar(32);
    uint64_t row = index.elements[0].getZExtValue() % shape[0];
    return broadcast(
        note(tile::ExtractOp::create(b, getType(x.getBits(), {1, shape[1]}),
                                     x.value, index.value, 0),
             [&](size_t i) { return x.elements[row * shape[1] + i]; }));
  }

  template <typename Op>
  Sample apply(const Sample &x, const Sample &y,
               function_ref<APInt(const APInt &, const APInt &)> compute) {
    return note(Op::create(b, x.value, y.value), [&](size_t i) {
      return compute(x.elements[i], y.elements[i]);
    });
  }

  Sample add(const Sample &x, const Sample &y) {
    return apply<arith::AddIOp>(x, y, std::plus<>());
  }

  /// Zero divisors and overlong shifts are as ElementEmitter has them.
  Sample combine(const Sample &x, const Sample &y) {
    using namespace arith;
    using namespace llvm::APIntOps;
    using In = const APInt &;
    auto safe = [](In q) { return q.isZero() ? q + 1 : q; };
    switch (pick(19)) {
    case 0:
      return add(x, y);
    case 1:
      return apply<SubIOp>(x, y, std::minus<>());
    case 2:
      return apply<MulIOp>(x, y, std::multiplies<>());
    case 3:
      return apply<AndIOp>(x, y, std::bit_and<>());
    case 4:
      return apply<OrIOp>(x, y, std::bit_or<>());
    case 5:
      return apply<XOrIOp>(x, y, std::bit_xor<>());
    case 6:
      return apply<ShLIOp>(x, y, [](In p, In q) { return p.shl(q); });
    case 7:
      return apply<ShRSIOp>(x, y, [](In p, In q) { return p.ashr(q); });
    case 8:
      return apply<ShRUIOp>(x, y, [](In p, In q) { return p.lshr(q); });
    case 9:
      return apply<MinSIOp>(x, y, [](In p, In q) { return smin(p, q); });
    case 10:
      return apply<MaxSIOp>(x, y, [](In p, In q) { return smax(p, q); });
    case 11:
      return apply<MinUIOp>(x, y, [](In p, In q) { return umin(p, q); });
    case 12:
      return apply<DivUIOp>(
          x, y, [](In p, In q) { return q.isZero() ? q : p.udiv(q); });
    case 13:
      return apply<RemUIOp>(
          x, y, [](In p, In q) { return q.isZero() ? p : p.urem(q); });
    case 14:
      return apply<DivSIOp>(x, y, [&](In p, In q) { return p.sdiv(safe(q)); });
    case 15:
      return apply<RemSIOp>(x, y, [&](In p, In q) { return p.srem(safe(q)); });
    case 16:
      return apply<FloorDivSIOp>(x, y, [&](In p, In q) {
        return RoundingSDiv(p, safe(q), APInt::Rounding::DOWN);
      });
    case 17:
      return apply<CeilDivSIOp>(x, y, [&](In p, In q) {
        return RoundingSDiv(p, safe(q), APInt::Rounding::UP);
      });
    default:
      return apply<CeilDivUIOp>(x, y, [&](In p, In q) {
        return RoundingUDiv(p, safe(q), APInt::Rounding::UP);
      });
    }
  }

  Sample select(unsigned bits, unsigned depth) {
    Sample x = makeTile(bits, depth), y = makeTile(bits, pick(depth + 1));
    if (pick(2))
      std::swap(x, y);
    auto predicate = arith::CmpIPredicate(pick(10));
    Sample mask = note(
        arith::CmpIOp::create(b, predicate, x.value, y.value), [&](size_t i) {
          return APInt(1, arith::applyCmpPredicate(predicate, x.elements[i],
                                                   y.elements[i]));
        });
    if (pick(3) == 0)
      return cast(mask, bits);
    return note(arith::SelectOp::create(b, mask.value, x.value, y.value),
                [&](size_t i) {
                  return (mask.elements[i].isOne() ? x : y).elements[i];
                });
  }

  /// Adds a step to `x` in a loop, of which every iteration is a sample.
  Sample repeat(Sample x) {
    Sample step =
        pick(2) ? splat(makeScalar(x.getBits())) : makeIota(x.getBits());
    unsigned trips = pick(4);
    Value lower = makeConstant(APInt(32, 0)).value;
    Value upper = makeConstant(APInt(32, trips)).value;
    Value one = makeConstant(APInt(32, 1)).value;
    auto loop = scf::ForOp::create(b, lower, upper, one, x.value);
    b.setInsertionPointToEnd(loop.getBody());
    Value next = arith::AddIOp::create(b, loop.getRegionIterArg(0), step.value);
    scf::YieldOp::create(b, next);
    b.setInsertionPointAfter(loop);
    for (; trips > 0; --trips) {
      note(loop.getRegionIterArg(0), [&](size_t i) { return x.elements[i]; });
      x = note(next,
               [&](size_t i) { return x.elements[i] + step.elements[i]; });
    }
    return note(loop.getResult(0), [&](size_t i) { return x.elements[i]; });
  }

  ImplicitLocOpBuilder b;
  std::mt19937 random;
  OwningOpRef<tile::KernelOp> kernel;
  Shape shape;
};

} // namespace

/// The first fact that an element of `sample` breaks, or null.
static const char *findFalseFact(const Sample &sample,
                                 const tile::Facts &facts) {
  auto divides = [](int64_t divisor, const APInt &x) {
    return x.getSExtValue() % divisor == 0;
  };
  auto type = dyn_cast<ShapedType>(sample.value.getType());
  ArrayRef<int64_t> shape = type ? type.getShape() : ArrayRef<int64_t>();
  SmallVector<int64_t> strides = computeStrides(shape);
  for (auto [index, x] : llvm::enumerate(sample.elements)) {
    if (!divides(facts.divisor, x))
      return "divisor";
    if (facts.isNonNegative && x.isNegative())
      return "isNonNegative";
    for (auto [axis, stride] : llvm::enumerate(strides)) {
      tile::AxisFacts along = facts.along(axis);
      int64_t position = int64_t(index) / stride % shape[axis];
      if (position % along.contiguity == 0 && !divides(along.divisibility, x))
        return "divisibility";
      if (position % along.contiguity != 0 &&
          sample.elements[index - stride] + 1 != x)
        return "contiguity";
      if (position % along.constancy != 0 &&
          sample.elements[index - stride] != x)
        return "constancy";
    }
  }
  return nullptr;
}

TEST(IndexFacts, HoldForEveryWidthSignAndCast) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<tile::TileDialect>();
  size_t widenedRuns = 0;
  for (unsigned seed = 0; seed < 10000; ++seed) {
    Program program(context, seed);
    program.cast(program.makeTile(program.pickBits(), 1 + seed % 3), 64);
    tile::IndexFacts analysis(program.getKernel());
    for (const Sample &sample : program.samples) {
      tile::Facts facts = analysis.get(sample.value);
      if (const char *fact = findFalseFact(sample, facts)) {
        program.getKernel().dump();
        sample.value.dump();
        FAIL() << "the " << fact << " is false, with seed " << seed;
      }
      widenedRuns +=
          isa_and_present<arith::ExtUIOp>(sample.value.getDefiningOp()) &&
          facts.along(1).contiguity > 1;
    }
  }
  // An analysis that knew nothing would pass the rest.
  EXPECT_GT(widenedRuns, 100U);
}

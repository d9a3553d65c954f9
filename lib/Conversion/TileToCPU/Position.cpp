#include "Position.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace tilec::tilecpu {

Position Position::withLanes(BitRange range) const {
  Position result = *this;
  for (unsigned i = 0; i < range.count; ++i)
    result.bits[range.first + i] = {Bit::Lane, uint8_t(i)};
  return result;
}

Position Position::with(BitRange range, Value *counter) const {
  Position result = *this;
  for (unsigned i = 0; i < range.count; ++i)
    result.bits[range.first + i] = {Bit::Counter, uint8_t(i),
                                    i + 1 == range.count, counter};
  return result;
}

Position Position::inserting(BitRange range, Value *counter) const {
  Position result = *this;
  result.bits.insert(result.bits.begin() + range.first, range.count, Bit());
  return result.with(range, counter);
}

Position Position::withoutLanes() const {
  Position result = *this;
  for (Bit &bit : result.bits)
    if (bit.kind == Bit::Lane)
      bit = {};
  return result;
}

Position Position::select(ArrayRef<BitRange> ranges) const {
  Position result;
  for (BitRange range : reverse(ranges))
    append_range(result.bits, ArrayRef(bits).slice(range.first, range.count));
  return result;
}

Position Position::follow(const BitMap &map) const {
  Position result;
  for (int8_t bit : map)
    result.bits.push_back(bit < 0 ? Bit() : bits[bit]);
  return result;
}

SmallVector<int> Position::compactLanes(unsigned oldLanes) {
  SmallVector<int> newLanes(oldLanes);
  uint8_t next = 0;
  for (Bit &bit : bits) {
    if (bit.kind != Bit::Lane)
      continue;
    for (unsigned lane = 0; lane < oldLanes; ++lane)
      newLanes[lane] |= int((lane >> bit.index) & 1) << next;
    bit.index = next++;
  }
  return newLanes;
}

unsigned Position::getLanes() const {
  return 1U << count_if(bits, [](Bit bit) { return bit.kind == Bit::Lane; });
}

bool Position::hasLanesIn(BitRange range) const {
  return select(range).getLanes() > 1;
}

bool Position::isKnownAt(const Position &outer) const {
  return all_of(bits, [&](Bit bit) {
    return !isa_and_present<Instruction>(bit.counter) ||
           any_of(outer.bits,
                  [&](Bit other) { return other.counter == bit.counter; });
  });
}

bool Position::runsAlong(BitRange range) const {
  unsigned laneBits = Log2_32(getLanes());
  return laneBits <= range.count && *this == withLanes(range.low(laneBits));
}

Values Position::getTerms(IRBuilderBase &b, BitRange range) const {
  using namespace PatternMatch;
  ArrayRef<Bit> field = ArrayRef(bits).slice(range.first, range.count);
  Values terms;
  uint64_t constant = 0;
  for (unsigned first = 0, end = 1; first < field.size(); first = end++) {
    Bit lowest = field[first];
    if (lowest.kind != Bit::Counter)
      continue;
    // Bits that stayed together are moved together.
    while (end < field.size() && field[end].counter == lowest.counter &&
           field[end].index == lowest.index + end - first)
      ++end;
    Value *term = lowest.counter, *base = nullptr;
    uint64_t known = 0;
    if (lowest.index != 0)
      term = b.CreateLShr(term, lowest.index);
    if (!field[end - 1].isHighest)
      term = b.CreateAnd(term, maskTrailingOnes<uint64_t>(end - first));
    if (match(term, m_NSWAdd(m_Value(base), m_ConstantInt(known))))
      term = base;
    else if (match(term, m_ConstantInt(known)))
      term = nullptr;
    constant += known << first;
    if (term)
      terms.insert(terms.begin(),
                   first == 0 ? term
                              : b.CreateShl(term, first, "", true, true));
  }
  if (constant != 0 || terms.empty())
    terms.push_back(b.getInt64(constant));
  return terms;
}

Value *Position::getStart(IRBuilderBase &b, BitRange range) const {
  Values terms = getTerms(b, range);
  Value *sum = terms.front();
  for (Value *term : drop_begin(terms))
    sum = b.CreateAdd(sum, term, "", true, true);
  return sum;
}

Constant *Position::getLaneOffsets(Type *type, BitRange range) const {
  SmallVector<Constant *, 16> offsets;
  for (unsigned lane : seq(getLanes())) {
    uint64_t offset = 0;
    for (unsigned i = 0; i < range.count; ++i)
      if (Bit bit = bits[range.first + i]; bit.kind == Bit::Lane)
        offset |= uint64_t((lane >> bit.index) & 1) << i;
    offsets.push_back(ConstantInt::get(type, offset));
  }
  return ConstantVector::get(offsets);
}

} // namespace tilec::tilecpu

#include "tilec/Layout/SharedLayout.h"

#include <algorithm>
#include <limits>

using namespace tilec;

constexpr unsigned bankBytes = 4;
constexpr unsigned lineBytes = 32 * bankBytes;

static unsigned countBits(unsigned bytes, unsigned elementBytes) {
  return std::countr_zero(std::max(bytes / elementBytes, 1U));
}

/// The elements at the offsets 1, 2, 4 and so on, for as long as they follow
/// every element in that order.
static LinearMap getContiguousRun(const LinearMap &offsets,
                                  unsigned elementBytes) {
  LinearMap run;
  while (run.size() < countBits(maxVectorBytes, elementBytes)) {
    uint32_t step = run.getNumInputs();
    Index movers = offsets.invert(step);
    if (!std::has_single_bit(movers) || offsets(movers) != step)
      break;
    run.columns.push_back(movers);
  }
  return run;
}

/// In a matrix move, a thread gets a word of each matrix. The word and four
/// lanes make one side of the matrix, and eight lanes the other.
static std::pair<LinearMap, LinearMap>
getMatrixSides(const RegisterLayout &layout, unsigned elementBytes) {
  const std::vector<Index> &lanes = layout.lanes.columns;
  return {layout.registers.take(countBits(bankBytes, elementBytes)) +
              layout.lanes.take(2),
          {{lanes[2], lanes[3], lanes[4]}}};
}

static bool fitsMatrices(const SharedUser &user, unsigned elementBytes) {
  return user.canMoveMatrices && elementBytes <= bankBytes &&
         user.layout.registers.getNumInputs() * elementBytes >= bankBytes;
}

SharedAccess tilec::planSharedAccess(const SharedUser &user,
                                     const LinearMap &offsets,
                                     unsigned elementBytes) {
  const RegisterLayout &layout = user.layout;
  LinearMap run = getContiguousRun(offsets, elementBytes);
  if (fitsMatrices(user, elementBytes)) {
    auto [across, down] = getMatrixSides(layout, elementBytes);
    // Only halves can be transposed.
    if (run == across || (run == down && elementBytes == 2)) {
      // Up to four matrices, which must all belong to one round.
      LinearMap word = across.take(countBits(bankBytes, elementBytes));
      LinearMap matrices = layout.registers.without(word.getSupport());
      std::erase_if(matrices.columns,
                    [&](Index bit) { return offsets(bit) == 0; });
      matrices = matrices.take(2);
      LinearMap addresses = (run == across ? down : across) + matrices;
      addresses.columns.resize(layout.lanes.size());
      if (!offsets((across + down).without(0)).contains(0))
        return {run == across ? SharedAccess::Kind::Matrices
                              : SharedAccess::Kind::TransposedMatrices,
                word + matrices, run, addresses};
    }
  }
  LinearMap vector = layout.getRunInRegisters(run);
  return {SharedAccess::Kind::Vector, vector, vector, layout.lanes};
}

/// The lanes that are served together: as many as could fill every bank.
static LinearMap getPhase(const SharedAccess &access, unsigned elementBytes) {
  unsigned bytes =
      std::max(access.row.getNumInputs() * elementBytes, bankBytes);
  return access.addresses.take(countBits(lineBytes, bytes));
}

unsigned tilec::getBankConflicts(const SharedAccess &access,
                                 const LinearMap &offsets,
                                 unsigned elementBytes) {
  // The words of a phase form a subspace, and so do their banks. Each bank
  // gets as many words as the map from one to the other has zeros.
  LinearMap words = offsets(access.row + getPhase(access, elementBytes));
  for (uint32_t &word : words.columns)
    word = word * elementBytes / bankBytes;
  if (elementBytes > bankBytes)
    words.columns.push_back(1);
  LinearMap banks = words;
  for (uint32_t &bank : banks.columns)
    bank %= lineBytes / bankBytes;
  return 1U << (words.getRank() - banks.getRank());
}

/// The layout that gives the bits of `order` the offsets 1, 2, 4 and so on.
static LinearMap layOutInOrder(const LinearMap &order, Index all) {
  LinearMap offsets = LinearMap::ofBits(all);
  for (uint32_t &column : offsets.columns)
    column = order.invert(column);
  return offsets;
}

/// Keeps `vector` contiguous, lets the writer's phase fill a line, and makes
/// each bit of the reader's phase that is beyond that line flip a bank that
/// the reader does not reach otherwise.
static LinearMap swizzle(const LinearMap &vector, const SharedUser &writer,
                         const SharedUser &reader, unsigned elementBytes,
                         Index rounds) {
  Index all = writer.layout.getSupport();
  auto extend = [&](const LinearMap &order, const LinearMap &more) {
    return order + more.without(order.getSupport() | rounds);
  };
  LinearMap plain = layOutInOrder(extend(vector, LinearMap::ofBits(all)), all);
  LinearMap written =
      getPhase(planSharedAccess(writer, plain, elementBytes), elementBytes);
  LinearMap read =
      getPhase(planSharedAccess(reader, plain, elementBytes), elementBytes);

  LinearMap order =
      extend(extend(extend(vector, written), read), LinearMap::ofBits(all));
  LinearMap offsets = layOutInOrder(order, all);
  LinearMap line = order.take(countBits(lineBytes, elementBytes));
  Index withinWord =
      order.take(countBits(bankBytes, elementBytes)).getSupport();
  LinearMap idle =
      line.without(vector.getSupport() | withinWord | read.getSupport());
  LinearMap beyond = read.without(line.getSupport() | rounds);
  for (unsigned i = 0; i < std::min(idle.size(), beyond.size()); ++i)
    offsets.columns[std::countr_zero(beyond.columns[i])] ^=
        offsets(idle.columns[i]);
  return offsets;
}

static uint64_t countPasses(const SharedUser &user, const LinearMap &offsets,
                            unsigned elementBytes) {
  SharedAccess access = planSharedAccess(user, offsets, elementBytes);
  Index perThread = user.layout.registers.getSupport() |
                    (offsets.getNumInputs() - 1 - user.layout.getSupport());
  uint64_t instructions =
      1ULL << (std::popcount(perThread) - access.elements.size());
  uint64_t bytes =
      std::max(access.elements.getNumInputs() * elementBytes, bankBytes);
  uint64_t phases = bytes * user.layout.lanes.getNumInputs() / lineBytes;
  // An instruction also costs about as much to issue as a pass takes.
  return instructions *
         (1 + phases * getBankConflicts(access, offsets, elementBytes));
}

LinearMap tilec::chooseSharedLayout(const SharedUser &writer,
                                    const SharedUser &reader,
                                    unsigned elementBytes, Index rounds) {
  const LinearMap &written = writer.layout.registers,
                  &read = reader.layout.registers;
  LinearMap common = written.without(~read.getSupport());
  std::vector<LinearMap> runs = {written, read, common};
  for (const SharedUser *user : {&writer, &reader})
    if (fitsMatrices(*user, elementBytes)) {
      auto [across, down] = getMatrixSides(user->layout, elementBytes);
      runs.insert(runs.end(), {across, down});
    }

  LinearMap best;
  uint64_t fewest = std::numeric_limits<uint64_t>::max();
  for (const LinearMap &run : runs)
    for (int bits = int(countBits(maxVectorBytes, elementBytes)); bits >= 0;
         --bits) {
      LinearMap offsets = swizzle(run.without(rounds).take(bits), writer,
                                  reader, elementBytes, rounds);
      uint64_t passes = countPasses(writer, offsets, elementBytes) +
                        countPasses(reader, offsets, elementBytes);
      if (passes < fewest) {
        fewest = passes;
        best = offsets;
      }
    }
  return best;
}

Index tilec::chooseRounds(const RegisterLayout &from, const RegisterLayout &to,
                          unsigned count) {
  // A bit that is a register on both sides leaves no thread idle, and high
  // bits are the least likely to be part of a vector.
  Index written = from.registers.getSupport(), read = to.registers.getSupport();
  Index rounds = 0;
  for (Index pool : {written & read, read, written, from.getSupport()})
    while (std::popcount(rounds) < int(count) && (pool & ~rounds))
      rounds |= std::bit_floor(pool & ~rounds);
  return rounds;
}

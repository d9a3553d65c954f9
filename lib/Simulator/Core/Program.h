// The form in which a kernel runs. PTX and AMDGPU IR are both decoded to it, so
// memory, scheduling and every check exist once.

#ifndef TILEC_SIMULATOR_CORE_PROGRAM_H
#define TILEC_SIMULATOR_CORE_PROGRAM_H

#include "Core/Numbers.h"

#include "llvm/ADT/SmallVector.h"

#include <any>
#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tilec::sim {

class Warp;
struct Instruction;

using Dim3 = std::array<uint32_t, 3>;

/// A register holds one 64-bit word for each lane. Whoever reads it ignores the
/// bits beyond the type that it reads.
using Reg = uint32_t;
using Regs = llvm::SmallVector<Reg, 4>;

/// The registers that every program starts with.
namespace reg {
inline constexpr Reg zero = 0;
inline constexpr Reg poison = 1; ///< Never written.
inline constexpr Reg lane = 2;
inline constexpr Reg warp = 3;
inline constexpr Reg arguments = 4; ///< The address of the argument buffer.
// Each of these is x, and is followed by y and z.
inline constexpr Reg thread = 5;
inline constexpr Reg block = 8;
inline constexpr Reg blockSize = 11;
inline constexpr Reg gridSize = 14;
inline constexpr Reg cluster = 17;
inline constexpr Reg clusterCount = 20;
inline constexpr Reg blockInCluster = 23;
inline constexpr Reg clusterSize = 26;
/// The block's number in its cluster, and the address of its shared memory.
inline constexpr Reg rank = 29;
inline constexpr Reg sharedBase = 30;
inline constexpr Reg firstFree = 31;
} // namespace reg

enum class Space : uint8_t {
  Global,
  /// Global memory that nothing may store to during the launch.
  NonCoherent,
  Constant, ///< Arguments and tables: addressed as global, but not counted.
  Shared,
  Cluster, ///< The shared memory of any block of the cluster.
  Local,
  Generic,
};

/// An address in shared memory has its block's rank from this bit on.
inline constexpr unsigned rankShift = 24;

/// Where offset 0 of `space` lies among generic addresses. No host address has
/// these high bits.
constexpr uint64_t genericBase(Space space) {
  if (space == Space::Shared)
    return 0xffff'0001'0000'0000;
  return space == Space::Local ? 0xffff'0002'0000'0000 : 0;
}

/// How an instruction reads its inputs and forms its result.
struct Mode {
  Mode(Type type = u64) : result(type), source(type) {}
  Mode(Type result, Type source) : result(result), source(source) {}

  Type result;
  Type source;
  Rounding rounding = Rounding::NearestEven;
  /// Subnormal inputs and results become zeros of the same sign.
  bool flushSubnormals = false;
};

/// Executes an instruction for the active lanes, of which there is at least
/// one.
using Handler = void (*)(Warp &, const Instruction &);

enum class Flow : uint8_t {
  Next,   ///< Runs the handler.
  Branch, ///< Goes to `target`.
  Exit,
  Trap,
};

/// How RegisterLocks treats the registers of an instruction.
enum class RegisterUse : uint8_t {
  Plain,
  Product, ///< The handler locks them itself.
};

struct Instruction {
  Handler handler = nullptr;
  Flow flow = Flow::Next;
  /// Only the lanes in which bit 0 of `guard` equals `guardValue` take part.
  bool guardValue = false;
  Reg guard = reg::zero;
  Regs inputs;
  Regs outputs;
  Mode mode;
  Space space = Space::Global;
  uint16_t alignment = 1;
  /// An address offset, or whatever else the handler documents.
  int64_t immediate = 0;
  /// For a handler that needs more than the above.
  std::any details;
  RegisterUse use = RegisterUse::Plain;
  uint32_t target = 0;
  /// Where the lanes that part at this branch meet again.
  uint32_t join = 0;
  /// The statement that this came from, and whether it is the first from it.
  uint32_t statement = 0;
  bool startsStatement = false;

  bool isGuarded() const { return guard != reg::zero || guardValue; }
};

struct Parameter {
  uint32_t offset;
  uint32_t size;

  bool operator==(const Parameter &) const = default;
};

/// Read-only data of a module. Its host address is its device address.
using Table = std::shared_ptr<const std::vector<uint8_t>>;

/// A file, and a line of it or 0.
using SourceLine = std::pair<std::string, unsigned>;

struct Program {
  std::string name;
  unsigned warpSize = 32;

  /// Ends with an unguarded Exit.
  std::vector<Instruction> code;
  Reg registerCount = reg::firstFree;
  /// Registers that never change, with one word or one for each lane.
  std::vector<std::pair<Reg, llvm::SmallVector<uint64_t, 1>>> constants;
  std::vector<Table> tables;

  std::vector<Parameter> parameters;
  std::optional<Dim3> requiredBlock;
  uint64_t maxThreads = 1024;
  /// The blocks of a cluster, which lie along x.
  unsigned clusterSize = 1;
  /// What a thread starts with, if the code says so.
  std::optional<unsigned> maxRegisters;
  /// Whether any instruction is a tcgen05.fence.
  bool fencesTensorMemory = false;
  /// Dynamic shared memory starts here.
  uint64_t staticSharedBytes = 0;
  uint64_t localBytes = 0;

  /// A statement's place and text, for messages.
  std::function<std::string(uint32_t statement)> describe;

  /// The lines that the code says it was compiled from, after one for "none".
  std::vector<SourceLine> lines = {{}};
  /// A place in `lines` for each statement.
  std::vector<uint32_t> lineOfStatement;

  void addStatement(const SourceLine &line) {
    auto found = line.second ? std::ranges::find(lines, line) : lines.begin();
    lineOfStatement.push_back(found - lines.begin());
    if (found == lines.end())
      lines.push_back(line);
  }
  uint32_t getLine(uint32_t statement) const {
    return statement < lineOfStatement.size() ? lineOfStatement[statement] : 0;
  }

  /// Where the last parameter ends in the argument buffer.
  uint32_t parameterBytes() const {
    return parameters.empty()
               ? 0
               : parameters.back().offset + parameters.back().size;
  }
};

/// Sets each branch's `join` to its immediate post-dominator, or to the end of
/// the code if it has none. Paths that never exit are ignored.
void findJoins(std::vector<Instruction> &code);

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_PROGRAM_H

#ifndef TILEC_SIMULATOR_CORE_BUILDER_H
#define TILEC_SIMULATOR_CORE_BUILDER_H

#include "Core/Operations.h"
#include "tilec/Support/Error.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

#include <unordered_map>

namespace tilec::sim {

/// A load or a store of consecutive elements.
struct Access {
  Space space;
  Type element;
  Reg address;
  int64_t offset = 0;
  /// What the address, with the offset, must be a multiple of.
  uint64_t alignment = 1;
  /// How many bytes from the start are in range; by default all.
  std::optional<Reg> bytesInRange;
};

/// Assembles a Program, one statement of the source at a time.
///
/// A decoder reports an error with `fail` and carries on, using reg::poison for
/// what it could not decode; `finish` returns the first such error.
class Builder {
public:
  using Label = uint32_t;

  explicit Builder(Program &program) : program(program) {}

  /// Attributes the instructions that follow to `statement`, and guards them.
  void beginStatement(uint32_t statement, Reg guard = reg::zero,
                      bool guardValue = false);

  Reg variable() { return program.registerCount++; }
  Reg constant(uint64_t word);
  Reg laneConstant(llvm::function_ref<uint64_t(unsigned lane)> wordOf);

  /// A register that keeps its value until `recycleTemporaries`.
  Reg temporary();
  void recycleTemporaries() { temporariesInUse = 0; }

  /// The reference is valid until the next instruction is appended.
  Instruction &append(Handler handler, llvm::ArrayRef<Reg> inputs = {},
                      llvm::ArrayRef<Reg> outputs = {});
  Instruction &append(Flow flow);

  /// Appends a lanewise instruction, and returns the temporary it writes.
  Reg emit(Handler handler, Mode mode, llvm::ArrayRef<Reg> inputs);
  Reg emit(IntOp op, Mode mode, llvm::ArrayRef<Reg> inputs) {
    return emit(handlerFor(op), mode, inputs);
  }
  Reg emit(FloatOp op, Mode mode, llvm::ArrayRef<Reg> inputs) {
    return emit(handlerFor(op), mode, inputs);
  }
  void move(Reg to, Reg from);
  /// Like `move`, for a `from` that nothing reads afterwards.
  void assign(Reg to, Reg from);

  Reg compare(Type type, unsigned relations, Reg a, Reg b);
  Reg select(Reg condition, Reg a, Reg b);
  Reg shuffle(Reg value, Reg sourceLane);
  Reg ballot(Reg condition);

  /// These split an access into requests of at most 16 bytes.
  void load(const Access &access, llvm::ArrayRef<Reg> results);
  void store(const Access &access, llvm::ArrayRef<Reg> values);

  /// Regroups a string of bits, lowest first, from registers that hold
  /// `fromBits` each to ones that hold `toBits`.
  Regs repack(llvm::ArrayRef<Reg> from, unsigned fromBits, unsigned toBits);

  Label label();
  void bind(Label label) { labels[label] = program.code.size(); }
  Instruction &branch(Label label);

  /// Each returns the address of what it adds, in its own space.
  uint64_t allocateShared(uint64_t size, uint64_t alignment);
  uint64_t allocateLocal(uint64_t size, uint64_t alignment);
  uint64_t addTable(std::vector<uint8_t> bytes);
  void addParameter(uint32_t size, uint32_t alignment);

  Reg fail(const llvm::Twine &message);
  bool hasFailed() const { return error.has_value(); }
  Result<> finish();

private:
  void appendAccess(const Access &access, llvm::ArrayRef<Reg> elements,
                    bool isStore);

  Program &program;
  Instruction prototype;
  std::unordered_map<uint64_t, Reg> constants;
  std::vector<Reg> temporaries;
  size_t temporariesInUse = 0;
  std::vector<uint32_t> labels;
  std::optional<Error> error;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_BUILDER_H

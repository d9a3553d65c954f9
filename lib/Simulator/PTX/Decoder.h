#ifndef TILEC_SIMULATOR_PTX_DECODER_H
#define TILEC_SIMULATOR_PTX_DECODER_H

#include "Core/Builder.h"
#include "PTX/Syntax.h"

namespace tilec::sim::ptx {

/// Decodes one entry. For each statement it calls the function of its opcode,
/// which takes the modifiers and operands that it knows; one that is left over
/// is an error, so nothing is ever ignored by accident.
class Decoder : public Builder {
public:
  Decoder(const Module &module, const Entry &entry, Program &program)
      : Builder(program), module(module), entry(entry), program(program) {}

  /// Gives a variable of the module memory that all its kernels share.
  void place(llvm::StringRef name, Table memory);
  Result<> decode();

  llvm::StringRef target() const { return module.target; }

  /// Fails unless the target is one of these, with the suffix "a" or "f".
  void requireTarget(llvm::ArrayRef<llvm::StringRef> chips);

  /// The blocks that a tcgen05 instruction is for: 1 or 2, as in all others.
  unsigned takeBlockGroup();

  bool take(llvm::StringRef modifier);
  /// Takes the first of `choices` that is present, and returns its position.
  std::optional<unsigned> takeOneOf(llvm::ArrayRef<llvm::StringRef> choices);
  /// Like `takeOneOf`, but fails if there is none.
  unsigned require(llvm::ArrayRef<llvm::StringRef> choices);
  /// Takes the first modifier that starts with `prefix`, and returns its rest.
  std::optional<llvm::StringRef> takePrefixed(llvm::StringRef prefix);
  /// Drops the modifiers that start with `prefix`.
  void ignoreAll(llvm::StringRef prefix);
  std::optional<PackedType> takeOptionalType();
  PackedType takePackedType();
  Type takeType();
  Rounding takeRounding();

  size_t operandCount() const { return statement->operands.size(); }
  const Operand &operand(unsigned index);

  /// The register with an operand's value. `type` is that of a literal.
  Reg read(const Operand &operand, Type type = u64);
  Reg read(unsigned index, Type type = u64) {
    return read(operand(index), type);
  }
  /// The register that an operand names, for writing.
  Reg destination(const Operand &operand);
  void write(unsigned index, Reg value) {
    assign(destination(operand(index)), value);
  }
  /// For an operand of `count` parts, which needs no braces if there is one.
  Regs readVector(unsigned index, unsigned count, Type type = u64);
  Regs destinationVector(unsigned index, unsigned count);

  uint64_t literal(unsigned index);
  bool isPredicate(unsigned index);
  /// Fills in the address and the offset.
  void readAddress(unsigned index, Access &access);
  /// The address with its offset added.
  Reg readAddress(unsigned index);
  /// For `[address, {coordinates}]`: the address, and then the `rank` others.
  Regs readTensorAddress(unsigned index, unsigned rank);
  Label labelOf(const Operand &operand);
  /// The statement that a label stands before, if any.
  const Statement *statementAt(const Operand &label);

private:
  struct Symbol {
    Reg base;
    uint64_t offset;
  };
  struct Register {
    Reg reg;
    bool isPredicate;
  };

  void declare(const Variable &variable);
  void decodeStatement(unsigned index);
  std::optional<Register> findRegister(llvm::StringRef name);
  std::optional<unsigned> findLabel(llvm::StringRef name) const;
  Symbol resolve(llvm::StringRef name);
  Symbol resolveAddress(unsigned index, unsigned coordinates);
  Reg addressOf(Symbol symbol);
  llvm::ArrayRef<Operand> parts(unsigned index, unsigned count);

  const Module &module;
  const Entry &entry;
  Program &program;
  llvm::StringMap<Symbol> symbols;
  /// For each scope, the registers that have been used.
  std::vector<llvm::StringMap<Reg>> registers;

  const Statement *statement = nullptr;
  llvm::SmallVector<llvm::StringRef, 12> modifiers;
  size_t operandsTaken = 0;
  unsigned blockGroup = 0;
};

/// What .sat and .relu do to a floating-point result.
enum class Clamp : uint8_t { None, ToUnitInterval, ToNonNegative };
Clamp takeClamp(Decoder &d);
Reg applyClamp(Decoder &d, Clamp clamp, Type type, Reg value);

// In Atomics.cpp. The last two follow the order of an ld or st.
void decodeAtomic(Decoder &d);
void decodeReduction(Decoder &d);
void decodeAtomicLoad(Decoder &d);
void decodeAtomicStore(Decoder &d);

// In Cluster.cpp. It follows barrier.cluster.
void decodeClusterBarrier(Decoder &d);

// In Calls.cpp. The first follows st.param.
void decodeArgumentStore(Decoder &d);
void decodeCall(Decoder &d);

struct Opcode {
  llvm::StringRef name;
  void (*decode)(Decoder &);
};

// One table for each family, in the file of that name.
llvm::ArrayRef<Opcode> arithmeticOpcodes();
llvm::ArrayRef<Opcode> bitOpcodes();
llvm::ArrayRef<Opcode> clusterOpcodes();
llvm::ArrayRef<Opcode> conversionOpcodes();
llvm::ArrayRef<Opcode> controlOpcodes();
llvm::ArrayRef<Opcode> memoryOpcodes();
llvm::ArrayRef<Opcode> matrixOpcodes();
llvm::ArrayRef<Opcode> mbarrierOpcodes();
llvm::ArrayRef<Opcode> tensorCopyOpcodes();
llvm::ArrayRef<Opcode> tensorMemoryOpcodes();
llvm::ArrayRef<Opcode> warpgroupOpcodes();

} // namespace tilec::sim::ptx

#endif // TILEC_SIMULATOR_PTX_DECODER_H

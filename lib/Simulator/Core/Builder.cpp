#include "Core/Builder.h"

#include "Core/Handlers.h"
#include "Core/Memory.h"

#include "llvm/Support/MathExtras.h"

namespace tilec::sim {

/// What NVIDIA's devices give a thread; AMD's give less.
constexpr uint64_t maxLocalBytes = uint64_t{512} * 1024;

void Builder::beginStatement(uint32_t statement, Reg guard, bool guardValue) {
  prototype.statement = statement;
  prototype.startsStatement = true;
  prototype.guard = guard;
  prototype.guardValue = guardValue;
}

Reg Builder::constant(uint64_t word) {
  auto [entry, isNew] = constants.try_emplace(word);
  if (isNew) {
    entry->second = variable();
    program.constants.push_back({entry->second, {word}});
  }
  return entry->second;
}

Reg Builder::laneConstant(llvm::function_ref<uint64_t(unsigned)> wordOf) {
  auto &[reg, words] = program.constants.emplace_back();
  reg = variable();
  for (unsigned lane = 0; lane < program.warpSize; ++lane)
    words.push_back(wordOf(lane));
  return reg;
}

Reg Builder::temporary() {
  if (temporariesInUse == temporaries.size())
    temporaries.push_back(variable());
  return temporaries[temporariesInUse++];
}

Instruction &Builder::append(Handler handler, llvm::ArrayRef<Reg> inputs,
                             llvm::ArrayRef<Reg> outputs) {
  Instruction &inst = program.code.emplace_back(prototype);
  prototype.startsStatement = false;
  inst.handler = handler;
  inst.inputs.assign(inputs);
  inst.outputs.assign(outputs);
  return inst;
}

Instruction &Builder::append(Flow flow) {
  Instruction &inst = append(nullptr);
  inst.flow = flow;
  return inst;
}

Reg Builder::emit(Handler handler, Mode mode, llvm::ArrayRef<Reg> inputs) {
  Instruction &inst = append(handler, inputs, temporary());
  inst.inputs.resize(4, reg::zero);
  inst.mode = mode;
  return inst.outputs.front();
}

void Builder::move(Reg to, Reg from) {
  append(handlerFor(IntOp::Convert), {from, reg::zero, reg::zero, reg::zero},
         to);
}

void Builder::assign(Reg to, Reg from) {
  bool isFreshTemporary = !prototype.startsStatement && temporariesInUse > 0 &&
                          temporaries[temporariesInUse - 1] == from &&
                          program.code.back().outputs == Regs{from};
  if (isFreshTemporary)
    program.code.back().outputs.front() = to;
  else
    move(to, from);
}

Reg Builder::compare(Type type, unsigned relations, Reg a, Reg b) {
  return emit(type.isFloat() ? handlerFor(FloatOp::Compare)
                             : handlerFor(IntOp::Compare),
              {u1, type}, {a, b, constant(relations)});
}

Reg Builder::select(Reg condition, Reg a, Reg b) {
  return emit(IntOp::Select, u64, {condition, a, b});
}

Reg Builder::shuffle(Reg value, Reg sourceLane) {
  return emit(executeShuffle, u64, {value, sourceLane});
}

Reg Builder::ballot(Reg condition) {
  return emit(executeBallot, u64, condition);
}

void Builder::appendAccess(const Access &access, llvm::ArrayRef<Reg> elements,
                           bool isStore) {
  size_t perRequest = maxAccessBytes / access.element.bytes();
  Reg address = access.address;
  if (!isStore && elements.size() > perRequest)
    address = emit(IntOp::Convert, u64, address); // A result may replace it.

  for (size_t first = 0; first < elements.size(); first += perRequest) {
    uint64_t skipped = first * access.element.bytes();
    Reg inRange = access.bytesInRange.value_or(constant(maxAccessBytes));
    if (access.bytesInRange && skipped)
      inRange =
          emit(IntOp::SaturatingSubtract, u64, {inRange, constant(skipped)});
    Instruction &inst =
        append(isStore ? executeStore : executeLoad, {address, inRange});
    llvm::append_range(isStore ? inst.inputs : inst.outputs,
                       elements.drop_front(first).take_front(perRequest));
    inst.mode = access.element;
    inst.space = access.space;
    inst.immediate = access.offset + static_cast<int64_t>(skipped);
    inst.alignment =
        llvm::MinAlign(std::min<uint64_t>(access.alignment, 256), skipped);
  }
}

void Builder::load(const Access &access, llvm::ArrayRef<Reg> results) {
  appendAccess(access, results, false);
}

void Builder::store(const Access &access, llvm::ArrayRef<Reg> values) {
  appendAccess(access, values, true);
}

Regs Builder::repack(llvm::ArrayRef<Reg> from, unsigned fromBits,
                     unsigned toBits) {
  if (fromBits == toBits)
    return Regs(from);
  Regs result;
  for (unsigned bit = 0; bit < from.size() * fromBits;) {
    unsigned skipped = bit % fromBits;
    unsigned filled = bit % toBits;
    unsigned count = std::min(fromBits - skipped, toBits - filled);
    Reg piece = from[bit / fromBits];
    if (skipped || count < fromBits)
      piece = emit(IntOp::ShiftRight, {Type::integer(count), u64},
                   {piece, constant(skipped)});
    if (filled == 0)
      result.push_back(piece);
    else
      result.back() =
          emit(IntOp::Insert, Type::integer(filled + count),
               {piece, result.back(), constant(filled), constant(count)});
    bit += count;
  }
  return result;
}

Builder::Label Builder::label() {
  labels.push_back(0);
  return labels.size() - 1;
}

Instruction &Builder::branch(Label label) {
  Instruction &inst = append(Flow::Branch);
  inst.target = label;
  return inst;
}

static uint64_t allocate(uint64_t &used, uint64_t size, uint64_t alignment) {
  uint64_t offset = llvm::alignTo(used, alignment);
  used = offset + size;
  return offset;
}

uint64_t Builder::allocateShared(uint64_t size, uint64_t alignment) {
  return allocate(program.staticSharedBytes, size, alignment);
}

uint64_t Builder::allocateLocal(uint64_t size, uint64_t alignment) {
  if (size > maxLocalBytes || program.localBytes + size > maxLocalBytes)
    fail("more than 512 KiB of local memory");
  return allocate(program.localBytes, size, alignment);
}

uint64_t Builder::addTable(std::vector<uint8_t> bytes) {
  program.tables.push_back(
      std::make_shared<const std::vector<uint8_t>>(std::move(bytes)));
  return reinterpret_cast<uintptr_t>(program.tables.back()->data());
}

void Builder::addParameter(uint32_t size, uint32_t alignment) {
  program.parameters.push_back({static_cast<uint32_t>(llvm::alignTo(
                                    program.parameterBytes(), alignment)),
                                size});
}

Reg Builder::fail(const llvm::Twine &message) {
  if (!error)
    error = Error{ErrorKind::Simulation,
                  (message + "\n  at " + program.describe(prototype.statement) +
                   "\n  in " + program.name)
                      .str()};
  return reg::poison;
}

Result<> Builder::finish() {
  if (error)
    return *error;
  beginStatement(prototype.statement);
  append(Flow::Exit);
  for (Instruction &inst : program.code)
    if (inst.flow == Flow::Branch)
      inst.target = labels[inst.target];
  findJoins(program.code);
  return {};
}

} // namespace tilec::sim

#include "PTX/Decoder.h"

#include "Core/Launch.h"
#include "Core/Module.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using llvm::ArrayRef;
using llvm::StringRef;

namespace tilec::sim::ptx {

void Decoder::requireTarget(ArrayRef<StringRef> chips) {
  StringRef chip = target();
  if (!(chip.consume_back("a") || chip.consume_back("f")) ||
      !llvm::is_contained(chips, chip))
    fail("unknown instruction: it needs the target " +
         llvm::join(chips, "a or ") + "a, not " + target());
}

unsigned Decoder::takeBlockGroup() {
  unsigned count = 1 + require({"cta_group::1", "cta_group::2"});
  if (program.clusterSize % count || (blockGroup && blockGroup != count))
    fail("a kernel has one .cta_group, which must divide its cluster");
  return blockGroup = count;
}

bool Decoder::take(StringRef modifier) {
  auto *found = llvm::find(modifiers, modifier);
  if (found == modifiers.end())
    return false;
  modifiers.erase(found);
  return true;
}

std::optional<unsigned> Decoder::takeOneOf(ArrayRef<StringRef> choices) {
  for (auto [position, choice] : llvm::enumerate(choices))
    if (take(choice))
      return position;
  return std::nullopt;
}

unsigned Decoder::require(ArrayRef<StringRef> choices) {
  std::optional<unsigned> position = takeOneOf(choices);
  if (!position)
    fail("unknown instruction: expected ." + llvm::join(choices, " or ."));
  return position.value_or(0);
}

std::optional<StringRef> Decoder::takePrefixed(StringRef prefix) {
  for (StringRef modifier : modifiers) {
    if (modifier.starts_with(prefix)) {
      take(modifier);
      return modifier.drop_front(prefix.size());
    }
  }
  return std::nullopt;
}

void Decoder::ignoreAll(StringRef prefix) {
  llvm::erase_if(modifiers, [&](StringRef m) { return m.starts_with(prefix); });
}

std::optional<PackedType> Decoder::takeOptionalType() {
  for (StringRef modifier : modifiers) {
    if (std::optional<PackedType> type = parseType(modifier)) {
      take(modifier);
      return type;
    }
  }
  return std::nullopt;
}

PackedType Decoder::takePackedType() {
  std::optional<PackedType> type = takeOptionalType();
  if (!type)
    fail("unknown instruction: expected a type");
  return type.value_or(PackedType{u32});
}

Type Decoder::takeType() {
  PackedType type = takePackedType();
  return type.count == 1 ? type.element : type.whole();
}

Rounding Decoder::takeRounding() {
  return static_cast<Rounding>(
      takeOneOf({"rn", "rna", "rz", "rm", "rp"}).value_or(0));
}

const Operand &Decoder::operand(unsigned index) {
  operandsTaken = std::max<size_t>(operandsTaken, index + 1);
  if (index < operandCount())
    return statement->operands[index];
  fail("too few operands");
  static const Operand missing;
  return missing;
}

std::optional<Decoder::Register> Decoder::findRegister(StringRef name) {
  StringRef stem = name.rtrim("0123456789");
  unsigned number = 0;
  bool isNumbered = !name.drop_front(stem.size()).getAsInteger(10, number);

  for (unsigned scope = statement->scope;; scope = entry.scopes[scope].parent) {
    const auto &declared = entry.scopes[scope].registers;
    auto found = declared.find(stem);
    if (!isNumbered || found == declared.end() || number >= found->second.count)
      found = declared.find(name);
    if (found != declared.end()) {
      auto [used, isNew] = registers[scope].try_emplace(name);
      if (isNew)
        used->second = variable();
      return Register{used->second, found->second.arePredicates};
    }
    if (scope == 0)
      return std::nullopt;
  }
}

static std::optional<Reg> findSpecialRegister(StringRef name) {
  auto [stem, axis] = name.split('.');
  size_t offset = axis.size() == 1 ? StringRef("xyz").find(axis) : 3;
  if (offset >= 3)
    return llvm::StringSwitch<std::optional<Reg>>(name)
        .Case("%laneid", reg::lane)
        .Case("%warpid", reg::warp)
        .Case("%smid", reg::zero)
        .Case("%cluster_ctarank", reg::rank)
        .Case("%cluster_nctarank", reg::clusterSize)
        .Default(std::nullopt);
  return llvm::StringSwitch<std::optional<Reg>>(stem)
      .Case("%tid", reg::thread + offset)
      .Case("%ntid", reg::blockSize + offset)
      .Case("%ctaid", reg::block + offset)
      .Case("%nctaid", reg::gridSize + offset)
      .Case("%clusterid", reg::cluster + offset)
      .Case("%nclusterid", reg::clusterCount + offset)
      .Case("%cluster_ctaid", reg::blockInCluster + offset)
      .Case("%cluster_nctaid", reg::clusterSize + offset)
      .Default(std::nullopt);
}

Decoder::Symbol Decoder::resolve(StringRef name) {
  if (std::optional<Register> found = findRegister(name))
    return {found->reg, 0};
  if (auto found = symbols.find(name); found != symbols.end())
    return found->second;
  if (std::optional<Reg> special = findSpecialRegister(name))
    return {*special, 0};
  return {fail("unknown name '" + name + "'"), 0};
}

Reg Decoder::addressOf(Symbol symbol) {
  if (symbol.offset == 0)
    return symbol.base;
  return emit(IntOp::Add, u64, {symbol.base, constant(symbol.offset)});
}

Reg Decoder::read(const Operand &operand, Type type) {
  if (operand.kind == Operand::Literal)
    return constant(operand.literalAs(type));
  if (operand.kind != Operand::Name)
    return fail("expected a register or a number");
  auto [base, offset] = resolve(operand.name);
  if (operand.isNegated)
    return emit(IntOp::Xor, u1, {base, constant(1)});
  return addressOf({base, offset + operand.bits});
}

Reg Decoder::destination(const Operand &operand) {
  if (operand.name == "_")
    return temporary();
  std::optional<Register> found = findRegister(operand.name);
  if (operand.kind != Operand::Name || !found)
    return fail("expected a declared register as the destination");
  return found->reg;
}

ArrayRef<Operand> Decoder::parts(unsigned index, unsigned count) {
  const Operand &whole = operand(index);
  ArrayRef<Operand> result = whole;
  if (whole.kind == Operand::Vector)
    result = whole.parts;
  if (result.size() != count)
    fail("operand " + llvm::Twine(index + 1) + " must have " +
         llvm::Twine(count) + " parts");
  return result;
}

Regs Decoder::readVector(unsigned index, unsigned count, Type type) {
  Regs result;
  for (const Operand &part : parts(index, count))
    result.push_back(read(part, type));
  return result;
}

Regs Decoder::destinationVector(unsigned index, unsigned count) {
  Regs result;
  for (const Operand &part : parts(index, count))
    result.push_back(destination(part));
  return result;
}

uint64_t Decoder::literal(unsigned index) {
  if (operand(index).kind != Operand::Literal)
    fail("operand " + llvm::Twine(index + 1) + " must be a number");
  return operand(index).bits;
}

bool Decoder::isPredicate(unsigned index) {
  std::optional<Register> found = findRegister(operand(index).name);
  return found && found->isPredicate;
}

Decoder::Symbol Decoder::resolveAddress(unsigned index, unsigned coordinates) {
  const Operand &address = operand(index);
  if (address.kind != Operand::Address)
    fail("expected an address in brackets");
  else if (address.parts.size() != coordinates)
    fail("expected an address with " + llvm::Twine(coordinates) +
         " coordinates");
  Symbol symbol =
      address.name.empty() ? Symbol{reg::zero, 0} : resolve(address.name);
  return {symbol.base, symbol.offset + address.bits};
}

void Decoder::readAddress(unsigned index, Access &access) {
  Symbol symbol = resolveAddress(index, 0);
  access.address = symbol.base;
  access.offset = static_cast<int64_t>(symbol.offset);
}

Reg Decoder::readAddress(unsigned index) {
  return addressOf(resolveAddress(index, 0));
}

Regs Decoder::readTensorAddress(unsigned index, unsigned rank) {
  Regs result{addressOf(resolveAddress(index, rank))};
  for (const Operand &coordinate : operand(index).parts)
    result.push_back(read(coordinate));
  return result;
}

std::optional<unsigned> Decoder::findLabel(StringRef name) const {
  for (unsigned scope = statement->scope;; scope = entry.scopes[scope].parent) {
    const auto &labels = entry.scopes[scope].labels;
    if (auto found = labels.find(name); found != labels.end())
      return found->second;
    if (scope == 0)
      return std::nullopt;
  }
}

// Label i stands before statement i.
Builder::Label Decoder::labelOf(const Operand &operand) {
  std::optional<unsigned> index = findLabel(operand.name);
  if (!index)
    fail("unknown label '" + operand.name + "'");
  return index.value_or(0);
}

const Statement *Decoder::statementAt(const Operand &label) {
  Label index = labelOf(label);
  return index < entry.statements.size() ? &entry.statements[index] : nullptr;
}

static std::vector<uint8_t> getInitialBytes(const Variable &variable) {
  std::vector<uint8_t> bytes = variable.initializer;
  bytes.resize(variable.size);
  return bytes;
}

void Decoder::place(StringRef name, Table memory) {
  symbols[name] = {reg::zero, reinterpret_cast<uintptr_t>(memory->data())};
  program.tables.push_back(std::move(memory));
}

void Decoder::declare(const Variable &variable) {
  Symbol symbol{reg::zero, 0};
  if (variable.space == "param") {
    addParameter(variable.size, variable.alignment);
    symbol = {reg::arguments, program.parameters.back().offset};
  } else if (variable.space == "shared") {
    symbol = {reg::sharedBase,
              allocateShared(variable.size, variable.alignment)};
  } else if (variable.space == "local") {
    symbol.offset = allocateLocal(variable.size, variable.alignment);
  } else {
    symbol.offset = addTable(getInitialBytes(variable));
  }
  symbols[variable.name] = symbol;
}

static const Opcode *findOpcode(StringRef name) {
  static const auto table = [] {
    llvm::StringMap<const Opcode *> all;
    for (auto family :
         {arithmeticOpcodes, bitOpcodes, clusterOpcodes, conversionOpcodes,
          controlOpcodes, memoryOpcodes, matrixOpcodes, mbarrierOpcodes,
          tensorCopyOpcodes, tensorMemoryOpcodes, warpgroupOpcodes})
      for (const Opcode &opcode : family())
        all[opcode.name] = &opcode;
    return all;
  }();
  return table.lookup(name);
}

void Decoder::decodeStatement(unsigned index) {
  statement = &entry.statements[index];
  // A list of targets is read by the brx that names it.
  if (statement->opcode == ".branchtargets")
    return;
  recycleTemporaries();
  beginStatement(index);
  if (const std::optional<Operand> &guard = statement->guard)
    beginStatement(index, resolve(guard->name).base, !guard->isNegated);

  auto [name, rest] = statement->opcode.split('.');
  modifiers.clear();
  rest.split(modifiers, '.', -1, /*KeepEmpty=*/false);
  operandsTaken = 0;
  const Opcode *opcode = findOpcode(name);
  if (!opcode) {
    fail("unknown instruction '" + name + "'");
    return;
  }
  opcode->decode(*this);
  if (!modifiers.empty())
    fail("unknown instruction: '" + name + "' with ." + modifiers.front());
  if (operandsTaken < operandCount())
    fail("too many operands");
}

static std::string collapseSpace(StringRef text) {
  llvm::SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  return llvm::join(words, " ");
}

/// `text` is what `entry` refers to.
static auto makeDescriber(const Entry &entry,
                          std::shared_ptr<const std::string> text) {
  std::vector<std::pair<unsigned, StringRef>> places;
  places.reserve(entry.statements.size());
  for (const Statement &statement : entry.statements)
    places.emplace_back(statement.line, statement.text);
  return [places = std::move(places),
          text = std::move(text)](uint32_t index) -> std::string {
    if (index >= places.size())
      return "the declarations";
    return "line " + std::to_string(places[index].first) + ": " +
           collapseSpace(places[index].second);
  };
}

Result<> Decoder::decode() {
  program.name = entry.name;
  program.requiredBlock = entry.requiredBlock;
  if (entry.maxBlock)
    program.maxThreads = std::min(program.maxThreads, volume(*entry.maxBlock));
  program.clusterSize = entry.cluster[0];
  program.maxRegisters = entry.maxRegisters;
  program.fencesTensorMemory =
      llvm::any_of(entry.statements, [](const Statement &each) {
        return each.opcode.starts_with("tcgen05.fence");
      });
  registers.resize(entry.scopes.size());

  // Dynamic shared memory, which is external, follows all that is static.
  unsigned count = entry.statements.size();
  beginStatement(count);
  if (entry.cluster[0] == 0 || volume(entry.cluster) != entry.cluster[0])
    fail("unsupported: a cluster that does not lie along x");
  for (bool external : {false, true}) {
    for (const Variable &variable : module.variables)
      if (variable.isExternal == external && !symbols.contains(variable.name))
        declare(variable);
    for (const Variable &variable : entry.variables)
      if (variable.isExternal == external)
        declare(variable);
  }

  for (unsigned index = 0; index <= count; ++index)
    label();
  for (unsigned index = 0; index < count && !hasFailed(); ++index) {
    bind(index);
    decodeStatement(index);
  }
  bind(count);
  return finish();
}

} // namespace tilec::sim::ptx

tilec::Result<tilec::sim::Module> tilec::sim::decodePTX(StringRef text) {
  auto copy = std::make_shared<const std::string>(text);
  ptx::Module syntax = TRY(ptx::parse(*copy));
  Module module{syntax.target.str()};
  for (const ptx::Variable &variable : syntax.variables)
    if (variable.space == "global" || variable.space == "const")
      module.variables[variable.name.str()] =
          std::make_shared<std::vector<uint8_t>>(
              ptx::getInitialBytes(variable));
  for (const ptx::Entry &entry : syntax.entries) {
    Program &program = module.kernels.emplace_back();
    program.describe = makeDescriber(entry, copy);
    for (const ptx::Statement &statement : entry.statements)
      program.addStatement(
          {syntax.sourceFiles[statement.sourceFile], statement.sourceLine});
    ptx::Decoder decoder(syntax, entry, program);
    for (const auto &[name, memory] : module.variables)
      decoder.place(name, memory);
    TRY(decoder.decode());
  }
  return module;
}

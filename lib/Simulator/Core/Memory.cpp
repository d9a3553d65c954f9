#include "Core/Memory.h"

#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>

namespace tilec::sim {

static_assert(std::endian::native == std::endian::little,
              "words are copied to and from memory as they are");

/// Bounds the histories of global memory to 128 MiB.
constexpr unsigned maxTrackedLines = 1U << 16;

Location Location::resolve(Space space, uint64_t address, unsigned size,
                           unsigned alignment) {
  if (space == Space::Generic) {
    space = Space::Global;
    for (Space window : {Space::Shared, Space::Local})
      if (address >> 32 == genericBase(window) >> 32)
        space = window;
  }
  if (space == Space::Shared || space == Space::Local)
    address = static_cast<uint32_t>(address);
  return {space, address, size, alignment};
}

/// A memcpy of at most `maxAccessBytes`, inlined for the usual sizes.
static void copyBytes(void *to, const void *from, unsigned size) {
  switch (size) {
  case 2:
    std::memcpy(to, from, 2);
    break;
  case 4:
    std::memcpy(to, from, 4);
    break;
  case 16:
    std::memcpy(to, from, 16);
    break;
  default:
    std::memcpy(to, from, size);
  }
}

Word Packet::get(unsigned offset, unsigned size) const {
  Word word;
  copyBytes(&word.bits, &data[offset], size);
  copyBytes(&word.poison, &poison[offset], size);
  return word;
}

void Packet::set(unsigned offset, unsigned size, Word word) {
  copyBytes(&data[offset], &word.bits, size);
  copyBytes(&poison[offset], &word.poison, size);
}

/// Copies `packet` over `bytes`, and returns a bit for each byte that changes.
static uint32_t overwrite(uint8_t *bytes, unsigned size, const Packet &packet) {
  uint32_t changed = 0;
  for (unsigned i = 0; i < size; ++i)
    changed |= static_cast<uint32_t>(bytes[i] != packet.data[i]) << i;
  copyBytes(bytes, packet.data.data(), size);
  return changed;
}

void Memory::Scratch::restart() {
  llvm::fill(data, 0xff);
  llvm::fill(poison, 0xff);
}

void Memory::Scratch::read(uint64_t offset, unsigned size,
                           Packet &packet) const {
  copyBytes(packet.data.data(), &data[offset], size);
  copyBytes(packet.poison.data(), &poison[offset], size);
}

uint32_t Memory::Scratch::write(uint64_t offset, unsigned size,
                                const Packet &packet) {
  copyBytes(&poison[offset], packet.poison.data(), size);
  return overwrite(&data[offset], size, packet);
}

Memory::Memory(const Program &program, const Launch &launch,
               const GlobalMemory &global)
    : program(program), launch(launch), global(global),
      shared(program.staticSharedBytes + launch.dynamicSharedBytes),
      local(program.localBytes * volume(launch.block)),
      sharedRaces(program.warpSize), sharedHistory(shared.data.size()),
      copiesInFlight(shared.data.size()), globalRaces(program.warpSize) {}

void Memory::restart() {
  shared.restart();
  local.restart();
  llvm::fill(copiesInFlight, 0);
  sharedRaces.orderEverything();
  barrier();
}

void Memory::synchronizeWarp(const Warp &warp) {
  sharedRaces.synchronizeWarp(warp.index);
  globalRaces.synchronizeWarp(warp.index);
}

void Memory::barrier() {
  sharedRaces.barrier();
  globalRaces.orderEverything();
  globalLines.clear();
}

static bool fits(uint64_t offset, unsigned size, uint64_t capacity) {
  return offset <= capacity && size <= capacity - offset;
}

bool Memory::isConstant(const Location &at) const {
  auto holds = [&](const std::vector<uint8_t> &bytes) {
    return fits(at.address - reinterpret_cast<uintptr_t>(bytes.data()), at.size,
                bytes.size());
  };
  return holds(launch.arguments) ||
         llvm::any_of(program.tables,
                      [&](const Table &table) { return holds(*table); });
}

bool Memory::isInBounds(const Location &at, bool writes) const {
  if (at.space == Space::Shared)
    return fits(at.address, at.size, shared.data.size());
  if (at.space == Space::Local)
    return fits(at.address, at.size, program.localBytes);
  if (writes)
    return global.isWritable(at.address, at.size);
  return isConstant(at) || global.isReadable(at.address, at.size);
}

std::string Memory::describe(const Location &at, bool writes) const {
  const char *verb = writes ? "store" : "load";
  if (at.space != Space::Shared && at.space != Space::Local)
    return llvm::formatv("global {0} of {1} bytes at {2}", verb, at.size,
                         global.describe(at.address));
  bool isShared = at.space == Space::Shared;
  return llvm::formatv("{0} {1} of {2} bytes at byte {3} of {4}",
                       isShared ? "shared" : "local", verb, at.size, at.address,
                       isShared ? shared.data.size() : program.localBytes);
}

bool Memory::checkPlace(Warp &warp, unsigned lane, const Location &at,
                        bool writes) {
  if (!isInBounds(at, writes))
    return warp.fault(lane, (isInBounds(at, false) ? "read-only memory: "
                                                   : "out-of-bounds access: ") +
                                describe(at, writes));
  if (at.address & (at.alignment - 1))
    return warp.fault(lane, llvm::formatv("misaligned access: {0}; the address "
                                          "must be a multiple of {1}",
                                          describe(at, writes), at.alignment));
  return true;
}

bool Memory::checkNoCopy(Warp &warp, unsigned lane, const Location &at,
                         bool writes, uint32_t bytes) {
  for (unsigned i = 0; i < at.size; ++i)
    if (copiesInFlight[at.address + i] && (bytes >> i & 1))
      return warp.fault(lane, "missing wait: " + describe(at, writes) +
                                  ", where an asynchronous copy is in flight");
  return true;
}

RaceDetector::Bytes Memory::globalHistory(uint64_t address, unsigned size) {
  auto found = globalLines.find(address / lineBytes);
  if (found == globalLines.end()) {
    size_t used = globalLines.size();
    if (used == maxTrackedLines)
      return {};
    if (used == linePool.size())
      linePool.emplace_back();
    found = globalLines.try_emplace(address / lineBytes, &linePool[used]).first;
  }
  return {&(*found->second)[address % lineBytes], size};
}

bool Memory::checkRace(Warp &warp, unsigned lane, const Location &at,
                       bool writes, uint32_t changed) {
  unsigned thread = warp.thread(lane);
  auto record = [&](RaceDetector &races, RaceDetector::Bytes bytes,
                    unsigned skipped) {
    return writes ? races.write(bytes, thread, warp.pc, changed >> skipped)
                  : races.read(bytes, thread, warp.pc);
  };

  std::optional<RaceDetector::Race> race;
  if (at.space == Space::Shared) {
    race = record(sharedRaces, {&sharedHistory[at.address], at.size}, 0);
  } else {
    unsigned head =
        std::min<unsigned>(at.size, lineBytes - (at.address % lineBytes));
    race = record(globalRaces, globalHistory(at.address, head), 0);
    if (!race && head < at.size)
      race = record(globalRaces,
                    globalHistory(at.address + head, at.size - head), head);
  }
  if (!race)
    return true;
  warp.block.fault(llvm::formatv(
      "race: {0}; no barrier orders it after another thread's {1}\n  {2}\n  "
      "after {3}",
      describe(at, writes), race->earlierWrites ? "store" : "load",
      warp.block.describe(thread, warp.pc),
      warp.block.describe(race->earlier.thread, race->earlier.pc)));
  return false;
}

bool Memory::checkCoherence(Warp &warp, unsigned lane, const Location &at,
                            bool writes) {
  // Only PTX has such loads, and its accesses are aligned and so lie in one
  // line.
  LineUses &uses = lineUses[at.address / lineBytes];
  (writes ? uses.stored : uses.loadedNonCoherently) |=
      lowMask(at.size) << at.address % lineBytes;
  return !(uses.stored & uses.loadedNonCoherently) ||
         warp.fault(lane,
                    "stale data: " + describe(at, writes) +
                        "; the launch both stores there and loads with .nc");
}

static uint8_t *hostPointer(uint64_t address) {
  return std::bit_cast<uint8_t *>(address);
}

bool Memory::load(Warp &warp, unsigned lane, const Location &at,
                  Packet &packet) {
  if (!checkPlace(warp, lane, at, false))
    return false;
  if (at.space == Space::Local) {
    local.read((warp.thread(lane) * program.localBytes) + at.address, at.size,
               packet);
    return true;
  }
  if (at.space == Space::Shared) {
    shared.read(at.address, at.size, packet);
    return checkNoCopy(warp, lane, at, false) &&
           checkRace(warp, lane, at, false);
  }
  copyBytes(packet.data.data(), hostPointer(at.address), at.size);
  if (at.space == Space::NonCoherent)
    return checkCoherence(warp, lane, at, false);
  return at.space == Space::Constant || checkRace(warp, lane, at, false);
}

bool Memory::store(Warp &warp, unsigned lane, const Location &at,
                   const Packet &packet) {
  if (!checkPlace(warp, lane, at, true))
    return false;
  if (at.space == Space::Local) {
    local.write((warp.thread(lane) * program.localBytes) + at.address, at.size,
                packet);
    return true;
  }
  if (at.space == Space::Shared)
    return checkNoCopy(warp, lane, at, true) &&
           checkRace(warp, lane, at, true,
                     shared.write(at.address, at.size, packet));
  if (llvm::any_of(llvm::ArrayRef(packet.poison).take_front(at.size),
                   std::identity()))
    return warp.fault(lane, "uninitialized value: " + describe(at, true) +
                                "; it stems from memory or a register that "
                                "nothing wrote");
  return checkCoherence(warp, lane, at, true) &&
         checkRace(warp, lane, at, true,
                   overwrite(hostPointer(at.address), at.size, packet));
}

// The bytes are written at once, which no one can observe without a fault. That
// lets two copies of the same data to one place pass.
bool Memory::startCopy(Warp &warp, unsigned lane, const Location &at,
                       const Packet &packet) {
  if (!checkPlace(warp, lane, at, true))
    return false;
  uint32_t changed = shared.write(at.address, at.size, packet);
  if (!checkNoCopy(warp, lane, at, true, changed) ||
      !checkRace(warp, lane, at, true, changed))
    return false;
  for (unsigned i = 0; i < at.size; ++i)
    ++copiesInFlight[at.address + i];
  return true;
}

void Memory::finishCopy(unsigned thread, const CopyQueue::Copy &copy) {
  for (unsigned i = 0; i < copy.size; ++i)
    --copiesInFlight[copy.address + i];
  // Others see the copy as a store made now. It cannot race: any read since the
  // start was a fault.
  sharedRaces.write({&sharedHistory[copy.address], copy.size}, thread, copy.pc,
                    0);
}

} // namespace tilec::sim

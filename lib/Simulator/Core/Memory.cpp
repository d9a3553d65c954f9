#include "Core/Memory.h"

#include "Core/Block.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>

namespace tilec::sim {

static_assert(std::endian::native == std::endian::little,
              "words are copied to and from memory as they are");

/// Histories are kept for 4 MiB of global memory.
constexpr unsigned maxTrackedLines = 1U << 16;

Location Location::resolve(Space space, uint64_t address, unsigned size,
                           unsigned alignment) {
  bool isInCluster = space == Space::Generic || space == Space::Cluster;
  if (space == Space::Cluster)
    space = Space::Shared;
  if (space == Space::Generic) {
    space = Space::Global;
    for (Space window : {Space::Shared, Space::Local})
      if (address >> 32 == genericBase(window) >> 32)
        space = window;
  }
  if (space == Space::Shared || space == Space::Local)
    address = static_cast<uint32_t>(address);
  return {space, address, size, alignment, isInCluster};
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
               const GlobalMemory &global, const Ordering &ordering,
               UsesByLine &lineUses)
    : program(program), launch(launch), global(global), ordering(ordering),
      sharedBytes(program.staticSharedBytes + launch.dynamicSharedBytes),
      sharedStride(llvm::alignTo(sharedBytes, mbarrierBytes)),
      shared(sharedStride * program.clusterSize),
      local(program.localBytes *
            llvm::alignTo(volume(launch.block), program.warpSize) *
            program.clusterSize),
      sharedRaces(ordering), sharedHistory(shared.data.size()),
      globalRaces(ordering), lineUses(lineUses) {}

void Memory::restart() {
  shared.restart();
  local.restart();
  reserved.clear();
  latestStores.clear();
  sharedRaces.forget();
  llvm::fill(sharedHistory, RaceDetector::History{});
  forgetGlobalAccesses();
}

void Memory::forgetGlobalAccesses() {
  for (Event store : llvm::make_second_range(latestStores)) {
    store.agent = Agent::StoreWrite;
    if (!ordering.isAwaited(store))
      return;
  }
  globalRaces.forget();
  globalLines.clear();
}

std::optional<Event> Memory::findUnreadStore() const {
  for (const Event &store : llvm::make_second_range(latestStores))
    if (!ordering.isAwaited(store))
      return store;
  return std::nullopt;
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
    return at.getRank() < program.clusterSize &&
           fits(at.getOffset(), at.size, sharedBytes);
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
                       isShared ? "shared" : "local", verb, at.size,
                       isShared && at.getRank() < program.clusterSize
                           ? at.getOffset()
                           : at.address,
                       isShared ? sharedBytes : program.localBytes);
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
  if (at.space != Space::Shared || at.getRank() == warp.rank)
    return true;
  return at.isInCluster
             ? warp.block.requireRunning(warp, lane, at.getRank())
             : warp.fault(
                   lane, "out-of-bounds access: " + describe(at, writes) +
                             ", in another block and without .shared::cluster");
}

bool Memory::checkUnreserved(Warp &warp, unsigned lane, const Location &at,
                             bool writes) {
  size_t end = llvm::divideCeil(getIndex(at) + at.size, mbarrierBytes);
  for (size_t i = getIndex(at) / mbarrierBytes;
       i < std::min(end, reserved.size()); ++i)
    if (reserved[i])
      return warp.fault(lane, "wrong barrier: " + describe(at, writes) +
                                  ", where an mbarrier is still valid");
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
    linePool[used].fill({});
    found = globalLines.try_emplace(address / lineBytes, &linePool[used]).first;
  }
  return {&(*found->second)[address % lineBytes], size};
}

bool Memory::reportPair(Warp &warp, const llvm::Twine &message,
                        const Event &event, const Event &earlier) {
  warp.block.faultAfter(message, ordering.firstThread(event), event.pc,
                        ordering.firstThread(earlier), earlier.pc);
  return false;
}

/// The message for a conflict, with "{0}" for the later access.
static const char *explain(const RaceDetector::Conflict &earlier,
                           const Ordering &ordering) {
  switch (earlier.event.agent) {
  case Agent::Copy:
    if (!ordering.isAwaited(earlier.event))
      return "missing wait: {0}, where an asynchronous copy is in flight";
    [[fallthrough]];
  case Agent::Thread:
    return earlier.writes
               ? "race: {0}; no barrier orders it after another thread's store"
               : "race: {0}; no barrier orders it after another thread's load";
  case Agent::Product:
    return "early refill: {0}, which a wgmma may still be reading";
  case Agent::TensorCore:
    return "early refill: {0}, which a tcgen05.mma may still be reading";
  case Agent::StoreRead:
    return "early refill: {0}, which a TMA store may still be reading";
  case Agent::StoreWrite:
    return "missing wait: {0}, where a TMA store may be in flight";
  default:
    return "missing wait: {0}; no wait for the right phase of an mbarrier "
           "orders it after a TMA load";
  }
}

bool Memory::checkRace(Warp &warp, const Event &event, const Location &at,
                       bool writes, uint32_t changed) {
  auto record = [&](RaceDetector &races, RaceDetector::Bytes bytes,
                    unsigned skipped) {
    return writes ? races.write(bytes, event, changed >> skipped)
                  : races.read(bytes, event);
  };

  std::optional<RaceDetector::Conflict> race;
  if (at.space == Space::Shared) {
    race = record(sharedRaces, {&sharedHistory[getIndex(at)], at.size}, 0);
  } else {
    unsigned head =
        std::min<unsigned>(at.size, lineBytes - (at.address % lineBytes));
    race = record(globalRaces, globalHistory(at.address, head), 0);
    if (!race && head < at.size)
      race = record(globalRaces,
                    globalHistory(at.address + head, at.size - head), head);
  }
  return !race || reportPair(warp,
                             llvm::formatv(explain(*race, ordering),
                                           describe(at, writes)),
                             event, race->event);
}

bool Memory::checkProxy(Warp &warp, const Event &event, const Location &at) {
  std::optional<Event> write = sharedRaces.findUnproxied(
      {&sharedHistory[getIndex(at)], at.size}, ordering.firstThread(event));
  return !write || reportPair(warp,
                              "missing proxy fence: " + describe(at, false) +
                                  "; no fence.proxy.async lies between it and "
                                  "the store",
                              event, *write);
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

bool Memory::load(Warp &warp, unsigned lane, const Location &at, Packet &packet,
                  Agent agent) {
  if (!checkPlace(warp, lane, at, false))
    return false;
  if (at.space == Space::Local) {
    local.read((warp.thread(lane) * program.localBytes) + at.address, at.size,
               packet);
    return true;
  }
  Event event = ordering.event(agent, warp.thread(lane), warp.pc);
  if (at.space == Space::Shared) {
    shared.read(getIndex(at), at.size, packet);
    if (agent == Agent::StoreRead)
      latestStores[warp.thread(lane)] = event;
    return checkUnreserved(warp, lane, at, false) &&
           checkRace(warp, event, at, false) &&
           (agent == Agent::Thread || checkProxy(warp, event, at));
  }
  copyBytes(packet.data.data(), hostPointer(at.address), at.size);
  if (at.space == Space::NonCoherent)
    return checkCoherence(warp, lane, at, false);
  return at.space == Space::Constant || checkRace(warp, event, at, false);
}

bool Memory::store(Warp &warp, unsigned lane, const Location &at,
                   const Packet &packet, Agent agent) {
  if (!checkPlace(warp, lane, at, true))
    return false;
  if (at.space == Space::Local) {
    local.write((warp.thread(lane) * program.localBytes) + at.address, at.size,
                packet);
    return true;
  }
  Event event = ordering.event(agent, warp.thread(lane), warp.pc);
  if (at.space == Space::Shared)
    return checkUnreserved(warp, lane, at, true) &&
           checkRace(warp, event, at, true,
                     shared.write(getIndex(at), at.size, packet));
  if (llvm::any_of(llvm::ArrayRef(packet.poison).take_front(at.size),
                   std::identity()))
    return warp.fault(lane, "uninitialized value: " + describe(at, true) +
                                "; it stems from memory or a register that "
                                "nothing wrote");
  return checkCoherence(warp, lane, at, true) &&
         checkRace(warp, event, at, true,
                   overwrite(hostPointer(at.address), at.size, packet));
}

bool Memory::reserve(Warp &warp, unsigned lane, const Location &at) {
  Packet opaque;
  opaque.poison.fill(0xff);
  if (!store(warp, lane, at, opaque))
    return false;
  reserved.resize(shared.data.size() / mbarrierBytes);
  reserved[getIndex(at) / mbarrierBytes] = true;
  return true;
}

bool Memory::unreserve(Warp &warp, unsigned lane, const Location &at) {
  reserved[getIndex(at) / mbarrierBytes] = false;
  return checkRace(warp,
                   ordering.event(Agent::Thread, warp.thread(lane), warp.pc),
                   at, true, ~0U);
}

bool Memory::useReserved(Warp &warp, unsigned lane, const Location &at) {
  if (!checkPlace(warp, lane, at, false))
    return false;
  if (reserved.empty() || !reserved[getIndex(at) / mbarrierBytes])
    return warp.fault(lane, "wrong barrier: no mbarrier is initialized at "
                            "byte " +
                                llvm::Twine(at.getOffset()));
  return checkRace(warp,
                   ordering.event(Agent::Thread, warp.thread(lane), warp.pc),
                   at, false);
}

} // namespace tilec::sim

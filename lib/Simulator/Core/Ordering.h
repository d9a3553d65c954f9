#ifndef TILEC_SIMULATOR_CORE_ORDERING_H
#define TILEC_SIMULATOR_CORE_ORDERING_H

#include "Core/RegisterFile.h"

#include "llvm/ADT/DenseMap.h"

namespace tilec::sim {

/// What makes an access: a thread itself, or work that it started and that goes
/// on beside it. The accesses of one agent finish in order.
enum class Agent : uint16_t {
  Thread,
  Copy, ///< cp.async.

  StoreRead,  ///< A TMA store, as it reads shared memory,
  StoreWrite, ///< and as it writes global memory.
  // The lanes of a warp share each of the next four.
  Product,     ///< wgmma.
  TensorLoad,  ///< tcgen05.ld.
  TensorStore, ///< tcgen05.st.
  TensorCore,  ///< tcgen05.mma and tcgen05.cp.
               /// TMA loads. Each mbarrier has an agent, from this one on.
  FirstLoad,
};

/// One access by some lanes of a warp. Asynchronous work accesses memory when
/// it is issued; what comes late is only the knowledge that it is over.
struct Event {
  LaneMask lanes;
  uint32_t time;
  uint32_t pc;
  uint16_t warp;
  Agent agent;

  bool operator==(const Event &) const = default;
};

/// A vector clock: what is known of the accesses of each agent.
class Clock {
public:
  struct Times {
    /// The accesses before this time are over.
    uint32_t done = 0;
    /// Those before this one have also been through a proxy fence.
    uint32_t proxied = 0;

    void raise(Times other) {
      done = std::max(done, other.done);
      proxied = std::max(proxied, other.proxied);
    }
  };

  Times at(size_t slot) const {
    return slot < slots.size() ? slots[slot] : Times{};
  }
  void raise(size_t slot, Times times);
  void join(const Clock &other);
  void proxyEverything();

private:
  std::vector<Times> slots;
};

/// Which accesses of a block happen before what a thread does next. Time ticks
/// at each synchronization. An object that threads synchronize through holds a
/// Clock, which some `release` into and others then `acquire`.
class Ordering {
public:
  Ordering(unsigned warpCount, unsigned warpSize);
  void restart();

  Event event(Agent agent, unsigned thread, uint32_t pc) const {
    return {laneBit(thread & (warpSize - 1)), now, pc,
            static_cast<uint16_t>(thread >> warpShift), agent};
  }
  unsigned firstThread(const Event &event) const {
    return (event.warp << warpShift) + *Lanes{event.lanes};
  }

  /// The lowest lane of `event` whose access is not known to `observer` to be
  /// over, as a mask; or 0.
  LaneMask findUnordered(const Event &event, unsigned observer) const;
  /// Likewise, for an access with no proxy fence between it and `observer`.
  LaneMask findUnproxied(const Event &event, unsigned observer) const;
  /// Likewise, as far as `observer` knew at its last `fenceAfterSync`.
  LaneMask findUnfenced(const Event &event, unsigned observer) const;

  /// Whether the thread that started `event` has waited for it.
  bool isAwaited(const Event &event) const {
    return !findUnordered(event, firstThread(event));
  }

  /// A release covers a warp's own accesses only up to its last fence.
  void fence(unsigned warp) { warps[warp].fenced = ++now; }
  void fenceProxy(unsigned warp, LaneMask lanes);
  void synchronizeWarp(unsigned warp);
  /// A release covers a warp's waits for tensor memory only up to the first.
  void fenceBeforeSync(unsigned warp);
  void fenceAfterSync(unsigned warp, LaneMask lanes);

  void release(unsigned warp, LaneMask lanes, Clock &into) const;
  /// Adds all that `agent` has started for `thread` so far.
  void releaseStarted(Agent agent, unsigned thread, Clock &into);
  void acquire(unsigned warp, LaneMask lanes, const Clock &from);
  /// Releases into, and acquires from, the word at `address` of shared memory.
  void passThrough(unsigned warp, LaneMask lanes, uint32_t address);
  /// A quick `acquire` for a whole warp that has just released into `clock`.
  void adopt(unsigned warp, std::shared_ptr<const Clock> clock);
  /// To be called once all warps have adopted one clock.
  void advanceHorizon();

  /// Closes a group of the agent's work.
  void commit(Agent agent, unsigned thread);
  /// Finishes all closed groups but the newest `pending`, and no others.
  void wait(Agent agent, unsigned thread, size_t pending);

private:
  struct WarpState {
    uint32_t fenced = 0;
    uint32_t synchronized = 0;
    /// Whether no lane knows more than the others, its own accesses aside.
    bool isUniform = true;
  };
  /// One agent, as its own thread sees it.
  struct OwnAgent {
    Clock::Times times;
    /// As much of them as a release passes on.
    Clock::Times shared;
    llvm::SmallVector<uint32_t, 4> groups;
  };

  size_t slotOf(Agent agent, unsigned thread) const;
  Clock::Times timesOf(Agent agent, unsigned thread, unsigned observer) const;
  LaneMask findLater(const Event &event, unsigned observer,
                     uint32_t Clock::Times::*limit) const;
  void share(unsigned warp, LaneMask lanes, Clock &into) const;
  template <typename Change>
  void changeKnown(unsigned warp, LaneMask lanes, Change change);

  unsigned warpSize;
  unsigned warpShift;
  uint32_t now = 0;
  /// What threads did themselves before this time is known to all.
  uint32_t horizon = 0;
  std::vector<WarpState> warps;
  /// By thread. Threads that know the same share one clock.
  std::vector<std::shared_ptr<const Clock>> known;
  std::vector<std::shared_ptr<const Clock>> knownAtFence;
  /// By slot, up to those of TMA loads.
  std::vector<OwnAgent> own;
  llvm::DenseMap<uint32_t, Clock> words;
};

} // namespace tilec::sim

#endif // TILEC_SIMULATOR_CORE_ORDERING_H

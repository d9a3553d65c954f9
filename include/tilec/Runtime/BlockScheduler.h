#ifndef TILEC_RUNTIME_BLOCKSCHEDULER_H
#define TILEC_RUNTIME_BLOCKSCHEDULER_H

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace tilec::runtime {

/// One thread's share of a launch whose blocks may wait for each other.
///
/// Blocks start in order, as on a GPU. One runs on the thread's own stack. When
/// that waits, later ones start on fibers, with stacks and arenas of their own,
/// and all take turns. Their number doubles whenever none of them gets on.
class BlockScheduler {
public:
  /// More than any GPU holds at once: an MI300X has room for 9,728 waves.
  static constexpr size_t maxResidentBlocks = 16384;

  /// The threads of a launch share `next`, the first block not yet started.
  BlockScheduler(std::atomic<int64_t> &next, int64_t count, size_t arenaBytes);
  BlockScheduler(const BlockScheduler &) = delete;
  BlockScheduler &operator=(const BlockScheduler &) = delete;

  /// Runs blocks until none is left, or until it should stop. False if there
  /// was no memory for a fiber.
  [[nodiscard]] bool runAll(void *arena);

  /// For a block's pauses, whose `site` is one of KernelHost's. Other blocks
  /// may run meanwhile. Returns whether the block should stop.
  bool pause(int32_t site);

protected:
  ~BlockScheduler();

  /// When the launch stops, a call on a fiber is dropped without unwinding.
  virtual void runBlock(int64_t block, void *arena) = 0;
  /// Called on the thread's own stack.
  virtual bool shouldStop() = 0;

private:
  struct Fiber;
  struct Fibers;

  bool isStopping() { return isOutOfMemory || shouldStop(); }
  bool claim(int64_t &block);
  void runRound();
  void resume(Fiber &fiber);
  void startMore();

  std::atomic<int64_t> &next;
  int64_t count;
  size_t arenaBytes;
  /// Null until a block waits.
  std::unique_ptr<Fibers> fibers;
  /// Turns of waiting loops since the running block last gave way.
  unsigned polls = 0;
  /// A block has paused in a loop that does not wait.
  bool hasWorked = false;
  bool isOutOfMemory = false;
};

} // namespace tilec::runtime

#endif // TILEC_RUNTIME_BLOCKSCHEDULER_H

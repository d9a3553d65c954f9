#ifndef TILEC_SUPPORT_INTERRUPT_H
#define TILEC_SUPPORT_INTERRUPT_H

#include "tilec/Support/Error.h"

#include <chrono>
#include <functional>
#include <memory>

/// Ending long work early, as for Ctrl-C. tilec handles no signal: whoever
/// starts the work says how to learn that it should end, and the work asks.
namespace tilec {

/// While it lives, it answers `isInterrupted` for its thread.
class InterruptScope {
public:
  InterruptScope();
  InterruptScope(const InterruptScope &) = delete;
  InterruptScope &operator=(const InterruptScope &) = delete;

protected:
  ~InterruptScope() { *innermost = outer; }

  /// Called at most 20 times a second, and not again once it has said yes. It
  /// may call back into tilec.
  virtual bool shouldEnd() = 0;

private:
  friend bool isInterrupted();

  InterruptScope **innermost;
  InterruptScope *outer;
  std::chrono::steady_clock::time_point nextQuestion;
  bool hasEnded = false;
};

/// Costs a reading of the clock. Inside a ForkGuard, call it only in work that
/// was given to `runAbandonably`, since other scopes take Python's lock.
bool isInterrupted();

/// What interrupted work fails with.
Error makeInterruptedError();

/// Runs `work` on another thread, and waits for it. If this thread is
/// interrupted, so is that one, and this returns false at once; so `work` must
/// own all that it uses. It is for code that cannot ask often, such as LLVM.
[[nodiscard]] bool runAbandonably(std::function<void()> work);

/// The same, for work that has a result.
template <typename T>
Result<T> obtainAbandonably(std::function<Result<T>()> work) {
  auto result = std::make_shared<std::optional<Result<T>>>();
  if (!runAbandonably(
          [result, work = std::move(work)] { result->emplace(work()); }))
    return makeInterruptedError();
  return std::move(**result);
}

/// Whether any such work has yet to end.
bool isAbandonableWorkRunning();

} // namespace tilec

#endif // TILEC_SUPPORT_INTERRUPT_H

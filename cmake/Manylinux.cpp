// The linker sends here the calls of functions that the build's system has, and
// manylinux_2_34 lacks. Most come from LLVM's archives, so no compiler option
// could avoid them.

#include <condition_variable>
#include <cstdint>
#include <random>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
#pragma GCC visibility push(hidden)

/// New in glibc 2.36.
extern "C" uint32_t __wrap_arc4random() { return std::random_device()(); }

/// `std::condition_variable::wait`, which GCC 12 gave a new symbol version.
extern "C" void
__wrap__ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE(
    std::condition_variable &self, std::unique_lock<std::mutex> &lock) {
  pthread_cond_wait(self.native_handle(), lock.mutex()->native_handle());
}

#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

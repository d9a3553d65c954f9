#include "tilec/Support/ForkGuard.h"

#include <pthread.h>

using namespace tilec;

// Writers go first, or overlapping guards could hold a fork off for ever.
static pthread_rwlock_t gate =
    PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static thread_local unsigned depth = 0;

[[maybe_unused]] static const int registered = pthread_atfork(
    [] { pthread_rwlock_wrlock(&gate); }, [] { pthread_rwlock_unlock(&gate); },
    // The lock names its owner by a thread id that the child does not have.
    [] { gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; });

ForkGuard::ForkGuard() {
  if (depth++ == 0)
    pthread_rwlock_rdlock(&gate);
}

ForkGuard::~ForkGuard() {
  if (--depth == 0)
    pthread_rwlock_unlock(&gate);
}

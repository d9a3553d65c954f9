// A compile that was interrupted, or that a daemon thread began, may still be
// in LLVM when the process exits. To wait for it could take minutes, and to
// destroy LLVM's globals under it would crash. So the linker sends libtilec's
// registrations of destructors here, and they are skipped in that case.

#include "tilec/Support/Interrupt.h"

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)
extern "C" int __real___cxa_atexit(void (*)(void *), void *, void *);

extern "C" int __wrap___cxa_atexit(void (*destroy)(void *), void *object,
                                   void *library) {
  struct Global {
    void (*destroy)(void *);
    void *object;
  };
  auto destroyIfIdle = [](void *given) {
    auto *global = static_cast<Global *>(given);
    if (!tilec::isAbandonableWorkRunning())
      global->destroy(global->object);
    delete global;
  };
  return __real___cxa_atexit(destroyIfIdle, new Global{destroy, object},
                             library);
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)

#include "FileFaults.h"

#include <cerrno>
#include <cstdint>

using namespace tilec;

std::function<int(std::string_view)> test::chooseFault;

static bool fails(std::string_view call) {
  int fault = test::chooseFault ? test::chooseFault(call) : 0;
  if (fault != 0)
    errno = fault;
  return fault != 0;
}

// Each of these calls takes at most four integers or pointers, in registers.
using Word = intptr_t;

// NOLINTBEGIN(readability-identifier-naming)
#define WRAP(call, failure)                                                    \
  extern "C" Word __real_##call(Word, Word, Word, Word);                       \
  extern "C" Word __wrap_##call(Word a, Word b, Word c, Word d) {              \
    return fails(#call) ? (failure) : __real_##call(a, b, c, d);               \
  }

// clang-format off
WRAP(faccessat, -1) WRAP(fcntl, -1)  WRAP(fstat, -1)  WRAP(link, -1)
WRAP(lstat, -1)     WRAP(mkdir, -1)  WRAP(open, -1)   WRAP(opendir, 0)
WRAP(pread, -1)     WRAP(pwrite, -1) WRAP(read, -1)   WRAP(readdir, 0)
WRAP(remove, -1)    WRAP(rename, -1) WRAP(rmdir, -1)  WRAP(stat, -1)
WRAP(unlink, -1)    WRAP(write, -1)  WRAP(utimensat, -1)

extern "C" int __real_close(int);
// clang-format on

/// Linux closes the descriptor even when it reports a failure.
extern "C" int __wrap_close(int fd) {
  int result = __real_close(fd);
  return fails("close") ? -1 : result;
}
// NOLINTEND(readability-identifier-naming)

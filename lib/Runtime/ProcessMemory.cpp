#include "tilec/Runtime/ProcessMemory.h"

#include "tilec/Support/File.h"

#include <charconv>

using namespace tilec;
using namespace tilec::runtime;

std::vector<ArrayArgument> runtime::listProcessMemory() {
  std::vector<ArrayArgument> mappings;
  Result<std::string> table = readFile("/proc/self/maps");
  // Each line starts as in "7f10a000-7f10c000 rw-p".
  for (std::string_view rest = table ? *table : std::string_view();
       rest.find('\n') != rest.npos; rest.remove_prefix(rest.find('\n') + 1)) {
    uintptr_t begin = 0, end = 0;
    const char *dash = std::from_chars(rest.begin(), rest.end(), begin, 16).ptr;
    const char *space = std::from_chars(dash + 1, rest.end(), end, 16).ptr;
    if (space[1] == 'r')
      mappings.push_back({.data = reinterpret_cast<void *>(begin),
                          .dtype = DType::UInt8,
                          .readOnly = space[2] != 'w',
                          .rank = 1,
                          .shape = {int64_t(end - begin)},
                          .strides = {1}});
  }
  return mappings;
}

#include <stdint.h>

/// Takes a contiguous int32 vector, and adds VALUE times the grid's height to
/// each block's element.
void entry(const uint64_t *arguments, void *arena, const int32_t *grid,
           int64_t first, int64_t last) {
  int32_t *out = (int32_t *)arguments[0];
  for (int64_t block = first; block < last; ++block)
    out[block] += VALUE * grid[1];
}

// The two ways to make a tensor map: the vendor's, and that of SimulatorABI.h.

#include "Core/TensorMap.h"
#include "Driver/Device.h"
#include "Driver/ThreadState.h"

#include <cstring>

using namespace tilec;
using namespace tilec::sim;

/// Keeps a number that is too large from passing for a small one.
static uint8_t saturate(uint64_t number) {
  return std::min<uint64_t>(number, UINT8_MAX);
}

static int encode(const TensorMap &map, void *bytes) {
  if (Result<> valid = map.check(); !valid)
    return refuse(1, valid.error().message);
  std::memcpy(bytes, &map, sizeof(map));
  return 0;
}

int tilecSimEncodeTensorMap(void *bytes, const TilecSimArray *array,
                            const uint32_t *box, uint32_t swizzleBytes) {
  TensorMap map{.address = reinterpret_cast<uintptr_t>(array->data),
                .rank = saturate(array->rank),
                .elementBytes = saturate(array->elementBytes),
                .swizzleBytes =
                    saturate(swizzleBytes ? swizzleBytes : chunkBytes)};
  for (unsigned axis = 0;
       axis < std::min<unsigned>(map.rank, TensorMap::maxRank); ++axis) {
    unsigned theirs = array->rank - 1 - axis;
    map.extents[axis] = array->shape[theirs];
    map.box[axis] = box[theirs];
    map.steps[axis] = 1;
    if (axis)
      map.strides[axis - 1] = array->strides[theirs];
    else if (array->strides[theirs] != array->elementBytes)
      return refuse(1, "invalid tensor map: the last axis is not contiguous");
  }
  return encode(map, bytes);
}

// NOLINTBEGIN(readability-identifier-naming): the vendor's names.
extern "C" int cuCtxGetDevice(int *device);

extern "C" int
cuTensorMapEncodeTiled(void *bytes, uint32_t dataType, uint32_t rank,
                       void *address, const uint64_t *extents,
                       const uint64_t *strides, const uint32_t *box,
                       const uint32_t *steps, uint32_t interleave,
                       uint32_t swizzle, uint32_t promotion, uint32_t fill) {
  // NOLINTEND(readability-identifier-naming)
  int device = 0;
  if (int status = cuCtxGetDevice(&device))
    return status;
  auto invalid = [](const llvm::Twine &reason) {
    return refuse(1, "invalid tensor map: " + reason);
  };
  if (!cudaDevices()[device].hasTMA)
    return invalid(cudaDevices()[device].target + " has no TMA");
  if (!bytes || reinterpret_cast<uintptr_t>(bytes) % TensorMap::alignment)
    return invalid("it must lie at a multiple of 64");
  if (!address || !extents || !box || !steps || (!strides && rank > 1))
    return invalid("an argument is null");

  // By CUtensorMapDataType: six integers, then f16, f32, f64 and bf16, then
  // three kinds of f32 that are converted. The packed types are not simulated.
  constexpr std::array<uint8_t, 13> sizes{1, 2, 4, 4, 8, 8, 2,
                                          4, 8, 2, 4, 4, 4};
  constexpr uint32_t firstFloat = 6;
  constexpr uint32_t firstConverted = 10;
  if (dataType >= sizes.size() || interleave > 2 || swizzle > 3 ||
      promotion > 3 || fill > 1)
    return invalid("unknown data type, interleave, swizzle, L2 promotion or "
                   "fill");
  if (fill && dataType < firstFloat)
    return invalid("integers cannot be filled with NaN");

  TensorMap map{.address = reinterpret_cast<uintptr_t>(address),
                .rank = saturate(rank),
                .elementBytes = sizes[dataType],
                .swizzleBytes = saturate(chunkBytes << swizzle),
                .interleaveBytes = saturate(chunkBytes * interleave),
                .fillsWithNaN = fill != 0,
                .converts = dataType >= firstConverted};
  for (unsigned axis = 0; axis < std::min(rank, TensorMap::maxRank); ++axis) {
    map.extents[axis] = extents[axis];
    map.box[axis] = box[axis];
    map.steps[axis] = saturate(steps[axis]);
    if (axis)
      map.strides[axis - 1] = strides[axis - 1];
  }
  // A driver cannot know what lies behind the address, and old ones do not
  // look.
  map.flags = TensorMap::reachesFar;
  return encode(map, bytes);
}

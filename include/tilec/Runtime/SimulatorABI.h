// The C interface that libtilec_simulator.so exports beside the CUDA driver and
// HIP functions. Open the library with dlopen(RTLD_LOCAL), and find each
// function with dlsym and decltype.
//
// Every simulated target is one device of its vendor's API, and device
// addresses are host addresses. A launch through a real loader goes:
//
//   int device = tilecSimFindDevice("sm_80");  // use it as any other ordinal
//   tilecSimProvideCode(image, ...);           // then cuModuleLoadData(image)
//   tilecSimSetArrays(arrays, n);              // then cuLaunchKernel(...)
//   tilecSimTakeCounters(values);              // or, if it failed,
//   tilecSimLastError();
//
// A launch runs to its end inside the launching call, whatever the stream. A
// fault makes that call return the vendor's "launch failed" (719) and, unlike
// on a GPU, leaves the context usable. All state set here belongs to the
// calling thread.

#ifndef TILEC_RUNTIME_SIMULATORABI_H
#define TILEC_RUNTIME_SIMULATORABI_H

#include <cstddef>
#include <cstdint>

extern "C" {

/// A host array whose elements, and not the gaps between them, a kernel may
/// access.
struct TilecSimArray {
  /// The element whose indices are all zero.
  void *data;
  int64_t elementBytes;
  int32_t rank;
  /// Zero makes a store a fault.
  int32_t writable;
  const int64_t *shape;
  /// In bytes; may be zero or negative.
  const int64_t *strides;
};

/// The little-endian bytes of one kernel argument.
struct TilecSimArgument {
  const void *data;
  size_t size;
};

/// The device ordinal of `target`, in the CUDA API for "sm_*" and in HIP for
/// "gfx*". -1 if it is not simulated; tilecSimLastError lists those that are.
int tilecSimFindDevice(const char *target);

/// Gives the next load of a module from `image` the text that is to run: PTX
/// for a cubin, the final LLVM IR for an hsaco. Both buffers must live until
/// that load returns. An image that is PTX itself needs no such call.
void tilecSimProvideCode(const void *image, size_t imageSize, const char *code,
                         size_t codeSize);

/// Makes `arrays` the global memory of the launches that follow. Shapes and
/// strides are copied. Messages number the arrays in this order, from 0.
void tilecSimSetArrays(const TilecSimArray *arrays, size_t count);

/// Chooses the order in which blocks and warps run. The default is 0.
void tilecSimSetSeed(uint64_t seed);

/// Has launches call `shouldStop` often, and fail once that gives anything but
/// 0. The default is null, for none.
void tilecSimSetInterrupt(int (*shouldStop)());

/// Writes the 128 bytes of a tensor map for `array` to `map`, as
/// cuTensorMapEncodeTiled would. `box` has an extent for each axis of the
/// array, in the same order, and `swizzleBytes` is 0, 32, 64 or 128. Returns 0,
/// or else tilecSimLastError says what is wrong.
int tilecSimEncodeTensorMap(void *map, const TilecSimArray *array,
                            const uint32_t *box, uint32_t swizzleBytes);

/// Runs `entry` of `code`, which is PTX or AMDGPU LLVM IR, on the arrays that
/// were set. Returns 0, or else tilecSimLastError says what went wrong.
int tilecSimRun(const char *code, size_t codeSize, const char *entry,
                const uint32_t grid[3], const uint32_t block[3],
                uint32_t sharedBytes, const TilecSimArgument *arguments,
                size_t argumentCount);

/// Why the last failing call failed, be it one of these or a vendor function.
/// Valid until this thread's next call into the library.
const char *tilecSimLastError();

/// Counters are numbered from 0, and have names like "tensor_instructions".
size_t tilecSimCounterCount();
const char *tilecSimCounterName(size_t index);

/// Writes each counter's sum over the launches since the last call to `values`,
/// which has room for tilecSimCounterCount() of them.
void tilecSimTakeCounters(uint64_t *values);

/// Calls `visit` with the share of those sums of each source line that the code
/// names. What belongs to none has the line 0.
using TilecSimCounterVisitor = void(void *context, const char *file,
                                    uint32_t line, const uint64_t *values);
void tilecSimVisitCounters(TilecSimCounterVisitor *visit, void *context);

} // extern "C"

#endif // TILEC_RUNTIME_SIMULATORABI_H

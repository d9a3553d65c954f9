/* libtilec_runtime launches the kernels of a bundle, with no compiler.
 * docs/deployment.md is the guide. Every function may be called from many
 * threads at once. Later versions add to this interface, and change none of it.
 */

#ifndef TILEC_RUNTIME_H
#define TILEC_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */

/* Errors ------------------------------------------------------------------ */

/* TILEC_OK, or a positive number. Later versions may have more of them. */
typedef int32_t tilec_status;
enum {
  TILEC_OK = 0,
  /* The bundle cannot be read, is cut short or changed, or is too new. */
  TILEC_ERROR_BUNDLE = 1,
  /* The bundle has no code for the kernel that this device can run. */
  TILEC_ERROR_TARGET = 2,
  /* No such kernel, arguments that no variant takes, or a wrong call. */
  TILEC_ERROR_ARGUMENT = 3,
  /* A driver is missing or refused a call, or the kernel failed as it ran. */
  TILEC_ERROR_DEVICE = 4,
  /* There is no memory left, or tilec is at fault. */
  TILEC_ERROR_INTERNAL = 5
};

/* Why this thread's last failing call failed. Valid until its next one. */
const char *tilec_last_error(void);

/* The library's version, such as "0.1.0". */
const char *tilec_version(void);

/* Bundles ----------------------------------------------------------------- */

typedef struct tilec_bundle tilec_bundle;

/* These read the index alone, and set `*bundle`, to NULL on failure. The file
 * stays open. The memory is not copied, and must outlive the bundle. */
tilec_status tilec_open(const char *path, tilec_bundle **bundle);
tilec_status tilec_open_memory(const void *bytes, size_t size,
                               tilec_bundle **bundle);

/* Tests every checksum now. Otherwise each is tested at its first use. */
tilec_status tilec_verify(tilec_bundle *bundle);

/* Unloads the kernels, whose launches must have finished. Ignores NULL. */
void tilec_close(tilec_bundle *bundle);

/* Devices ----------------------------------------------------------------- */

typedef struct tilec_device tilec_device;

/* `name` is "cpu", "cuda:0", "hip:0", or "simulator:sm_90" for a simulated GPU,
 * which works on host memory. A device lasts as long as the process. */
tilec_status tilec_get_device(const char *name, tilec_device **device);

/* Arguments --------------------------------------------------------------- */

typedef int32_t tilec_dtype;
enum {
  /* Of a constant only: its spelling in a signature, such as "None",
   * "'relu'" or "dtype(float16)", in a variable of the type `const char *`. */
  TILEC_TEXT = 0,
  TILEC_BOOL = 1,
  TILEC_UINT8 = 2,
  TILEC_UINT16 = 3,
  TILEC_UINT32 = 4,
  TILEC_UINT64 = 5,
  TILEC_INT8 = 6,
  TILEC_INT16 = 7,
  TILEC_INT32 = 8,
  TILEC_INT64 = 9,
  TILEC_FLOAT16 = 10,
  TILEC_FLOAT32 = 11,
  TILEC_FLOAT64 = 12,
  TILEC_BFLOAT16 = 13,
  TILEC_TFLOAT32 = 14,
  TILEC_FLOAT8_E4M3FN = 15,
  TILEC_FLOAT8_E5M2 = 16,
  TILEC_FLOAT8_E5M3FNU = 17,
  TILEC_FLOAT8_E8M0FNU = 18,
  TILEC_FLOAT4_E2M1FN = 19,
  TILEC_FLOAT8_E4M3FNUZ = 20,
  TILEC_FLOAT8_E5M2FNUZ = 21
};

typedef struct tilec_array {
  /* The element whose indices are all zero, in the device's memory. */
  void *data;
  /* At most 16. */
  int32_t rank;
  const int64_t *shape;
  /* In elements. NULL is a dense array whose last axis varies fastest. */
  const int64_t *strides;
} tilec_array;

/* The kinds of argument, and what `value` points to in each. */
typedef int32_t tilec_kind;
enum {
  /* A tilec_array of `dtype`. */
  TILEC_ARRAY = 1,
  /* A value of `dtype`. */
  TILEC_SCALAR = 2,
  /* The value that the kernel was compiled for. `dtype` is TILEC_INT64,
   * TILEC_UINT64, TILEC_FLOAT64, TILEC_BOOL or TILEC_TEXT. */
  TILEC_CONSTANT = 3,
  /* Any constant, for tilec_choose: a variable of such a dtype, to be set. */
  TILEC_OPEN = 4,
  /* `count` tilec_arrays of `dtype`; at least one. */
  TILEC_LIST = 5,
  /* NULL, or the name of a dataclass. Its `count` items come next. */
  TILEC_TUPLE = 6,
  /* For a Triton kernel: the first of `count` elements of `dtype`, in the
   * device's memory. They are all that the kernel may reach through it. */
  TILEC_POINTER = 7
};

/* A field that the kind does not mention is ignored. */
typedef struct tilec_argument {
  tilec_kind kind;
  tilec_dtype dtype;
  size_t count;
  const void *value;
} tilec_argument;

/* Launching --------------------------------------------------------------- */

/* The blocks along each of 1 to 3 axes: {2, {rows, columns}}. */
typedef struct tilec_grid {
  int32_t rank;
  int64_t blocks[3];
} tilec_grid;

/* Runs the best variant of `kernel` for the device and the arguments, which
 * are all of the kernel's, constants included. They are read before the call
 * returns.
 *
 * On the CPU and in the simulator the kernel has then finished, and `stream` is
 * ignored. On a GPU it is queued on `stream`, a CUstream or a hipStream_t. */
tilec_status tilec_launch(tilec_bundle *bundle, tilec_device *device,
                          void *stream, tilec_grid grid, const char *kernel,
                          const tilec_argument *arguments, size_t count);

/* Loads the best variant, and sets each TILEC_OPEN argument to its constant. A
 * launch with those constants runs that variant. A text lasts as long as the
 * bundle. */
tilec_status tilec_choose(tilec_bundle *bundle, tilec_device *device,
                          const char *kernel, const tilec_argument *arguments,
                          size_t count);

/* The hints that tuning can set. */
typedef int32_t tilec_hint;
enum {
  TILEC_NUM_CTAS = 1,
  TILEC_OCCUPANCY = 2,
  TILEC_OPT_LEVEL = 3,
  TILEC_NUM_WORKER_WARPS = 4
};

/* Loads the variant that a launch on the arguments would run. If tuning chose
 * `hint` for it, sets `*value`; if not, `*value` keeps the caller's default. */
tilec_status tilec_get_hint(tilec_bundle *bundle, tilec_device *device,
                            tilec_hint hint, int64_t *value, const char *kernel,
                            const tilec_argument *arguments, size_t count);

/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif /* TILEC_RUNTIME_H */

/* Written by tilec. An edit is lost at the next build. */

#ifndef TILEC_KERNELS_format1
#define TILEC_KERNELS_format1

#include <tilec/runtime.h>

#ifndef TILEC_HAS_float16_2d
#define TILEC_HAS_float16_2d
typedef struct tilec_float16_2d {
  void *data;
  int64_t shape[2];
  const int64_t *strides; /* In elements; NULL if dense. */
} tilec_float16_2d;
#endif

#ifndef TILEC_HAS_float32_1d
#define TILEC_HAS_float32_1d
typedef struct tilec_float32_1d {
  float *data;
  int64_t shape[1];
  const int64_t *strides; /* In elements; NULL if dense. */
} tilec_float32_1d;
#endif

#ifndef TILEC_HAS_float32_2d
#define TILEC_HAS_float32_2d
typedef struct tilec_float32_2d {
  float *data;
  int64_t shape[2];
  const int64_t *strides; /* In elements; NULL if dense. */
} tilec_float32_2d;
#endif

#ifndef TILEC_HAS_int32_1d
#define TILEC_HAS_int32_1d
typedef struct tilec_int32_1d {
  int32_t *data;
  int64_t shape[1];
  const int64_t *strides; /* In elements; NULL if dense. */
} tilec_int32_1d;
#endif

/* Defined only in a program that embeds the bundle. */
#ifdef __cplusplus
extern "C"
#endif
tilec_status format1_open_embedded(tilec_bundle **bundle);

static inline tilec_status format1_complain(
    tilec_bundle *bundle, tilec_device *device, void *stream, tilec_grid grid,
    int32_t number_) {
  const tilec_argument arguments[] = {
      {TILEC_SCALAR, TILEC_INT32, 0, &number_},
  };
  return tilec_launch(bundle, device, stream, grid, "complain", arguments, 1);
}

static inline tilec_status format1_mark(
    tilec_bundle *bundle, tilec_device *device, void *stream, tilec_grid grid,
    tilec_int32_1d out_,
    int64_t BLOCK_) {
  const tilec_array array0 = {out_.data, 1, out_.shape, out_.strides};
  const tilec_argument arguments[] = {
      {TILEC_ARRAY, TILEC_INT32, 0, &array0},
      {TILEC_CONSTANT, TILEC_INT64, 0, &BLOCK_},
  };
  return tilec_launch(bundle, device, stream, grid, "mark", arguments, 2);
}

/* Sets the constants that tuning chose. */
static inline tilec_status format1_mark_choose(
    tilec_bundle *bundle, tilec_device *device,
    tilec_int32_1d out_,
    int64_t *BLOCK_) {
  const tilec_array array0 = {out_.data, 1, out_.shape, out_.strides};
  const tilec_argument arguments[] = {
      {TILEC_ARRAY, TILEC_INT32, 0, &array0},
      {TILEC_OPEN, TILEC_INT64, 0, BLOCK_},
  };
  return tilec_choose(bundle, device, "mark", arguments, 2);
}

static inline tilec_status format1_mix(
    tilec_bundle *bundle, tilec_device *device, void *stream, tilec_grid grid,
    tilec_float32_1d pair_0_,
    float pair_1_,
    const tilec_array *items_,
    size_t items_count_,
    double SCALE_,
    const char *NAME_,
    const char *TYPE_,
    bool FLAG_) {
  const tilec_array array1 = {pair_0_.data, 1, pair_0_.shape, pair_0_.strides};
  const char *none4 = "None";
  const tilec_argument arguments[] = {
      {TILEC_TUPLE, 0, 2, NULL},
      {TILEC_ARRAY, TILEC_FLOAT32, 0, &array1},
      {TILEC_SCALAR, TILEC_FLOAT32, 0, &pair_1_},
      {TILEC_LIST, TILEC_FLOAT32, items_count_, items_},
      {TILEC_CONSTANT, TILEC_TEXT, 0, &none4},
      {TILEC_CONSTANT, TILEC_FLOAT64, 0, &SCALE_},
      {TILEC_CONSTANT, TILEC_TEXT, 0, &NAME_},
      {TILEC_CONSTANT, TILEC_TEXT, 0, &TYPE_},
      {TILEC_CONSTANT, TILEC_BOOL, 0, &FLAG_},
  };
  return tilec_launch(bundle, device, stream, grid, "mix", arguments, 9);
}

static inline tilec_status format1_product(
    tilec_bundle *bundle, tilec_device *device, void *stream, tilec_grid grid,
    tilec_float16_2d a_,
    tilec_float16_2d b_,
    tilec_float32_2d out_) {
  const tilec_array array0 = {a_.data, 2, a_.shape, a_.strides};
  const tilec_array array1 = {b_.data, 2, b_.shape, b_.strides};
  const tilec_array array2 = {out_.data, 2, out_.shape, out_.strides};
  const tilec_argument arguments[] = {
      {TILEC_ARRAY, TILEC_FLOAT16, 0, &array0},
      {TILEC_ARRAY, TILEC_FLOAT16, 0, &array1},
      {TILEC_ARRAY, TILEC_FLOAT32, 0, &array2},
  };
  return tilec_launch(bundle, device, stream, grid, "product", arguments, 3);
}

#endif

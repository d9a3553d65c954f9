/* Times libtilec_runtime, and prints seconds. benchmarks/run.py drives it.
 *
 *   bundle-bench first BUNDLE STEP   from opening to the end of one launch
 *   bundle-bench warm BUNDLE OBJECT  a warm launch, then a direct call
 *
 * BUNDLE has `step` of benchmarks/steps.py, and OBJECT has it for a STEP of 1. */

#include <tilec/runtime.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCHES = 1001, CALLS = 1000 };

static float x = 1, y = 2, out;

static void require(int condition, const char *otherwise) {
  if (!condition) {
    fprintf(stderr, "%s: %s\n", otherwise, tilec_last_error());
    exit(1);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void launch(tilec_bundle *bundle, tilec_device *device, int64_t step) {
  const int64_t length = 1;
  const tilec_array arrays[] = {
      {&x, 1, &length, NULL}, {&y, 1, &length, NULL}, {&out, 1, &length, NULL}};
  const tilec_argument arguments[] = {{TILEC_ARRAY, TILEC_FLOAT32, 0, &arrays[0]},
                                      {TILEC_ARRAY, TILEC_FLOAT32, 0, &arrays[1]},
                                      {TILEC_ARRAY, TILEC_FLOAT32, 0, &arrays[2]},
                                      {TILEC_CONSTANT, TILEC_INT64, 0, &step}};
  const tilec_grid grid = {1, {1}};
  require(!tilec_launch(bundle, device, NULL, grid, "step", arguments, 4), "launch");
}

/* As in include/tilec/Conversion/TileToCPU/TileToCPU.h. */
typedef void Entry(const uint64_t *arguments, void *arena, const int32_t *grid,
                   int64_t first, int64_t last, void *host);

static void call(Entry *entry) {
  static _Alignas(64) char arena[4096];
  const uint64_t slots[] = {(uintptr_t)&x,   1, 1, (uintptr_t)&y, 1, 1,
                            (uintptr_t)&out, 1, 1};
  entry(slots, arena, (const int32_t[]){1, 1, 1}, 0, 1, NULL);
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) -
         (*(const double *)a < *(const double *)b);
}

static void timeWarmLaunch(tilec_bundle *bundle, tilec_device *device,
                           const char *object) {
  void *library = dlopen(object, RTLD_NOW);
  Entry *entry = library ? (Entry *)dlsym(library, "tilec_step") : NULL;
  require(entry != NULL, object);
  static double seconds[2][BATCHES];
  for (int batch = 0; batch < BATCHES; ++batch)
    for (int side = 0; side < 2; ++side) {
      out = 0;
      double start = now();
      for (int i = 0; i < CALLS; ++i)
        side == 0 ? launch(bundle, device, 1) : call(entry);
      seconds[side][batch] = (now() - start) / CALLS;
      require(out == 3, "the result is wrong");
    }
  for (int side = 0; side < 2; ++side) {
    qsort(seconds[side], BATCHES, sizeof(double), compare);
    printf("%g\n", seconds[side][BATCHES / 2]);
  }
}

int main(int argc, char **argv) {
  require(argc == 4, "usage: bundle-bench first|warm BUNDLE STEP|OBJECT");
  tilec_bundle *bundle;
  tilec_device *device;
  double start = now();
  require(!tilec_open(argv[2], &bundle), "open");
  require(!tilec_get_device("cpu", &device), "cpu");
  if (strcmp(argv[1], "warm") == 0) {
    timeWarmLaunch(bundle, device, argv[3]);
    return 0;
  }
  int step = atoi(argv[3]);
  launch(bundle, device, step);
  printf("%g\n", now() - start);
  require(out == x + (float)step * y, "the result is wrong");
  return 0;
}

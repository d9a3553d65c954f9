/* Usage: blend [cpu | simulator:sm_80 | simulator:gfx942]
 *
 * The arrays here are in the host's memory. With arrays from cudaMalloc or
 * hipMalloc, the device would be "cuda:0" or "hip:0". */

#define _XOPEN_SOURCE 700

#include "app.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

enum { LENGTH = 1000, BLOCK = 256 };

static void check(tilec_status status) {
  if (status != TILEC_OK) {
    fprintf(stderr, "blend: %s\n", tilec_last_error());
    exit(1);
  }
}

static tilec_bundle *open_bundle(void) {
  tilec_bundle *bundle;
#ifdef EMBEDDED
  check(app_open_embedded(&bundle));
#else
  char path[4200];
  char *program = realpath("/proc/self/exe", NULL);
  snprintf(path, sizeof path, "%s/app.tilepack", dirname(program));
  free(program);
  check(tilec_open(path, &bundle));
#endif
  return bundle;
}

int main(int argc, char **argv) {
  static float x[LENGTH], y[LENGTH], out[LENGTH];
  for (int i = 0; i < LENGTH; ++i) {
    x[i] = (float)i;
    y[i] = -100;
  }

  tilec_bundle *bundle = open_bundle();
  tilec_device *device;
  check(tilec_get_device(argc > 1 ? argv[1] : "cpu", &device));

  tilec_grid grid = {1, {(LENGTH + BLOCK - 1) / BLOCK}};
  tilec_float32_1d xs = {x, {LENGTH}, NULL}, ys = {y, {LENGTH}, NULL},
                   outs = {out, {LENGTH}, NULL};
  check(app_blend(bundle, device, NULL, grid, xs, ys, outs, 2.0f, BLOCK));

  printf("%g %g\n", out[0], out[LENGTH - 1]);
  tilec_close(bundle);
  return 0;
}

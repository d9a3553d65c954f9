// Usage: run_entry LIBRARY ENTRY MEMORY ADDRESS
//
// Maps the file MEMORY at ADDRESS and runs a kernel on it. The file starts with
// three pointers: to the arguments, the arena and the grid.

#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void Entry(void *, void *, int32_t *, int64_t, int64_t, void *);

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  Entry *entry = library ? (Entry *)dlsym(library, argv[2]) : NULL;
  if (!entry)
    return fprintf(stderr, "%s\n", dlerror()), 1;
  int file = open(argv[3], O_RDWR);
  void **memory =
      mmap((void *)strtoull(argv[4], NULL, 0), lseek(file, 0, SEEK_END),
           PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0);
  if (memory == MAP_FAILED)
    return perror(argv[3]), 1;
  int32_t *grid = memory[2];
  entry(memory[0], memory[1], grid, 0, (int64_t)grid[0] * grid[1] * grid[2],
        NULL);
  return 0;
}

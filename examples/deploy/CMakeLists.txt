# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && build/blend
cmake_minimum_required(VERSION 3.20)
project(blend LANGUAGES C)

find_package(tilec REQUIRED)

# A launch takes the first if its arrays are aligned, and else the second.
set(kernels
  "blend(float32[::1]@16, float32[::1]@16, float32[::1]@16, float32, 256)"
  "blend(float32[:], float32[:], float32[:], float32, 256)")

# With app.tilepack beside the program.
add_executable(blend main.c)
tilec_add_kernels(blend SOURCE app.py KERNELS ${kernels} TARGETS cpu sm_80 gfx942)

# With the bundle inside it.
add_executable(blend-embedded main.c)
target_compile_definitions(blend-embedded PRIVATE EMBEDDED)
tilec_add_kernels(blend-embedded SOURCE app.py KERNELS ${kernels} EMBED)

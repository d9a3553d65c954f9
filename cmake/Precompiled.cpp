// Gives CMake a translation unit to attach the precompiled header to.

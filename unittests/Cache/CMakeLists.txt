tilec_add_unittest(CacheTests
  CacheTest.cpp
  EvictionTest.cpp
  FormatTest.cpp
  MakeTest.cpp
  StoreTest.cpp
  USES TilecCache)

# The linker sends these calls through FileFaults.cpp.
tilec_add_unittest(CacheFaultTests FaultTest.cpp FileFaults.cpp USES TilecCache)
foreach(call close faccessat fcntl fstat link lstat mkdir open opendir pread pwrite
             read readdir remove rename rmdir stat unlink utimensat write)
  target_link_options(CacheFaultTests PRIVATE LINKER:--wrap=${call})
endforeach()

tilec_add_fuzzer(cache-fuzzer Fuzzer.cpp
  READERS Cache/Entry.cpp Cache/Export.cpp Support/Bytes.cpp Support/File.cpp
  USES TilecCache)

# For `make bench`.
add_executable(cache-scale EXCLUDE_FROM_ALL Scale.cpp)
target_link_libraries(cache-scale PRIVATE TilecCache)

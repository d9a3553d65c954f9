tilec_add_layer(TilecCache
  Cache.cpp
  DiskStore.cpp
  Entry.cpp
  Eviction.cpp
  Explain.cpp
  Export.cpp
  Flight.cpp
  LockFile.cpp
  MemoryStore.cpp
  Remote/AWS.cpp
  Remote/HTTPTransport.cpp
  Remote/Hiredis.cpp
  Remote/RedisTransport.cpp
  Remote/RemoteStore.cpp
  Remote/Signing.cpp
  Remote/Uploads.cpp
  Remote/WebIdentity.cpp
  Root.cpp
  Settings.cpp
  Tally.cpp
  Tiers.cpp
  USES TilecNetwork TilecSupport
  LINK ${TILEC_HIREDIS_ARCHIVE} ${TILEC_ZSTD_ARCHIVE} LLVMSupport)
# Of LLVM, the cache uses SHA-256 alone.
set_source_files_properties(Remote/Signing.cpp PROPERTIES
  COMPILE_OPTIONS "-isystem;${LLVM_INCLUDE_DIR}")

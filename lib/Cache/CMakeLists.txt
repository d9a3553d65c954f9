tilec_add_layer(TilecCache
  Cache.cpp
  DiskStore.cpp
  Entry.cpp
  MemoryStore.cpp
  Root.cpp
  Settings.cpp
  USES TilecSupport
  LINK ${TILEC_ZSTD})

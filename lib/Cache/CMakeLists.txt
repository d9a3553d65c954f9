tilec_add_layer(TilecCache
  Cache.cpp
  DiskStore.cpp
  Entry.cpp
  MemoryStore.cpp
  Root.cpp
  Settings.cpp
  Tiers.cpp
  USES TilecSupport
  LINK ${TILEC_ZSTD})

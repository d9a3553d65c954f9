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
  Remote/Uploads.cpp
  Root.cpp
  Settings.cpp
  Tally.cpp
  Tiers.cpp
  USES TilecNetwork TilecSupport
  LINK ${TILEC_ZSTD})

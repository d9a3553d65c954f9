tilec_add_layer(TilecCache
  Cache.cpp
  DiskStore.cpp
  Entry.cpp
  MemoryStore.cpp
  Remote/AWS.cpp
  Remote/HTTPTransport.cpp
  Remote/Hiredis.cpp
  Remote/RedisTransport.cpp
  Remote/RemoteStore.cpp
  Remote/Uploads.cpp
  Root.cpp
  Settings.cpp
  Tiers.cpp
  USES TilecNetwork TilecSupport
  LINK ${TILEC_ZSTD})

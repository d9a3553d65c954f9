tilec_add_unittest(CacheTests CacheTest.cpp StoreTest.cpp USES TilecCache)

tilec_add_unittest(DialectTests IndexFactsTest.cpp USES TilecTile)

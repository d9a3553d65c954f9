tilec_add_unittest(ArtifactTests ArtifactTest.cpp SignatureTest.cpp
  USES TilecArtifact)

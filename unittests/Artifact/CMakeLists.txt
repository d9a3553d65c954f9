tilec_add_unittest(ArtifactTests ArtifactTest.cpp BundleTest.cpp SignatureTest.cpp
  USES TilecArtifact)

tilec_add_layer(TilecArtifact
  Artifact.cpp
  BundleReader.cpp
  BundleWriter.cpp
  CSource.cpp
  Parameters.cpp
  Signature.cpp
  SignatureParser.cpp
  USES TilecSupport)

tilec_add_layer(TilecArtifact
  Artifact.cpp
  Signature.cpp
  SignatureParser.cpp
  USES TilecSupport)

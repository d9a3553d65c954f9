# libcurl is loaded at run time, so only its headers are needed here.
tilec_add_layer(TilecNetwork
  Connection.cpp
  Curl.cpp
  HTTP.cpp
  URL.cpp
  USES TilecSupport)

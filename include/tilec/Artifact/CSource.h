#ifndef TILEC_ARTIFACT_CSOURCE_H
#define TILEC_ARTIFACT_CSOURCE_H

#include "tilec/Artifact/Bundle.h"

/// Source for programs that use a bundle. It is valid as C99 and as C++11.
/// Every name in it starts with `bundleName`, which may be any text.
namespace tilec {

/// A typed launcher for each calling form of each kernel. It is the same
/// whatever the kernels' code, targets, promises and constants' values, so that
/// its users are seldom compiled again.
std::string writeCHeader(std::string_view bundleName,
                         std::span<const CompiledVariant> variants);

/// Holds `bytes`, and defines the header's function that opens them.
std::string writeCEmbedding(std::string_view bundleName,
                            std::string_view bytes);

} // namespace tilec

#endif // TILEC_ARTIFACT_CSOURCE_H

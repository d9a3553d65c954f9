#ifndef TILEC_UNITTESTS_CACHE_FILEFAULTS_H
#define TILEC_UNITTESTS_CACHE_FILEFAULTS_H

#include <functional>
#include <string_view>

namespace tilec::test {

/// If set, is asked before each of the cache's file calls, by the call's name,
/// for the `errno` with which that should fail, or 0.
extern std::function<int(std::string_view call)> chooseFault;

} // namespace tilec::test

#endif // TILEC_UNITTESTS_CACHE_FILEFAULTS_H

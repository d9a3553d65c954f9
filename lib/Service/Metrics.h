#ifndef TILEC_LIB_SERVICE_METRICS_H
#define TILEC_LIB_SERVICE_METRICS_H

#include "Dispatcher.h"

namespace tilec::service {

/// Counts responses, for Prometheus. No label holds a client's text, so the
/// number of series is bounded. Not safe to share between threads.
class Metrics {
public:
  /// `route` must outlive this.
  void count(std::string_view route, const Response &response, double seconds);

  /// In the text format, version 0.0.4.
  std::string print(const Load &load) const;

private:
  static constexpr std::array bounds = {0.001, 0.005, 0.025, 0.1,  0.25,
                                        0.5,   1.0,   2.5,   10.0, 60.0};
  struct RouteCounts {
    std::map<unsigned, uint64_t> byStatus;
    /// For each bound, those that took no longer.
    std::array<uint64_t, bounds.size()> within{};
    uint64_t total = 0;
    double seconds = 0;
  };

  std::map<std::string_view, RouteCounts> routes;
  std::map<CacheStatus, uint64_t> hits = {{CacheStatus::Memory, 0},
                                          {CacheStatus::Disk, 0},
                                          {CacheStatus::Layer, 0},
                                          {CacheStatus::Remote, 0}};
  uint64_t compiles = 0;
};

} // namespace tilec::service

#endif // TILEC_LIB_SERVICE_METRICS_H

#include "Metrics.h"

#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;

namespace tilec::service {

void Metrics::count(std::string_view route, const Response &response,
                    double seconds) {
  RouteCounts &counts = routes[route];
  ++counts.byStatus[response.status];
  for (auto [bound, count] : llvm::zip(bounds, counts.within))
    count += seconds <= bound;
  ++counts.total;
  counts.seconds += seconds;
  if (response.cache)
    ++(hits.contains(*response.cache) ? hits[*response.cache] : compiles);
}

namespace {
/// Writes a family's heading, and then its samples.
class Family {
public:
  Family(std::string &text, std::string_view name, std::string_view type,
         std::string_view help)
      : text(text), name(name) {
    text += formatv("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  }

  template <typename T>
  void add(T value, const std::string &labels = "",
           std::string_view suffix = "") {
    text += formatv("{0}{1}{2} {3}\n", name, suffix,
                    labels.empty() ? "" : "{" + labels + "}",
                    std::to_string(value));
  }

private:
  std::string &text;
  std::string_view name;
};
} // namespace

static std::string label(std::string_view name, std::string_view value) {
  return formatv("{0}=\"{1}\"", name, value);
}

std::string Metrics::print(const Load &load) const {
  std::string text;
  Family(text, "tilec_build_info", "gauge",
         "The build, which clients must share.")
      .add(1, label("version", getBuildDescription()));

  Family requests(text, "tilec_requests_total", "counter", "Responses.");
  for (const auto &[route, counts] : routes)
    for (auto [status, count] : counts.byStatus)
      requests.add(count, label("route", route) + "," +
                              label("status", std::to_string(status)));

  Family times(text, "tilec_request_seconds", "histogram",
               "From a request's first byte until its response is ready.");
  for (const auto &[route, counts] : routes) {
    std::string own = label("route", route);
    for (auto [bound, count] : llvm::zip(bounds, counts.within))
      times.add(count, own + "," + label("le", formatv("{0:f3}", bound).str()),
                "_bucket");
    times.add(counts.total, own + "," + label("le", "+Inf"), "_bucket");
    times.add(counts.seconds, own, "_sum");
    times.add(counts.total, own, "_count");
  }

  Family(text, "tilec_compiles_total", "counter",
         "Answers for which the compiler or ptxas ran.")
      .add(compiles);
  Family tiers(text, "tilec_hits_total", "counter", "Answers from a cache.");
  for (auto [tier, count] : hits)
    tiers.add(count, label("cache", getName(tier)));

  Family(text, "tilec_workers", "gauge", "Worker processes.").add(load.workers);
  Family(text, "tilec_workers_busy", "gauge", "Workers that have a request.")
      .add(load.busyWorkers);
  Family(text, "tilec_queue_length", "gauge",
         "Requests that wait for a worker.")
      .add(load.queued);
  Family(text, "tilec_worker_seconds_total", "counter",
         "The time that workers have spent on requests.")
      .add(load.busySeconds);
  Family failures(text, "tilec_worker_failures_total", "counter",
                  "Workers that were lost during a request.");
  for (auto [cause, count] : llvm::zip(failureNames, load.failures))
    failures.add(count, label("cause", cause));
  return text;
}

} // namespace tilec::service

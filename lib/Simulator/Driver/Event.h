#ifndef TILEC_LIB_SIMULATOR_DRIVER_EVENT_H
#define TILEC_LIB_SIMULATOR_DRIVER_EVENT_H

#include <chrono>

namespace tilec::sim {

/// A launch has finished on return, so an event is a reading of the host's
/// clock. It tells how long simulating took, and not what a GPU would take.
class Event {
public:
  void record() { time = std::chrono::steady_clock::now(); }

  float getMillisecondsSince(const Event &start) const {
    return std::chrono::duration<float, std::milli>(time - start.time).count();
  }

private:
  std::chrono::steady_clock::time_point time;
};

} // namespace tilec::sim

#endif // TILEC_LIB_SIMULATOR_DRIVER_EVENT_H

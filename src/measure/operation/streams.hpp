// The streams that an operation's work has been seen in, on any GPU. No others are touched.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "core/stop.hpp"
#include "device/context.hpp"
#include "launchbench/readings.hpp"
#include "launchbench/resources.hpp"
#include "recorder/format.hpp"

namespace launchbench {

struct WorkStream {
  bool operator==(const WorkStream&) const = default;
  // Makes one in the stream's context, and records it there.
  [[nodiscard]] Event record_event(unsigned flags = cudaEventDefault) const;

  Context context;
  cudaStream_t handle;
};

// Waits for the second.
Duration time_between(cudaEvent_t first, cudaEvent_t second);

class WorkStreams {
 public:
  // Until one is added, the work is taken to be in the given stream.
  explicit WorkStreams(cudaStream_t given) : given_(given) {}

  // Takes a record's `stream` and `kind`. `is_callers` says that the measuring thread made the
  // call.
  void add(std::uint64_t stream, recorder::Kind kind, bool is_callers);

  // How many there are besides the given one.
  [[nodiscard]] int others() const;
  // Whether the first usable one is known to have kernels.
  [[nodiscard]] bool has_kernels() const;
  // The operation destroys streams, so their handles can't be kept. Waits are then for the device.
  [[nodiscard]] bool are_short_lived() const;
  // Those that can be used now, or else the given one. Another thread may be capturing in some.
  // Those with kernels come first, and then those with graphs.
  [[nodiscard]] std::vector<WorkStream> usable() const;

  void wait() const;
  // In a way that can be stopped.
  void poll(const Stop& stop) const;

 private:
  struct Used {
    WorkStream stream;
    recorder::Kind kind;  // the lowest of its work
  };

  [[nodiscard]] WorkStream given() const;

  cudaStream_t given_;
  std::vector<Used> streams_;
  std::vector<std::pair<std::uint64_t, recorder::Kind>> added_;
  int others_ = 0;
  bool has_made_streams_ = false;  // others than the given one and the default ones
  std::uint32_t destructions_ = current_destructions();
  static std::uint32_t current_destructions();
};

}  // namespace launchbench

// The operations that several families share.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <launchbench/child.hpp>
#include <launchbench/detail.hpp>
#include <launchbench/launchbench.hpp>
#include <launchbench/machine.hpp>
#include <launchbench/stamps.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace lb = launchbench;

// Each is one launch of one thread, with `<<<>>>`.
lb::Operation empty_launch();
lb::Operation spin_launch(std::uint64_t length_ns);
lb::Operation stamped_launch(lb::Stamps& stamps, std::uint64_t length_ns);
// Spins until `*released` is 1. After a second it gives up, and sets `*timed_out`.
lb::Operation hold_launch(const int* released, int* timed_out);
// Copies an int, so that what a kernel saw can be checked.
lb::Operation copy_launch(int* to, const int* from);

inline constexpr std::array parameter_sizes{64, 256, 1024, 2048, 3072, 4096, 8192, 16384, 32764};
// These let depth/law be fitted and checked where parameters end at 4 KiB.
inline constexpr std::array further_parameter_sizes{2560, 3584};
// For a size from those lists. Throws Skip for one that the machine does not allow.
lb::Operation parameter_launch(int bytes);

// How many empty launches fit in a stream, measured once in a run. Throws Skip if no limit is
// found.
int kernel_depth();
inline constexpr int depth_margin = 16;  // calls on each side of that limit

// One repetition of `call` and `complete`.
inline lb::Readings round_trips(const lb::Plan& plan, const lb::Operation& operation,
                                cudaStream_t stream = lb::Stream().get()) {
  return lb::sample(plan, [&](lb::Readings& readings) {
    lb::add_round_trip(readings, operation.time_round_trip(stream));
  });
}

// One repetition of `call` and `complete`, and of their ratios to the plain empty launch's.
lb::Readings against_plain(const lb::Operation& variant, const lb::detail::PairPlan& plan = {});

// The task of that name in nested/, and so in the second executable. Throws Skip under MPS.
lb::Child nested_child(const char* name);

// A context with one hardware queue is the quickest to create.
inline lb::Child child_with_one_stream(std::string task,
                                       decltype(lb::Child::environment) environment = {}) {
  environment["CUDA_DEVICE_MAX_CONNECTIONS"].emplace("1");
  return {std::move(task), std::move(environment)};
}

// Adds a row whose readings are those of one child, which may run beside other rows' children.
void add_row_of_a_child(const std::string& name, const std::function<lb::Child()>& child);

// Throws Skip if a launch returns only when its kernel has ended.
void require_asynchronous_launches();
void require_cooperative_launch();

inline void spin_for(lb::Duration length) {
  for (const auto begin = lb::Clock::now(); lb::Clock::now() - begin < length;) {
  }
}

// Of the current GPU.
int device_attribute(cudaDeviceAttr attribute);

struct Route {
  cudaMemcpyKind direction;
  bool pinned;
  const char* axes;
  const char* words;
};

inline constexpr Route pinned_upload{cudaMemcpyHostToDevice, true, "/direction:h2d/memory:pinned",
                                     "from pinned memory to the device"};
inline constexpr Route pageable_upload{cudaMemcpyHostToDevice, false,
                                       "/direction:h2d/memory:pageable",
                                       "from pageable memory to the device"};
inline constexpr Route pinned_download{cudaMemcpyDeviceToHost, true, "/direction:d2h/memory:pinned",
                                       "from the device to pinned memory"};
inline constexpr Route pageable_download{cudaMemcpyDeviceToHost, false,
                                         "/direction:d2h/memory:pageable",
                                         "from the device to pageable memory"};
inline constexpr Route within_device{cudaMemcpyDeviceToDevice, false, "/direction:d2d",
                                     "within the device"};
inline constexpr std::array routes{pinned_upload, pageable_upload, pinned_download,
                                   pageable_download, within_device};

// The two ends of a copy. As an operation, it is a cudaMemcpyAsync of all of it.
class Copy {
 public:
  Copy(const Route& route, std::size_t bytes);

  [[nodiscard]] void* to() const { return upward_ ? device_.get() : other_; }
  [[nodiscard]] void* from() const { return upward_ ? other_ : device_.get(); }
  cudaError_t operator()(cudaStream_t stream) const {
    return cudaMemcpyAsync(to(), from(), bytes_, direction_, stream);
  }

 private:
  std::size_t bytes_;
  cudaMemcpyKind direction_;
  bool upward_;
  lb::DeviceArray<char> device_;
  std::optional<lb::DeviceArray<char>> other_device_;
  std::optional<lb::PinnedArray<char>> pinned_;
  std::vector<char> pageable_;
  char* other_ = nullptr;
};

// Each owns what it needs.
lb::Operation memset_operation(std::size_t bytes);
lb::Operation event_record(bool timed);
// Launches a graph that was captured from that many calls of the operation.
lb::Operation graph_launch(const lb::Operation& operation, int calls);

// An axis's value, and that of CUDA_MODULE_LOADING.
inline constexpr std::array loading_modes{std::pair{"lazy", "LAZY"}, std::pair{"eager", "EAGER"}};

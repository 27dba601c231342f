#include <launchbench/gate.hpp>
#include <stdexcept>

#include "shared/kernels.cuh"

namespace {

__global__ void empty_kernel() {}

__global__ void spin_kernel(lb::SpinLength length) { lb::spin_from(lb::device_now(), length); }

__global__ void stamped_kernel(lb::Stamp* stamp, lb::SpinLength length) {
  const std::uint64_t begin = lb::device_now();
  *stamp = {begin, lb::spin_from(begin, length)};
}

__global__ void holding_kernel(const int* released, int* timed_out) {
  if (!lb::wait_for(released, 1, 1'000'000'000)) *timed_out = 1;
}

__global__ void copy_kernel(int* to, const volatile int* from) { *to = *from; }

// Larger parameters don't compile before CUDA 12.1, or for GPUs before Volta. There the kernel gets
// a stand-in, and is never launched.
constexpr int classic_limit = 4096;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
constexpr bool target_allows_more = false;
#else
constexpr bool target_allows_more = CUDART_VERSION >= 12010;
#endif

template <int Bytes>
struct Parameters {
  std::array<char, (Bytes <= classic_limit || target_allows_more) ? Bytes : 1> bytes;
};

template <int Bytes>
__global__ void parameter_kernel(Parameters<Bytes> /*unused*/) {}

template <std::size_t Index = 0>
lb::Operation parameter_launch_from(int bytes) {
  constexpr std::size_t listed = parameter_sizes.size();
  if constexpr (Index == listed + further_parameter_sizes.size()) {
    throw std::invalid_argument("there is no kernel with that many parameter bytes");
  } else {
    constexpr int size =
        Index < listed ? parameter_sizes[Index] : further_parameter_sizes[Index - listed];
    if (bytes != size) return parameter_launch_from<Index + 1>(bytes);
    if (bytes > classic_limit) {
      lb::detail::require_cuda(12010, "kernel parameters over 4 KiB");
      require_compute_capability(7, parameter_kernel<size>);
    }
    return [parameters = Parameters<size>{}](cudaStream_t stream) {
      parameter_kernel<size><<<1, 1, 0, stream>>>(parameters);
    };
  }
}

}  // namespace

lb::Operation empty_launch() {
  return [](cudaStream_t stream) { empty_kernel<<<1, 1, 0, stream>>>(); };
}

lb::Operation spin_launch(std::uint64_t length_ns) {
  load(spin_kernel);
  return [length = lb::spin_length(length_ns)](cudaStream_t stream) {
    spin_kernel<<<1, 1, 0, stream>>>(length);
  };
}

lb::Operation stamped_launch(lb::Stamps& stamps, std::uint64_t length_ns) {
  return [&stamps, length = lb::spin_length(length_ns)](cudaStream_t stream) {
    stamped_kernel<<<1, 1, 0, stream>>>(stamps.next(), length);
  };
}

lb::Operation hold_launch(const int* released, int* timed_out) {
  return [=](cudaStream_t stream) { holding_kernel<<<1, 1, 0, stream>>>(released, timed_out); };
}

lb::Operation copy_launch(int* to, const int* from) {
  load(copy_kernel);
  return [to, from](cudaStream_t stream) { copy_kernel<<<1, 1, 0, stream>>>(to, from); };
}

lb::Operation parameter_launch(int bytes) { return parameter_launch_from(bytes); }

int kernel_depth() {
  const auto measure = [] { return lb::measure_depth(empty_launch()); };
  const lb::Figure depth = lb::detail::measure_once("kernel depth", measure).figure("depth");
  if (depth.at_least) throw lb::Skip("needs a full queue, and no limit to the queue was found");
  return static_cast<int>(depth.value);
}

lb::Readings against_plain(const lb::Operation& variant, const lb::detail::PairPlan& plan) {
  return lb::detail::measure_against_plain(
      [&](cudaStream_t stream) { return variant.time_round_trip(stream); }, plan);
}

lb::Child nested_child(const char* name) {
  lb::detail::require_no_mps("MPS has no dynamic parallelism");
  return {.task = name, .executable = "launchbench-nested"};
}

void add_row_of_a_child(const std::string& name, const std::function<lb::Child()>& child) {
  lb::detail::add_experiment_of_children(
      name, [child] { return std::vector{child()}; },
      [](const std::vector<lb::ChildResult>& results) { return results.front().readings; });
}

void require_asynchronous_launches() {
  if (lb::launches_are_asynchronous()) return;
  throw lb::Skip(
      "needs a launch to return while its kernel runs, and launches are not asynchronous here");
}

void require_cooperative_launch() {
  if (device_attribute(cudaDevAttrCooperativeLaunch) != 0) return;
  throw lb::Skip("needs a GPU and a driver with cooperative launch");
}

int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  LAUNCHBENCH_CHECK(cudaGetDevice(&device));
  LAUNCHBENCH_CHECK(cudaDeviceGetAttribute(&value, attribute, device));
  return value;
}

Copy::Copy(const Route& route, std::size_t bytes)
    : bytes_(bytes),
      direction_(route.direction),
      upward_(route.direction != cudaMemcpyDeviceToHost),
      device_(bytes) {
  if (route.direction == cudaMemcpyDeviceToDevice) {
    other_ = other_device_.emplace(bytes);
  } else if (route.pinned) {
    other_ = pinned_.emplace(bytes);
  } else {
    pageable_.resize(bytes);
    other_ = pageable_.data();
  }
}

lb::Operation memset_operation(std::size_t bytes) {
  return [memory = lb::DeviceArray<char>(bytes), bytes](cudaStream_t stream) {
    return cudaMemsetAsync(memory, 0, bytes, stream);
  };
}

lb::Operation event_record(bool timed) {
  return [event = lb::Event(timed ? cudaEventDefault : cudaEventDisableTiming)](
             cudaStream_t stream) { return cudaEventRecord(event, stream); };
}

lb::Operation graph_launch(const lb::Operation& operation, int calls) {
  const lb::Stream capturing;
  const lb::Graph graph(capturing, [&] { operation.submit(capturing, calls); });
  return [executable = lb::GraphExec(graph)](cudaStream_t stream) {
    return cudaGraphLaunch(executable, stream);
  };
}

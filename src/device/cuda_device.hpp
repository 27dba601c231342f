// The real GPU behind the meter.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "device/calibration.hpp"
#include "device/context.hpp"
#include "device/device.hpp"
#include "device/event_pair.hpp"
#include "device/kernels.hpp"
#include "launchbench/resources.hpp"

namespace launchbench {

class BoundOperation final : public Workload {
 public:
  BoundOperation(Operation operation, cudaStream_t stream)
      : operation_(std::move(operation)), stream_(stream) {}

  RoundTrip call(int count) override {
    return time_round_trip([&] { operation_.submit(stream_, count); }, [] {});
  }
  RoundTrip round_trip(int count) override { return operation_.time_round_trip(stream_, count); }

 private:
  Operation operation_;
  cudaStream_t stream_;
};

// What gates write to. Freeing it waits for the whole device, so it may outlive the streams.
struct GateMemory {
  PinnedArray<GateLineMemory> mapped;
  std::atomic<std::uint64_t> next = 1;
};

// Makes each resource when it is first needed, so that a plain round trip costs one stream.
class CudaDevice final : public Device, private GateLine {
 public:
  CudaDevice(std::optional<cudaStream_t> borrowed, std::shared_ptr<Calibration> calibration,
             std::shared_ptr<GateMemory> memory = {});
  ~CudaDevice() override;
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  // For Scope::library. It is asked only if an operation leaves the meter's stream empty.
  std::function<std::optional<cudaStream_t>()> find_library_stream;

  bool has_gates() override { return calibration_->asynchronous(); }
  bool has_context_gates() override { return has_gates() && tools().context.has_events(); }
  bool has_library_stream() override;
  GateLine& gates() override;
  Duration timer_step() override { return calibration_->timer_step(); }
  void wait(Scope scope) override;
  void mark(Scope scope) override;
  bool is_done() override;
  bool default_stream_is_busy() override;
  void record_before(Scope scope) override;
  void record_after(Scope scope) override;
  Duration elapsed() override { return tools().pair.elapsed(); }
  Workload& empty_launch(Scope scope) override;
  void empty_l2() override;

 private:
  struct Tools {
    Stream side;
    BoundOperation side_launch{plain_launch(), side};
    Context context;
    EventPair pair;
    Event marked{cudaEventDisableTiming};
    // The gates have their own two, because another thread queues them.
    Event all_work{cudaEventDisableTiming};
    Event gate_end{cudaEventDisableTiming};
  };
  Tools& tools();
  void record_the_end_of(Scope scope, cudaEvent_t event);

  [[nodiscard]] std::uint64_t next() const override { return memory_->next; }
  void queue(GateMode mode) override;
  void open(std::uint64_t number) noexcept override;
  [[nodiscard]] std::optional<std::uint64_t> entry(std::uint64_t number) const override;
  [[nodiscard]] std::optional<GateTimes> times(std::uint64_t number) const override;
  void flush() override;
  void try_the_lock() override;
  void adopt_thread() override { tools().context.make_current(); }
  [[nodiscard]] GateRecord& record_of(std::uint64_t number) const;

  std::shared_ptr<Calibration> calibration_;
  std::shared_ptr<GateMemory> memory_;
  std::optional<Stream> own_;
  cudaStream_t stream_;
  cudaStream_t gated_;
  BoundOperation plain_;
  std::optional<Tools> tools_;
  std::optional<BoundOperation> library_launch_;
  cudaStream_t library_ = nullptr;
  void* l2_filler_ = nullptr;
  std::size_t l2_filler_bytes_ = 0;
};

}  // namespace launchbench

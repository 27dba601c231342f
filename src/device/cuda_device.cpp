#include "device/cuda_device.hpp"

namespace launchbench {
namespace {

bool has_ended(cudaError_t status) {
  if (status != cudaErrorNotReady) check(status, "the operation");
  return status == cudaSuccess;
}

}  // namespace

CudaDevice::CudaDevice(std::optional<cudaStream_t> borrowed,
                       std::shared_ptr<Calibration> calibration, std::shared_ptr<GateMemory> memory)
    : calibration_(std::move(calibration)),
      memory_(std::move(memory)),
      stream_(borrowed ? *borrowed : own_.emplace().get()),
      // To the thread that queues gates, cudaStreamPerThread means another stream. The legacy
      // stream holds every thread's.
      gated_(stream_ == cudaStreamPerThread ? cudaStreamLegacy : stream_),
      plain_(plain_launch(), stream_) {}

CudaDevice::~CudaDevice() {
  if (l2_filler_ != nullptr) cudaFreeAsync(l2_filler_, stream_);
}

CudaDevice::Tools& CudaDevice::tools() { return tools_ ? *tools_ : tools_.emplace(); }

GateLine& CudaDevice::gates() {
  tools();
  if (!memory_) memory_ = std::make_shared<GateMemory>();
  // A kernel's first launch may wait for the device, and so must not come behind a gate.
  calibration_->once("kernels loaded", [] {
    check(load_kernels(), "loading launchbench's kernels");
    return true;
  });
  return *this;
}

void CudaDevice::wait(Scope scope) {
  if (scope == Scope::library) check(cudaStreamSynchronize(library_), "the operation");
  check(scope == Scope::context ? cudaDeviceSynchronize() : cudaStreamSynchronize(stream_),
        "the operation");
}

bool CudaDevice::has_library_stream() {
  if (library_launch_ || !find_library_stream) return library_launch_.has_value();
  const std::optional<cudaStream_t> found = find_library_stream();
  if (!found || Context::of(*found).id() != tools().context.id()) return false;
  library_ = *found;
  library_launch_.emplace(plain_launch(), library_);
  return true;
}

void CudaDevice::record_the_end_of(Scope scope, cudaEvent_t event) {
  if (scope == Scope::context) {
    tools().context.record(event);
  } else {
    check(cudaEventRecord(event, scope == Scope::library ? library_ : stream_), "the operation");
  }
}

void CudaDevice::mark(Scope scope) { record_the_end_of(scope, tools().marked); }

bool CudaDevice::is_done() { return has_ended(cudaEventQuery(tools().marked)); }

bool CudaDevice::default_stream_is_busy() { return !has_ended(cudaStreamQuery(cudaStreamLegacy)); }

void CudaDevice::record_before(Scope scope) {
  LAUNCHBENCH_CHECK(cudaEventRecord(tools().pair.before, stream_));
  if (scope != Scope::stream) tools().context.wait(tools().pair.before);
}

void CudaDevice::record_after(Scope scope) {
  if (scope != Scope::stream) {
    mark(scope);
    LAUNCHBENCH_CHECK(cudaStreamWaitEvent(stream_, tools().marked, 0));
  }
  LAUNCHBENCH_CHECK(cudaEventRecord(tools().pair.after, stream_));
}

Workload& CudaDevice::empty_launch(Scope scope) {
  if (scope == Scope::library && library_launch_) return *library_launch_;
  return scope == Scope::stream ? plain_ : tools().side_launch;
}

void CudaDevice::empty_l2() {
  if (l2_filler_ == nullptr) {
    int gpu = 0;
    int l2_bytes = 0;
    LAUNCHBENCH_CHECK(cudaGetDevice(&gpu));
    LAUNCHBENCH_CHECK(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, gpu));
    l2_filler_bytes_ = 2 * static_cast<std::size_t>(l2_bytes);
    // In stream order, since cudaFree would wait for every stream.
    check(cudaMallocAsync(&l2_filler_, l2_filler_bytes_, stream_),
          "allocating twice the L2 cache's size, to empty it with");
    LAUNCHBENCH_CHECK(cudaMemsetAsync(l2_filler_, 0, l2_filler_bytes_, stream_));
  }
  check(launch_read_all(stream_, l2_filler_, l2_filler_bytes_), "emptying the L2 cache");
}

GateRecord& CudaDevice::record_of(std::uint64_t number) const {
  auto& records = memory_->mapped.get()->records;
  static_assert(std::tuple_size_v<decltype(GateLineMemory::records)> > capacity);
  return records.at(number % records.size());
}

void CudaDevice::queue(GateMode mode) {
  const std::uint64_t number = memory_->next++;
  GateRecord* record = &record_of(number);
  const Tools& kit = tools();
  if (mode != GateMode::stream) {
    record_the_end_of(mode == GateMode::library ? Scope::library : Scope::context, kit.all_work);
  }
  if (mode == GateMode::library || mode == GateMode::context) {
    LAUNCHBENCH_CHECK(cudaStreamWaitEvent(gated_, kit.all_work, 0));
  }
  if (mode == GateMode::witness) {
    // Before the gate, so that a launch which slips in between can't pass for another stream's.
    LAUNCHBENCH_CHECK(cudaStreamWaitEvent(kit.side, kit.all_work, 0));
    check(launch_witness(kit.side, record, number), "launching the gate");
  }
  check(launch_numbered_gate(gated_, &memory_->mapped.get()->opened, record, number,
                             mode == GateMode::witness),
        "launching the gate");
  if (mode == GateMode::stream) return;
  LAUNCHBENCH_CHECK(cudaEventRecord(kit.gate_end, gated_));
  kit.context.wait(kit.gate_end);
}

void CudaDevice::open(std::uint64_t number) noexcept {
  const std::atomic_ref opened(memory_->mapped.get()->opened);
  std::uint64_t earlier = opened;
  while (earlier < number && !opened.compare_exchange_weak(earlier, number)) {
  }
}

std::optional<std::uint64_t> CudaDevice::entry(std::uint64_t number) const {
  GateRecord& record = record_of(number);
  return load_shared(record.began) == number ? std::optional(record.entry) : std::nullopt;
}

std::optional<GateTimes> CudaDevice::times(std::uint64_t number) const {
  GateRecord& record = record_of(number);
  if (load_shared(record.ended) != number) return std::nullopt;
  // A witness that has not come by the gate's deadline is at least that late.
  const bool witnessed = load_shared(record.witnessed) == number;
  return GateTimes{.entry = record.entry,
                   .exit = record.exit,
                   .others_ended = witnessed ? record.others_ended : record.exit,
                   .timed_out = record.timed_out,
                   .interrupted = record.interrupted};
}

void CudaDevice::flush() { has_ended(cudaStreamQuery(gated_)); }

void CudaDevice::try_the_lock() {
  // A call in the legacy stream both keeps out and is kept out by one in any other.
  const bool is_legacy = gated_ == nullptr || gated_ == cudaStreamLegacy;
  LAUNCHBENCH_CHECK(cudaEventRecord(tools().all_work, is_legacy ? tools().side.get() : gated_));
}

}  // namespace launchbench

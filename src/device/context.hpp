// Contexts and captures, through the driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdint>

namespace launchbench {

// A handle to the context that is current on the thread that makes it.
class Context {
 public:
  Context();
  explicit Context(CUcontext handle) : handle_(handle) {}
  bool operator==(const Context&) const = default;

  [[nodiscard]] bool exists() const { return handle_ != nullptr; }
  [[nodiscard]] CUcontext handle() const { return handle_; }
  // No other context of this process, past or future, has the same.
  [[nodiscard]] std::uint64_t id() const;
  void make_current() const;

  // That of a stream which somebody else made.
  static Context of(cudaStream_t stream);

 private:
  CUcontext handle_ = nullptr;
};

// Makes a context current for as long as it lives.
class InContext {
 public:
  explicit InContext(const Context& context);
  ~InContext();
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;

 private:
  Context earlier_;
  bool has_changed_;
};

// Another thread's capture forbids waits and allocations to every thread that is not in this mode,
// and would be spoilt by one.
class BesideCaptures {
 public:
  BesideCaptures() { exchange(); }
  ~BesideCaptures() { exchange(); }
  BesideCaptures(const BesideCaptures&) = delete;
  BesideCaptures& operator=(const BesideCaptures&) = delete;

 private:
  void exchange() noexcept { exchange_(&mode_); }
  static decltype(&cuThreadExchangeStreamCaptureMode) find_exchange();

  decltype(&cuThreadExchangeStreamCaptureMode) exchange_ = find_exchange();
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

// Whether work for that stream would now be captured, or would spoil a capture.
bool is_capturing(cudaStream_t stream);

}  // namespace launchbench

// Calls that the driver has with the same arguments.
#include "driver_calls.hpp"

namespace cudart {

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return call<"cuStreamCreate">(stream, flags);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return call<"cuStreamDestroy">(stream); }
cudaError_t cudaStreamQuery(cudaStream_t stream) { return call<"cuStreamQuery">(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call<"cuStreamSynchronize">(stream);
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call<"cuStreamWaitEvent">(stream, event, flags);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call<"cuEventCreate">(event, flags);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return call<"cuEventDestroy">(event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call<"cuEventRecord">(event, stream);
}
cudaError_t cudaEventQuery(cudaEvent_t event) { return call<"cuEventQuery">(event); }
cudaError_t cudaEventSynchronize(cudaEvent_t event) { return call<"cuEventSynchronize">(event); }
cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t first, cudaEvent_t second) {
  return call<"cuEventElapsedTime">(ms, first, second);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return call_as_it_is<"cuThreadExchangeStreamCaptureMode">(mode);
}
cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return call<"cuStreamBeginCapture">(stream, mode);
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call<"cuStreamEndCapture">(stream, graph);
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return call<"cuGraphInstantiateWithFlags">(executable, graph, flags);
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  return call<"cuGraphLaunch">(graph, stream);
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return call<"cuGraphDestroy">(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph) {
  return call<"cuGraphExecDestroy">(graph);
}

cudaError_t cudaMalloc(void** block, size_t bytes) { return call<"cuMemAlloc">(block, bytes); }
cudaError_t cudaFree(void* block) { return call<"cuMemFree">(block); }
cudaError_t cudaHostAlloc(void** block, size_t bytes, unsigned flags) {
  return call<"cuMemHostAlloc">(block, bytes, flags);
}
cudaError_t cudaFreeHost(void* block) { return call<"cuMemFreeHost">(block); }
cudaError_t cudaMallocAsync(void** block, size_t bytes, cudaStream_t stream) {
  return call<"cuMemAllocAsync">(block, bytes, stream);
}
cudaError_t cudaFreeAsync(void* block, cudaStream_t stream) {
  return call<"cuMemFreeAsync">(block, stream);
}
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/) {
  return call<"cuMemcpy">(to, from, bytes);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return call<"cuMemcpyAsync">(to, from, bytes, stream);
}
cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return call<"cuMemsetD8">(to, value, bytes);
}
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return call<"cuMemsetD8Async">(to, value, bytes, stream);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace cudart

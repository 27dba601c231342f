// Captures, with the calls that they forbid, and graphs. A graph runs its nodes one after another.
#include <algorithm>

#include "exports.hpp"

namespace mock {
namespace {

using Graph = std::vector<Operation>;

thread_local CUstreamCaptureMode own_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

std::vector<std::shared_ptr<Capture>>& open_captures() {
  static auto* const captures = new std::vector<std::shared_ptr<Capture>>;
  return *captures;
}

void spoil(Capture& capture, CUresult status) {
  capture.is_invalid = true;
  throw Failure(status);
}

// The one, if any, that the legacy stream would have to follow.
Capture* blocking_capture(const Context& context) {
  if (open_captures().empty()) return nullptr;
  for (const Stream* stream : context.streams) {
    if (stream->capture && stream->flags == CU_STREAM_DEFAULT) return stream->capture.get();
  }
  return nullptr;
}

void exchange_mode(CUstreamCaptureMode* mode) { std::swap(*mode, own_mode); }

void begin_capture(CUstream handle, CUstreamCaptureMode mode) {
  Stream& stream = stream_of(handle);
  require(&stream != &stream.context->legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  require(!stream.capture, CUDA_ERROR_ILLEGAL_STATE);
  stream.capture = open_captures().emplace_back(std::make_shared<Capture>(Capture{&stream, mode}));
}

void end_capture(CUstream handle, Graph** graph) {
  const Stream& origin = stream_of(handle);
  const std::shared_ptr<Capture> capture = origin.capture;
  require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
  require(capture->origin == &origin, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
              capture->thread == std::this_thread::get_id(),
          CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
  for (Stream* stream : origin.context->streams) {
    if (stream->capture == capture) stream->capture = nullptr;
  }
  std::erase(open_captures(), capture);
  *graph = nullptr;
  require(!capture->is_invalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  *graph = new Graph(capture->operations);
}

void is_capturing(CUstream handle, CUstreamCaptureStatus* status) {
  const Stream& stream = stream_of(handle);
  require(&stream != &stream.context->legacy || blocking_capture(*stream.context) == nullptr,
          CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  if (!stream.capture) return;
  *status = stream.capture->is_invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                       : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

void create_graph(Graph** graph) { *graph = new Graph; }
void destroy_graph(const Graph* graph) { delete graph; }
void instantiate(Graph** executable, const Graph* graph) { *executable = new Graph(*graph); }

void add_kernel_node(Word* node, Graph* graph, const Word* /*dependencies*/, std::size_t /*count*/,
                     const CUDA_KERNEL_NODE_PARAMS* kernel) {
  graph->push_back(kernel_of(kernel->func, kernel->kernelParams));
  *node = graph->size();
}

void set_kernel_node(Graph* graph, Word node, const CUDA_KERNEL_NODE_PARAMS* kernel) {
  graph->at(node - 1) = kernel_of(kernel->func, kernel->kernelParams);
}

// It takes one place in the queue.
void launch_graph(const Graph* graph, CUstream handle) {
  require(graph != nullptr);
  Stream& stream = stream_of(handle);
  refuse_if_captured(stream);
  submit(stream, {.gap = gap_in_a_stream - gap_in_a_graph});
  for (Operation node : *graph) {
    node.gap = gap_in_a_graph;
    node.takes_a_place = false;
    enqueue(stream, std::move(node));
  }
}

}  // namespace

void refuse_if_captured(const Stream& stream) {
  if (stream.capture) spoil(*stream.capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

void refuse_beside_captures() {
  for (const auto& capture : open_captures()) {
    const CUstreamCaptureMode laxer = std::max(capture->mode, own_mode);
    if (laxer == CU_STREAM_CAPTURE_MODE_GLOBAL || (laxer == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL &&
                                                   capture->thread == std::this_thread::get_id())) {
      spoil(*capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
  }
}

void refuse_legacy_stream(const Context& context) {
  if (Capture* capture = blocking_capture(context))
    spoil(*capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
}

MOCK_EXPORT("cuThreadExchangeStreamCaptureMode", 10010, exchange_mode);
MOCK_EXPORT_BOTH("cuStreamBeginCapture_v2", "_ptsz", 10010, begin_capture);
MOCK_EXPORT_BOTH("cuStreamEndCapture", "_ptsz", 10000, end_capture);
MOCK_EXPORT_BOTH("cuStreamIsCapturing", "_ptsz", 10000, is_capturing);
MOCK_EXPORT("cuGraphCreate", 10000, create_graph);
MOCK_EXPORT("cuGraphDestroy", 10000, destroy_graph);
MOCK_EXPORT("cuGraphExecDestroy", 10000, destroy_graph);
MOCK_EXPORT("cuGraphAddKernelNode_v2", 12000, add_kernel_node);
MOCK_EXPORT("cuGraphExecKernelNodeSetParams_v2", 12000, set_kernel_node);
MOCK_EXPORT("cuGraphInstantiateWithFlags", 11040, instantiate);
MOCK_EXPORT_BOTH("cuGraphLaunch", "_ptsz", 10000, launch_graph);

}  // namespace mock

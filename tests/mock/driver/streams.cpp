// Streams, the order between them, and events.
#include <algorithm>
#include <map>
#include <set>

#include "exports.hpp"

namespace mock {
namespace {

std::set<const void*>& live_handles() {
  static auto* const handles = new std::set<const void*>;
  return *handles;
}

template <class T>
T& checked(T* handle) {
  require(live_handles().contains(handle), CUDA_ERROR_INVALID_HANDLE);
  return *handle;
}

Stream* new_stream(unsigned flags) {
  Context& context = current_context();
  return context.streams.emplace_back(new Stream{&context, flags});
}

// The legacy stream follows every blocking stream, and each of those follows it.
void follow_implicitly(Stream& stream) {
  Stream& legacy = stream.context->legacy;
  if (stream.flags != CU_STREAM_DEFAULT) return;
  if (&stream == &legacy) refuse_legacy_stream(*stream.context);
  for (Stream* other : stream.context->streams) {
    if (other == &stream || other->queue.empty() || other->flags != CU_STREAM_DEFAULT) continue;
    if (&stream != &legacy && other != &legacy) continue;
    const auto mark = std::make_shared<Mark::element_type>();
    enqueue(*other, marking(mark));
    enqueue(stream, awaiting(mark));
  }
}

void create_stream(Stream** stream, unsigned flags) {
  live_handles().insert(*stream = new_stream(flags));
}

void destroy_handle(const void* handle) {
  require(live_handles().erase(handle) == 1, CUDA_ERROR_INVALID_HANDLE);
}

void stream_flags(CUstream stream, unsigned* flags) { *flags = stream_of(stream).flags; }
void stream_context(CUstream stream, Context** context) { *context = stream_of(stream).context; }

void synchronize_stream(CUstream stream) {
  refuse_beside_captures();
  synchronize(stream_of(stream));
}

CUresult query_stream(CUstream handle) {
  refuse_beside_captures();
  refuse_if_captured(stream_of(handle));
  advance();
  return stream_of(handle).queue.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

struct Event {
  bool is_timed;
  Mark mark{};
  std::shared_ptr<Capture> capture{};
};

void create_event(Event** event, unsigned flags) {
  current_context();
  live_handles().insert(*event = new Event{(flags & CU_EVENT_DISABLE_TIMING) == 0});
}

void destroy_event(const Event* event) {
  destroy_handle(event);
  delete event;
}

void record_event(Event* handle, CUstream stream) {
  Event& event = checked(handle);
  event.capture = stream_of(stream).capture;
  if (event.capture) return;
  event.mark = std::make_shared<Mark::element_type>();
  Operation operation = marking(event.mark);
  operation.takes_a_place = event.is_timed;
  operation.gap = event.is_timed ? gap_in_a_stream : 0;
  submit(stream_of(stream), std::move(operation));
}

void await_event(CUstream stream, Event* handle) {
  const Event& event = checked(handle);
  if (event.capture) {
    require(event.capture->origin->capture == event.capture, CUDA_ERROR_CAPTURED_EVENT);
    stream_of(stream).capture = event.capture;
  } else if (event.mark) {
    require(!stream_of(stream).capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    submit(stream_of(stream), awaiting(event.mark));
  }
}

CUresult query_event(Event* event) {
  refuse_beside_captures();
  require(!checked(event).capture, CUDA_ERROR_CAPTURED_EVENT);
  advance();
  return !event->mark || event->mark->has_value() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

void synchronize_event(Event* event) {
  if (query_event(event) != CUDA_SUCCESS)
    wait_until([mark = event->mark] { return mark->has_value(); });
}

void elapsed_time(float* ms, Event* first, Event* second) {
  const auto time_of = [](Event* event) {
    require(query_event(event) == CUDA_SUCCESS, CUDA_ERROR_NOT_READY);
    require(event->is_timed && event->mark, CUDA_ERROR_INVALID_HANDLE);
    return event->mark->value_or(0);
  };
  *ms = static_cast<float>(time_of(second) - time_of(first)) / 1e6F;
}

}  // namespace

Stream& stream_of(CUstream handle) {
  if (handle == nullptr) handle = is_per_thread_call() ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  if (handle == CU_STREAM_LEGACY) return current_context().legacy;
  if (handle != CU_STREAM_PER_THREAD) return checked(reinterpret_cast<Stream*>(handle));
  static thread_local auto& own = *new std::map<const Context*, Stream*>;
  Stream*& stream = own[&current_context()];
  if (stream == nullptr) stream = new_stream(CU_STREAM_DEFAULT);
  return *stream;
}

Operation marking(const Mark& mark) {
  return {.finish = [mark](Time start, Time) { return *mark = start; },
          .takes_a_place = false,
          .gap = 0};
}

Operation awaiting(const Mark& mark) {
  const auto finish = [mark](Time start, Time) {
    return *mark ? std::max<std::optional<Time>>(*mark, start) : std::nullopt;
  };
  return {.finish = finish, .takes_a_place = false, .gap = 0};
}

void submit(Stream& stream, Operation operation) {
  if (stream.capture) {
    require(!stream.capture->is_invalid, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    stream.capture->operations.push_back(std::move(operation));
    return;
  }
  static const long depth = setting("MOCK_CUDA_DEPTH", 1024);
  if (operation.takes_a_place && stream.places >= depth) {
    wait_until([&] { return stream.places < depth; });
  }
  follow_implicitly(stream);
  enqueue(stream, std::move(operation));
  advance();  // last, so that a shut gate is seen to be shut with this behind it
}

void synchronize(Stream& stream) {
  refuse_if_captured(stream);
  const auto mark = std::make_shared<Mark::element_type>();
  submit(stream, marking(mark));
  wait_until([&] { return mark->has_value(); }, stream.earliest_end);
}

MOCK_EXPORT("cuStreamCreate", 2000, create_stream);
MOCK_EXPORT("cuStreamDestroy_v2", 4000, destroy_handle);
MOCK_EXPORT_BOTH("cuStreamGetFlags", "_ptsz", 5050, stream_flags);
MOCK_EXPORT_BOTH("cuStreamGetCtx", "_ptsz", 9020, stream_context);
MOCK_EXPORT_BOTH("cuStreamSynchronize", "_ptsz", 2000, synchronize_stream);
MOCK_EXPORT_BOTH("cuStreamQuery", "_ptsz", 2000, query_stream);
MOCK_EXPORT_BOTH("cuStreamWaitEvent", "_ptsz", 3020, await_event);
MOCK_EXPORT("cuEventCreate", 2000, create_event);
MOCK_EXPORT("cuEventDestroy_v2", 4000, destroy_event);
MOCK_EXPORT_BOTH("cuEventRecord", "_ptsz", 2000, record_event);
MOCK_EXPORT("cuEventQuery", 2000, query_event);
MOCK_EXPORT("cuEventSynchronize", 2000, synchronize_event);
MOCK_EXPORT("cuEventElapsedTime", 2000, elapsed_time);

}  // namespace mock

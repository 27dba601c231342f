// The driver's entry points that the recorder wraps, from CUDA 12.0 to 13.5.
#pragma once

#include <array>
#include <cstdint>

#include "recorder/format.hpp"

namespace launchbench::recorder {

// How the arguments say what is launched, copied or set.
enum class Form : std::uint8_t {
  plain,
  launch,     // a function, a grid, a block and shared memory
  launch_ex,  // a CUlaunchConfig and a function
  // For these five, `subject` is the size and `other` the host's or the first pointer.
  upload,
  download,
  on_device,
  unified,  // a destination and a source, each anywhere
  fill,
  fill_2d,
  copy_2d,   // a CUDA_MEMCPY2D
  copy_3d,   // a CUDA_MEMCPY3D, or one with peers
  batch,     // arrays of destinations, sources and sizes, and their length
  batch_3d,  // a length, and an array of CUDA_MEMCPY3D_BATCH_OP
  single_3d,
};

// Positions of arguments count from 0.
inline constexpr std::int8_t absent = -1;
inline constexpr std::int8_t default_stream = -2;

struct Call {
  const char* name;  // as cuGetProcAddress takes it
  int suffix;        // the N of its symbol's _vN, or 1
  int since;         // the version from which cuGetProcAddress gives this signature
  Kind kind;
  std::int8_t stream = absent;
  std::int8_t subject = absent;
  Form form = Form::plain;
  std::int8_t other = absent;
};

inline constexpr int newest_known_version = 13050;

// clang-format off
inline constexpr auto table = std::to_array<Call>({
    {"", 1, 0, Kind::unknown},
    {"cuGetProcAddress", 1, 11030, Kind::look_up},
    {"cuGetProcAddress", 2, 12000, Kind::look_up},

    {"cuLaunchKernel", 1, 4000, Kind::kernel, 8, 0, Form::launch},
    {"cuLaunchCooperativeKernel", 1, 9000, Kind::kernel, 8, 0, Form::launch},
    {"cuLaunchKernelEx", 1, 11060, Kind::kernel, absent, 1, Form::launch_ex},
    {"cuLaunch", 1, 2000, Kind::kernel, default_stream, 0},
    {"cuLaunchGrid", 1, 2000, Kind::kernel, default_stream, 0},
    {"cuLaunchGridAsync", 1, 2000, Kind::kernel, 3, 0},
    {"cuGraphLaunch", 1, 10000, Kind::graph, 1, 0},

    {"cuMemcpy", 1, 4000, Kind::copy, default_stream, 2, Form::unified},
    {"cuMemcpyAsync", 1, 4000, Kind::copy, 3, 2, Form::unified},
    {"cuMemcpyWithAttributesAsync", 1, 13020, Kind::copy, 4, 2, Form::unified},
    {"cuMemcpyHtoD", 2, 3020, Kind::copy, default_stream, 2, Form::upload, 1},
    {"cuMemcpyHtoDAsync", 2, 3020, Kind::copy, 3, 2, Form::upload, 1},
    {"cuMemcpyHtoA", 2, 3020, Kind::copy, default_stream, 3, Form::upload, 2},
    {"cuMemcpyHtoAAsync", 2, 3020, Kind::copy, 4, 3, Form::upload, 2},
    {"cuMemcpyDtoH", 2, 3020, Kind::copy, default_stream, 2, Form::download, 0},
    {"cuMemcpyDtoHAsync", 2, 3020, Kind::copy, 3, 2, Form::download, 0},
    {"cuMemcpyAtoH", 2, 3020, Kind::copy, default_stream, 3, Form::download, 0},
    {"cuMemcpyAtoHAsync", 2, 3020, Kind::copy, 4, 3, Form::download, 0},
    {"cuMemcpyDtoD", 2, 3020, Kind::copy, default_stream, 2, Form::on_device},
    {"cuMemcpyDtoDAsync", 2, 3020, Kind::copy, 3, 2, Form::on_device},
    {"cuMemcpyDtoA", 2, 3020, Kind::copy, default_stream, 3, Form::on_device},
    {"cuMemcpyAtoD", 2, 3020, Kind::copy, default_stream, 3, Form::on_device},
    {"cuMemcpyAtoA", 2, 3020, Kind::copy, default_stream, 4, Form::on_device},
    {"cuMemcpyPeer", 1, 4000, Kind::copy, default_stream, 4, Form::on_device},
    {"cuMemcpyPeerAsync", 1, 4000, Kind::copy, 5, 4, Form::on_device},
    {"cuMemcpy2D", 2, 3020, Kind::copy, default_stream, absent, Form::copy_2d},
    {"cuMemcpy2DUnaligned", 2, 3020, Kind::copy, default_stream, absent, Form::copy_2d},
    {"cuMemcpy2DAsync", 2, 3020, Kind::copy, 1, absent, Form::copy_2d},
    {"cuMemcpy3D", 2, 3020, Kind::copy, default_stream, absent, Form::copy_3d},
    {"cuMemcpy3DAsync", 2, 3020, Kind::copy, 1, absent, Form::copy_3d},
    {"cuMemcpy3DPeer", 1, 4000, Kind::copy, default_stream, absent, Form::copy_3d},
    {"cuMemcpy3DPeerAsync", 1, 4000, Kind::copy, 1, absent, Form::copy_3d},
    {"cuMemcpyBatchAsync", 1, 12080, Kind::copy, 8, absent, Form::batch},
    {"cuMemcpyBatchAsync", 2, 13000, Kind::copy, 7, absent, Form::batch},
    {"cuMemcpy3DBatchAsync", 1, 12080, Kind::copy, 4, absent, Form::batch_3d},
    {"cuMemcpy3DBatchAsync", 2, 13000, Kind::copy, 3, absent, Form::batch_3d},
    {"cuMemcpy3DWithAttributesAsync", 1, 13020, Kind::copy, 2, absent, Form::single_3d},
    {"cuFabricCpyBatchAsync", 1, 13050, Kind::copy, 3, 0, Form::on_device},
    {"cuMemBatchDecompressAsync", 1, 12060, Kind::copy, 4, 1, Form::on_device},
    {"cuMemPrefetchAsync", 1, 8000, Kind::copy, 3, 1, Form::on_device},
    {"cuMemPrefetchAsync", 2, 12020, Kind::copy, 4, 1, Form::on_device},
    {"cuMemPrefetchBatchAsync", 1, 13000, Kind::copy, 7, 2, Form::on_device},
    {"cuMemDiscardAndPrefetchBatchAsync", 1, 13000, Kind::copy, 7, 2, Form::on_device},

    {"cuMemsetD8", 2, 3020, Kind::memset, default_stream, 2, Form::fill, 0},
    {"cuMemsetD16", 2, 3020, Kind::memset, default_stream, 2, Form::fill, 0},
    {"cuMemsetD32", 2, 3020, Kind::memset, default_stream, 2, Form::fill, 0},
    {"cuMemsetD8Async", 1, 3020, Kind::memset, 3, 2, Form::fill, 0},
    {"cuMemsetD16Async", 1, 3020, Kind::memset, 3, 2, Form::fill, 0},
    {"cuMemsetD32Async", 1, 3020, Kind::memset, 3, 2, Form::fill, 0},
    {"cuMemsetD2D8", 2, 3020, Kind::memset, default_stream, 3, Form::fill_2d, 0},
    {"cuMemsetD2D16", 2, 3020, Kind::memset, default_stream, 3, Form::fill_2d, 0},
    {"cuMemsetD2D32", 2, 3020, Kind::memset, default_stream, 3, Form::fill_2d, 0},
    {"cuMemsetD2D8Async", 1, 3020, Kind::memset, 5, 3, Form::fill_2d, 0},
    {"cuMemsetD2D16Async", 1, 3020, Kind::memset, 5, 3, Form::fill_2d, 0},
    {"cuMemsetD2D32Async", 1, 3020, Kind::memset, 5, 3, Form::fill_2d, 0},

    {"cuStreamWaitValue32", 1, 8000, Kind::stream_operation, 0},
    {"cuStreamWaitValue32", 2, 11070, Kind::stream_operation, 0},
    {"cuStreamWaitValue64", 1, 9000, Kind::stream_operation, 0},
    {"cuStreamWaitValue64", 2, 11070, Kind::stream_operation, 0},
    {"cuStreamWriteValue32", 1, 8000, Kind::stream_operation, 0},
    {"cuStreamWriteValue32", 2, 11070, Kind::stream_operation, 0},
    {"cuStreamWriteValue64", 1, 9000, Kind::stream_operation, 0},
    {"cuStreamWriteValue64", 2, 11070, Kind::stream_operation, 0},
    {"cuStreamBatchMemOp", 1, 8000, Kind::stream_operation, 0},
    {"cuStreamBatchMemOp", 2, 11070, Kind::stream_operation, 0},
    {"cuSignalExternalSemaphoresAsync", 1, 10000, Kind::stream_operation, 3},
    {"cuWaitExternalSemaphoresAsync", 1, 10000, Kind::stream_operation, 3},
    {"cuMemDiscardBatchAsync", 1, 13000, Kind::stream_operation, 4},
    {"cuMemMapArrayAsync", 1, 11010, Kind::stream_operation, 2},
    {"cuStreamAttachMemAsync", 1, 6000, Kind::stream_operation, 0},

    {"cuLaunchHostFunc", 1, 10000, Kind::host_function, 0},
    {"cuLaunchHostFunc", 2, 13010, Kind::host_function, 0},
    {"cuStreamAddCallback", 1, 5000, Kind::host_function, 0},

    {"cuEventRecord", 1, 2000, Kind::record_event, 1, 0},
    {"cuEventRecordWithFlags", 1, 11010, Kind::record_event, 1, 0},
    {"cuCtxRecordEvent", 1, 12050, Kind::record_event, absent, 1},
    {"cuGreenCtxRecordEvent", 1, 12040, Kind::record_event, absent, 1},
    {"cuStreamWaitEvent", 1, 3020, Kind::await_event, 0, 1},
    {"cuCtxWaitEvent", 1, 12050, Kind::await_event, absent, 1},
    {"cuGreenCtxWaitEvent", 1, 12040, Kind::await_event, absent, 1},

    {"cuStreamSynchronize", 1, 2000, Kind::wait_for_stream, 0},
    {"cuEventSynchronize", 1, 2000, Kind::wait_for_event, absent, 0},
    {"cuCtxSynchronize", 1, 2000, Kind::wait_for_context},
    {"cuCtxSynchronize", 2, 13000, Kind::wait_for_context},
    {"cuStreamQuery", 1, 2000, Kind::query_stream, 0},
    {"cuEventQuery", 1, 2000, Kind::query_event, absent, 0},

    {"cuMemAlloc", 2, 3020, Kind::allocate, absent, 1},
    {"cuMemAllocPitch", 2, 3020, Kind::allocate},
    {"cuMemAllocManaged", 1, 6000, Kind::allocate, absent, 1},
    {"cuMemAllocHost", 2, 3020, Kind::allocate, absent, 1},
    {"cuMemHostAlloc", 1, 2020, Kind::allocate, absent, 1},
    {"cuMemHostRegister", 2, 6050, Kind::allocate, absent, 1},
    {"cuMemCreate", 1, 10020, Kind::allocate, absent, 1},
    {"cuArrayCreate", 2, 3020, Kind::allocate},
    {"cuArray3DCreate", 2, 3020, Kind::allocate},
    {"cuMipmappedArrayCreate", 1, 5000, Kind::allocate},
    {"cuMemAllocAsync", 1, 11020, Kind::allocate, 2, 1},
    {"cuMemAllocFromPoolAsync", 1, 11020, Kind::allocate, 3, 1},
    {"cuMemFree", 2, 3020, Kind::free, absent, 0},
    {"cuMemFreeHost", 1, 2000, Kind::free, absent, 0},
    {"cuMemHostUnregister", 1, 4000, Kind::free, absent, 0},
    {"cuArrayDestroy", 1, 2000, Kind::free, absent, 0},
    {"cuMipmappedArrayDestroy", 1, 5000, Kind::free, absent, 0},
    {"cuMemFreeAsync", 1, 11020, Kind::free, 1, 0},

    {"cuModuleLoad", 1, 2000, Kind::load},
    {"cuModuleLoadData", 1, 2000, Kind::load},
    {"cuModuleLoadDataEx", 1, 2010, Kind::load},
    {"cuModuleLoadFatBinary", 1, 2000, Kind::load},
    {"cuLibraryLoadData", 1, 12000, Kind::load},
    {"cuLibraryLoadFromFile", 1, 12000, Kind::load},

    {"cuStreamBeginCapture", 1, 10000, Kind::begin_capture, 0},
    {"cuStreamBeginCapture", 2, 10010, Kind::begin_capture, 0},
    {"cuStreamBeginCaptureToGraph", 1, 12030, Kind::begin_capture, 0},
    {"cuStreamBeginRecaptureToGraph", 1, 13030, Kind::begin_capture, 0},
    {"cuStreamBeginCaptureToCig", 1, 13010, Kind::begin_capture, 0},
    {"cuStreamEndCapture", 1, 10000, Kind::end_capture},
    {"cuStreamEndCaptureToCig", 1, 13010, Kind::end_capture},

    {"cuStreamDestroy", 2, 4000, Kind::destroy, absent, 0},
    {"cuCtxDestroy", 2, 4000, Kind::destroy},
    {"cuGreenCtxDestroy", 1, 12040, Kind::destroy},
    {"cuDevicePrimaryCtxReset", 2, 11000, Kind::destroy},
});
// clang-format on

static_assert(table.size() <= 256, "Record::call is a byte");

}  // namespace launchbench::recorder

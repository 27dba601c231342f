// The recorder's records, read in the program itself. Each case needs a process of its own, and is
// named by the first argument. With none, it lists them.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <thread>

#include "mock/client.hpp"
#include "recorder/api.hpp"
#include "recording/reader.hpp"

#define CHECK(condition) require(condition, #condition, __LINE__)

namespace {

using namespace launchbench;  // NOLINT(google-build-using-namespace)
using mockcuda::check;
using mockcuda::launch;
using recorder::Api;
using recorder::Feature;
using Records = std::vector<Record>;

constexpr std::uint64_t gap_ns = 500;  // before each of the mock's kernels

void require(bool holds, const char* text, int line) {
  if (!holds) throw std::runtime_error("line " + std::to_string(line) + ": " + text);
}

const Api& api() {
  auto* preloaded =
      reinterpret_cast<const Api* (*)()>(dlsym(RTLD_DEFAULT, recorder::preloaded_api));
  return preloaded != nullptr ? *preloaded() : recorder::own_api;
}

Records record(const std::function<void()>& calls, const Api& with = api()) {
  CHECK(with.attach() == nullptr);
  Reader reader(*with.open(), Reader::From::now);
  for (const Feature each : {Feature::calls, Feature::stacks}) with.want(each, true);
  calls();
  for (const Feature each : {Feature::calls, Feature::stacks}) with.want(each, false);
  Records records;
  reader.drain(records);
  CHECK(reader.lost() == 0 && with.blind_spot() == nullptr);
  std::erase_if(records, [](const Record& each) { return each.kind >= Kind::sample; });
  return records;
}

template <class Function>
Function* in_library(const char* library, const char* name, int flags = RTLD_LAZY) {
  void* found = dlsym(dlopen(library, flags), name);
  CHECK(found != nullptr);
  return reinterpret_cast<Function*>(found);
}

void sees_a_library(bool is_used_before, int flags) {
  const auto wait = [&] {
    CHECK(in_library<int()>("libcuda_library.so", "wait_in_every_way", flags)() == 0);
  };
  if (is_used_before) wait();
  CHECK(std::ranges::count_if(record(wait), is_a_wait) == 5);
}

void leaves_dlsym_as_it_was() {
  record([] {});
  const auto next = in_library<void*(const char*)>("libcuda_library.so", "look_up_next");
  const auto any = in_library<void*(const char*)>("libcuda_library.so", "look_up_default");
  // The library is not in the global scope, so only it finds itself, and not as the next.
  CHECK(any("look_up_next") == reinterpret_cast<void*>(next));
  CHECK(dlsym(RTLD_DEFAULT, "look_up_next") == nullptr && next("look_up_next") == nullptr);
  CHECK(next("cuDeviceGet") == reinterpret_cast<void*>(cuDeviceGet));
  dlerror();
  CHECK(any("cuDeviceGet") != nullptr && dlerror() == nullptr);
  CHECK(any("cuNothing") == nullptr && dlerror() != nullptr);
}

void tells_the_default_streams_apart() {
  static auto* volatile by_symbol =
      in_library<CUresult(CUstream)>("libcuda.so.1", "cuStreamSynchronize_ptsz");
  const Records records = record([&] {
    check(cuStreamSynchronize(nullptr));
    check(by_symbol(CU_STREAM_LEGACY));
    check(cuStreamSynchronize(CU_STREAM_PER_THREAD));
    void* function = nullptr;
    for (const char* name : {"cuStreamSynchronize", "cuStreamQuery"}) {
      check(cuGetProcAddress(name, &function, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                             nullptr));
      check(reinterpret_cast<CUresult (*)(CUstream)>(function)(nullptr));
    }
  });
  CHECK(records.size() == 5);
  for (std::size_t i = 0; i < records.size(); ++i) {
    CHECK(records[i].stream % 8 == (i < 2 ? recorder::legacy_stream : recorder::per_thread_stream));
  }
}

// The stream and the parameters are passed on the stack.
void passes_on_arguments_and_results() {
  CUstream stream = nullptr;
  check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  const auto launch_with_block = [&](unsigned threads) {
    return cuLaunchKernel(mockcuda::kernel("kernel"), 1, 1, 1, threads, 1, 1, 0, stream, nullptr,
                          nullptr);
  };
  const auto calls = [&] {
    CHECK(launch_with_block(1024) == CUDA_SUCCESS);
    CHECK(launch_with_block(1025) == CUDA_ERROR_INVALID_VALUE);
    CHECK(cuLaunchKernelEx(nullptr, nullptr, nullptr, nullptr) == CUDA_ERROR_INVALID_VALUE);
    CHECK(cuMemcpy2DAsync(nullptr, stream) == CUDA_ERROR_INVALID_VALUE);
    std::thread([] {
      CUcontext context = nullptr;
      CHECK(cuCtxSynchronize() == CUDA_ERROR_INVALID_CONTEXT);
      CHECK(cuCtxGetCurrent(&context) == CUDA_SUCCESS && context == nullptr);
    }).join();
  };
  const Records records = record(calls);
  CHECK(records.size() == 1 && records[0].stream == reinterpret_cast<std::uint64_t>(stream));
  CHECK(records[0].subject == reinterpret_cast<std::uint64_t>(mockcuda::kernel("kernel")));
  calls();
}

void tells_native_stacks_apart() {
  const Records records = record([] {
    for (int i = 0; i < 3; ++i) {
      launch();
      launch();
    }
  });
  CHECK(records.size() == 6 && records[0].stack != records[1].stack);
  for (std::size_t i = 2; i < records.size(); ++i) CHECK(records[i].stack == records[i % 2].stack);
  const Log log(*api().open());
  CHECK(log.text(log.frames(records[0].stack).at(0).file).ends_with("native_cases"));
}

void times_work_behind_the_long_gate() {
  launch();
  api().want(Feature::no_samples, true);
  record([] {
    CHECK(api().load_gate());
    api().begin_hold();
    for (int i = 0; i < 2000; ++i) launch(10'000);  // more than the queue holds
    mockcuda::synchronize();
    api().end_hold();
  });
  std::size_t count = 0;
  bool is_whole = false;
  const recorder::Stretch* stretches = api().stretches(&count, &is_whole);
  CHECK(stretches != nullptr && is_whole);
  // A host that stands still is taken for blocked, and its stretch then includes idle time.
  std::uint64_t work = 0;
  std::uint64_t least_excess = UINT64_MAX;
  for (const auto& each : std::span(stretches, count)) {
    const std::uint64_t time = each.end - each.begin - each.empty;
    least_excess = std::min(least_excess, time - (each.work * (10'000 + gap_ns)));
    work += each.work;
  }
  CHECK(work == 2000 && count > 1 && least_excess == 0);
}

// As when a Python program also has the C++ library.
void works_beside_a_second_copy() {
  const Api& second =
      *in_library<const Api*()>("launchbench-recorder.so", recorder::preloaded_api)();
  Records inner;
  const Records outer =
      record([&] { inner = record([] { launch(); }, second); }, recorder::own_api);
  CHECK(std::ranges::count_if(inner, runs_work) == 1 &&
        std::ranges::count_if(outer, runs_work) >= 1);
}

void survives_fork_exec_and_exit() {
  record([] {
    for (int i = 0; i < 2; ++i) {
      std::thread([] {
        for (mockcuda::use();;) launch(20'000);
      }).detach();
    }
    for (int i = 0; i < 6; ++i) {
      const pid_t child = fork();
      if (child == 0 && i % 2 == 0) execlp("true", "true", nullptr);
      if (child == 0) std::exit(0);
      int status = 1;
      CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    std::exit(0);
  });
}

}  // namespace

int main(int count, char** arguments) try {
  const std::map<std::string, void (*)()> cases{
      {"library_in_use", [] { sees_a_library(true, RTLD_LAZY); }},
      {"library_that_arrives", [] { sees_a_library(false, RTLD_NOW); }},
      {"library_that_binds_to_its_own", [] { sees_a_library(false, RTLD_LAZY | RTLD_DEEPBIND); }},
      {"dlsym", leaves_dlsym_as_it_was},
      {"default_streams", tells_the_default_streams_apart},
      {"arguments", passes_on_arguments_and_results},
      {"native_stacks", tells_native_stacks_apart},
      {"long_gate", times_work_behind_the_long_gate},
      {"second_copy", works_beside_a_second_copy},
      {"fork_exec_exit", survives_fork_exec_and_exit}};
  if (count < 2) {
    for (const auto& each : cases) std::puts(each.first.c_str());
    return 0;
  }
  mockcuda::use();
  cases.at(arguments[1])();
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}

// The C++ library's counts and measurements, on the mock.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <launchbench/launchbench.hpp>
#include <memory>

#include "mock/client.hpp"

namespace {

using launchbench::Counts;

class Library : public testing::Test {
 protected:
  void SetUp() override {
    mockcuda::use();
    mockcuda::launch();
  }
};

constexpr int line_of_the_wait = __LINE__ + 5;
void read_back() {
  const launchbench::DeviceArray<int> value;
  int host = 0;
  for (int i = 0; i < 3; ++i) {
    cudaMemcpy(&host, value, sizeof host, cudaMemcpyDeviceToHost);
  }
}

// It is looked up before anything has asked for a count.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): that moment is what is tested
const auto kept_on_the_heap =
    std::make_unique<void*>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuCtxSynchronize"));

TEST_F(Library, SeesCallsThroughAPointerOnTheHeap) {
  const auto synchronise = reinterpret_cast<CUresult (*)()>(*kept_on_the_heap);
  EXPECT_EQ(launchbench::count(synchronise).waits, 1);
}

TEST_F(Library, CountsACallable) {
  const CUdeviceptr memory = mockcuda::allocate();
  const Counts counts = launchbench::count([&] {
    for (int i = 0; i < 5; ++i) mockcuda::launch();
    mockcuda::item(memory);
    mockcuda::allocate();
  });
  EXPECT_EQ(counts.launches, 5);
  EXPECT_EQ(counts.copies, 1);
  EXPECT_EQ(counts.waits, 1);
  EXPECT_EQ(counts.allocations, 1);
}

TEST_F(Library, NamesTheProgramsOwnLineWithTheMostFirst) {
  const launchbench::Site site = launchbench::count(read_back).wait_sites.at(0);
  EXPECT_TRUE(site.file.ends_with("library_test.cpp")) << site.file;
  EXPECT_EQ(site.line, line_of_the_wait);
  EXPECT_EQ(site.function, "read_back");
  EXPECT_EQ(site.call, "cuMemcpy");
  EXPECT_EQ(site.count, 3);
}

TEST_F(Library, ThrowsPastALimitUnlessTheWaitIsAllowed) {
  EXPECT_THROW(launchbench::expect({.waits = 2}, read_back), launchbench::LimitExceeded);
  const launchbench::Limits limits{.waits = 0, .allocations = 0, .allow = {"read_back"}};
  EXPECT_EQ(launchbench::expect(limits, read_back).copies, 3);
}

TEST_F(Library, MeasuresAnOperationThatWaits) {
  const launchbench::Readings readings = launchbench::measure_latency([](cudaStream_t stream) {
    mockcuda::launch(300'000, stream);
    cudaStreamSynchronize(stream);
    mockcuda::launch(100'000, stream);
  });
  EXPECT_EQ(readings.figure("launches").value, 2);
  EXPECT_EQ(readings.figure("waits").value, 1);
  EXPECT_NEAR(readings.figure("device").value, 400'000, 4000);
}

}  // namespace

// What the recorder makes in the driver stays for the life of the process.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:libcuda.so"; }

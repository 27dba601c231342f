// mock_loop STEPS [CALLS_A_SECOND]: a program for the mock driver that knows nothing of
// launchbench. A step is 1,000 launches and a read-back. It prints its launches, and the calls that
// it made a second.
#include <chrono>
#include <iostream>
#include <string>
#include <thread>

#include "mock/client.hpp"

namespace {

constexpr int launches_in_a_step = 1000;
constexpr int calls_in_a_step = launches_in_a_step + 2;

[[gnu::noinline]] void step(CUdeviceptr result) {
  for (int i = 0; i < launches_in_a_step; ++i) mockcuda::launch(100);
  mockcuda::item(result);
}

}  // namespace

int main(int argc, char** argv) try {
  using Seconds = std::chrono::duration<double>;
  const std::int64_t steps = argc > 1 ? std::stoll(argv[1]) : 1;
  const Seconds period(argc > 2 ? calls_in_a_step / std::stod(argv[2]) : 0);
  mockcuda::use();
  const CUdeviceptr result = mockcuda::allocate();
  const auto begin = std::chrono::steady_clock::now();
  for (std::int64_t i = 0; i < steps; ++i) {
    std::this_thread::sleep_until(begin + (i * period));
    step(result);
  }
  const Seconds took = std::chrono::steady_clock::now() - begin;
  std::cout << steps * launches_in_a_step << ' '
            << static_cast<double>(steps * calls_in_a_step) / took.count() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

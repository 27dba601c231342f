#include "watch/live_analysis.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <atomic>
#include <fstream>
#include <optional>

#include "os/signals.hpp"

namespace launchbench::watch {
namespace {

// For all processes together. Past it the rings are left to overflow, which is counted.
constexpr std::size_t most_backlog = (64U << 20U) / sizeof(Record);
std::atomic<std::size_t> total_backlog{0};

// How long the process's main thread has been ready to run and not running.
std::optional<std::int64_t> ns_without_a_cpu(int pid) {
  std::ifstream file(fmt::format("/proc/{}/schedstat", pid));
  std::int64_t running = 0;
  std::int64_t waiting = 0;
  return file >> running >> waiting ? std::optional(waiting) : std::nullopt;
}

template <class Turn>
std::jthread repeat_every(std::chrono::milliseconds period, Turn turn) {
  const SignalsBlocked for_the_new_thread;
  return std::jthread([=](const std::stop_token& end) {
    pthread_setname_np(pthread_self(), "launchbench");
    for (; !end.stop_requested(); std::this_thread::sleep_for(period)) turn();
  });
}

}  // namespace

LiveAnalysis::LiveAnalysis(const recorder::Shared& shared, Reader::From from,
                           const Program& program, Window window)
    : shared_(shared),
      program_(program),
      reader_(shared, from),
      analysis_(shared, program, window),
      first_without_a_cpu_(ns_without_a_cpu(program.pid).value_or(0)),
      reading_thread_(repeat_every(std::chrono::milliseconds(5),
                                   [this] {
                                     if (total_backlog < most_backlog) read();
                                   })),
      analysing_thread_(repeat_every(std::chrono::milliseconds(20), [this] {
        const std::scoped_lock lock(analysing_);
        catch_up();
      })) {}

LiveAnalysis::~LiveAnalysis() {
  reading_thread_ = {};
  analysing_thread_ = {};
  for (const Batch& batch : backlog_) total_backlog -= batch.records.size();
}

void LiveAnalysis::read() {
  const std::scoped_lock lock(reading_);
  const std::int64_t now = shared_.clock.now();
  drained_.clear();
  reader_.drain(drained_);
  total_backlog += drained_.size();
  if (!backlog_.empty() && backlog_.back().records.empty()) backlog_.pop_back();
  backlog_.push_back({drained_, now});
}

void LiveAnalysis::catch_up() {
  std::deque<Batch> batches;
  {
    const std::scoped_lock lock(reading_);
    batches.swap(backlog_);
  }
  for (; !batches.empty(); batches.pop_front()) {
    try {
      if (!failure_) analysis_.add(batches.front().records, batches.front().now);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
    }
    total_backlog -= batches.front().records.size();
  }
  if (const auto waited = ns_without_a_cpu(program_.pid)) {
    const auto elapsed = static_cast<double>(shared_.clock.now() - began_);
    cpu_share_ =
        std::clamp(1 - (static_cast<double>(*waited - first_without_a_cpu_) / elapsed), 0., 1.);
  }
}

std::vector<Entry> LiveAnalysis::entries(bool is_final) {
  const std::scoped_lock lock(analysing_);
  read();
  catch_up();
  if (failure_) std::rethrow_exception(failure_);
  const std::uint64_t lost = [&] {
    const std::scoped_lock also(reading_);
    return reader_.lost();
  }();
  std::vector<Entry> entries;
  for (Json& json : analysis_.entries(lost, is_final)) {
    entries.push_back(make_entry(std::move(json), shared_, cpu_share_));
    entries.back().has_ended = is_final;
  }
  return entries;
}

std::vector<Entry> LiveAnalysis::so_far() { return entries(/*is_final=*/false); }

std::vector<Entry> LiveAnalysis::finish() {
  reading_thread_ = {};
  analysing_thread_ = {};
  return entries(/*is_final=*/true);
}

}  // namespace launchbench::watch

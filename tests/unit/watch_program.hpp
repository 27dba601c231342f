// A made-up program on a made-up GPU, which writes the records that the recorder would.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "recorder/table.hpp"
#include "watch/analysis.hpp"

namespace launchbench::made_up {

using Ns = std::int64_t;
using recorder::Id;
inline constexpr Ns us = 1000;
inline constexpr Ns ms = 1000 * us;

struct Line {
  std::string file;
  int line;
  std::string function = "main";
};

struct Machine {
  Ns stream_gap = 1200;
  Ns graph_gap = 200;
  Ns latency = 3 * us;
  Ns wait_return = 3 * us;
  std::size_t depth = 1024;
  bool takes_samples = true;
  double sample_scale = 1;  // what a sample reads, over the truth
  double sample_noise = 0;
};

class Program {
 public:
  static constexpr std::uint64_t legacy = 0x1000 + recorder::legacy_stream;
  static constexpr std::uint64_t stream(std::uint64_t number) { return 0x2000 + (16 * number); }

  explicit Program(Machine machine = {}) : machine_(machine) {
    shared_->rank = -1;
    shared_->queue_limit = static_cast<int>(machine.depth);
    for (const auto& [shape, gap] : {std::pair(recorder::chain_in_a_stream, machine.stream_gap),
                                     {recorder::chain_in_a_graph, machine.graph_gap}}) {
      if (machine.takes_samples) sample(shape, now, now, gap * recorder::chain_length);
    }
  }

  Id text(const std::string& bytes) {
    const auto [place, is_new] = texts_.try_emplace(bytes, words_used_);
    if (is_new) {
      shared_->log.at(words_used_) = static_cast<std::uint32_t>(bytes.size());
      bytes.copy(reinterpret_cast<char*>(&shared_->log.at(words_used_ + 1)), bytes.size());
      words_used_ += static_cast<Id>(1 + ((bytes.size() + 3) / 4));
    }
    return place->second;
  }

  // A Python stack, outermost first.
  Id stack(const std::vector<Line>& lines) {
    std::string bytes;
    for (const Line& each : lines) {
      const recorder::Frame frame{text(each.file), text(each.function),
                                  static_cast<std::uint64_t>(each.line)};
      bytes.insert(0, reinterpret_cast<const char*>(&frame), sizeof frame);
    }
    return text(bytes);
  }
  Id line(int number) {
    Id& id = lines_[number];
    return id != 0 ? id : id = stack({{"/home/ada/train.py", number}});
  }

  // The host takes `host` for it, of which the call itself is the last 4 µs.
  void launch(Id at, Ns host, Ns device, std::uint64_t in = stream(0), Kind kind = Kind::kernel,
              unsigned flags = 0) {
    const auto function = static_cast<std::uint64_t>(device);
    device = static_cast<Ns>(static_cast<double>(device) * slowdown);
    now += host;
    const Ns begin = now - std::min(host, 4 * us);
    std::vector<Ns>& ends = ends_[in];
    if (ends.size() >= machine_.depth) now = std::max(now, ends[ends.size() - machine_.depth]);
    const Ns done = queue(in, now, device, flags);

    Record& record = write(kind, begin, at, in, function, flags);
    record.shape = static_cast<std::uint32_t>((at * 7919ULL) + function) << 3U | 4U;
    const int uses = uses_[record.shape]++;
    const bool is_due = now - last_sample_ > 4 * ms && random_() % 4 == 0;
    if (!machine_.takes_samples || uses == 0 || (uses > 2 && !is_due)) return;
    last_sample_ = now;
    const double noise = std::uniform_real_distribution(-1.0, 1.0)(random_) * machine_.sample_noise;
    const double time =
        static_cast<double>(device + machine_.stream_gap) * (machine_.sample_scale + noise);
    sample(record.shape, begin, done, static_cast<Ns>(time));
  }

  // The monitor looks about once in a millisecond. Stack 0 is a native program's.
  void pause(Id at, Ns time, unsigned flags = 0) {
    for (Ns look = now + (50 * us); (look = next_look(look)) < now + time; ++look) {
      records.push_back({.begin = look - ms,
                         .end = look,
                         .stream = 0,
                         .subject = 0,
                         .stack = at,
                         .shape = 0,
                         .thread = 0,
                         .call = 0,
                         .kind = Kind::pause,
                         .flags = static_cast<std::uint8_t>(flags),
                         .gpu = 0});
    }
    now += time;
  }

  void wait(Id at) { wait_until(drained(), Kind::wait_for_context, at, 0, 0); }
  void wait_for_stream(Id at, std::uint64_t in) {
    wait_until(tails_[in], Kind::wait_for_stream, at, in, 0);
  }
  void wait_for_event(Id at, std::uint64_t event) {
    wait_until(events_[event], Kind::wait_for_event, at, 0, event);
  }

  // As PyTorch's .item(): a copy to pageable memory, and then a synchronisation.
  void read_back(Id at, std::uint64_t bytes = 4, Ns device = us) {
    using namespace recorder::flag;  // NOLINT(google-build-using-namespace)
    const Ns begin = now += 5 * us;
    now = queue(stream(0), now, device, 0) + machine_.wait_return;
    write(Kind::copy, begin, at, stream(0), bytes, waits | host_memory | download).shape = 12;
    now += 2 * us;
    write(Kind::wait_for_stream, now - us, at, stream(0), 0, waits | ends_a_wait);
  }

  void allocate(Id at, Ns time) {
    write(Kind::allocate, std::exchange(now, now + time), at, 0, 1024, 0);
  }
  void free(Id at, Ns time) {
    write(Kind::free, std::exchange(now, drained() + time), at, 0, 1, recorder::flag::waits);
  }

  void record_event(Id at, std::uint64_t event, std::uint64_t in) {
    events_[event] = tails_[in];
    write(Kind::record_event, std::exchange(now, now + us), at, in, event, 0);
  }
  void await_event(Id at, std::uint64_t event, std::uint64_t in) {
    tails_[in] = std::max(tails_[in], events_[event]);
    write(Kind::await_event, std::exchange(now, now + us), at, in, event, 0);
  }
  void range(const std::string& name) { write(Kind::range, now, 0, 0, text(name), 0); }
  void name_kernel(Ns device, const std::string& name) {
    write(Kind::kernel_name, now, text(name), 0, static_cast<std::uint64_t>(device), 0);
  }

  // A call that ends now.
  Record& write(Kind kind, Ns begin, Id at, std::uint64_t in, std::uint64_t subject,
                unsigned flags) {
    const auto* row = std::ranges::find(recorder::table, kind, &recorder::Call::kind);
    return records.emplace_back(
        Record{.begin = begin,
               .end = now,
               .stream = in,
               .subject = subject,
               .stack = at,
               .shape = 0,
               .thread = thread,
               .call = static_cast<std::uint8_t>(row - recorder::table.begin()),
               .kind = kind,
               .flags = static_cast<std::uint8_t>(flags),
               .gpu = gpu});
  }

  [[nodiscard]] Ns drained() const {
    Ns time = now;
    for (const auto& [in, tail] : tails_) time = std::max(time, tail);
    return time;
  }

  // In the order in which they arrive, a few at a time.
  std::vector<Json> entries(std::size_t chunk = watch::Analysis::usual_chunk,
                            watch::Window window = {}) {
    std::ranges::stable_sort(records, {}, &Record::end);
    watch::Analysis analysis(*shared_, {.pid = 7, .name = "train.py", .start = start}, window,
                             chunk);
    for (std::size_t at = 0; at < records.size(); at += 500) {
      const auto some =
          std::span(records).subspan(at, std::min<std::size_t>(500, records.size() - at));
      analysis.add(some, some.back().end);
    }
    return analysis.entries(0, true);
  }
  Json entry(std::size_t chunk = watch::Analysis::usual_chunk) { return entries(chunk).at(0); }
  recorder::Shared& shared() { return *shared_; }

  static constexpr Ns start = 1000 * ms;
  Ns now = start + ms;
  double slowdown = 1;  // of the device
  Id thread = 1;
  std::uint8_t gpu = 0;
  std::vector<Record> records;

 private:
  static constexpr Ns period = 937'013;  // of the monitor

  struct Unmap {
    void operator()(recorder::Shared* memory) const { munmap(memory, sizeof *memory); }
  };

  Ns queue(std::uint64_t in, Ns launched, Ns device, unsigned flags) {
    const bool is_blocking = (flags & recorder::flag::blocking_stream) != 0;
    Ns ready = std::max(tails_[in], is_blocking ? tails_[legacy] : 0);
    if (in == legacy) ready = std::max(ready, blocking_tail_);
    const Ns done = tails_[in] =
        std::max(launched + machine_.latency, ready + machine_.stream_gap) + device;
    if (is_blocking) blocking_tail_ = std::max(blocking_tail_, done);
    ends_[in].push_back(done);
    return done;
  }

  void wait_until(Ns done, Kind kind, Id at, std::uint64_t in, std::uint64_t subject) {
    write(kind, std::exchange(now, std::max(now, done) + machine_.wait_return), at, in, subject,
          recorder::flag::waits);
  }

  static Ns next_look(Ns time) { return (time + period - 1) / period * period; }

  void sample(std::uint32_t shape, Ns launched, Ns done, Ns time) {
    constexpr Id empty = 1500;
    const Ns seen = next_look(done);
    records.push_back({.begin = std::max(launched, seen - period),
                       .end = seen,
                       .stream = static_cast<std::uint64_t>(launched),
                       .subject = static_cast<std::uint64_t>(time + empty),
                       .stack = empty,
                       .shape = shape,
                       .thread = 0,
                       .call = 0,
                       .kind = Kind::sample,
                       .flags = 0,
                       .gpu = gpu});
  }

  Machine machine_;
  std::unique_ptr<recorder::Shared, Unmap> shared_{
      static_cast<recorder::Shared*>(mmap(nullptr, sizeof(recorder::Shared), PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))};
  Id words_used_ = 1;
  std::map<std::string, Id> texts_;
  std::map<int, Id> lines_;
  std::map<std::uint64_t, Ns> tails_;
  std::map<std::uint64_t, std::vector<Ns>> ends_;
  std::map<std::uint64_t, Ns> events_;
  std::map<std::uint32_t, int> uses_;
  Ns blocking_tail_ = 0;
  Ns last_sample_ = 0;
  std::mt19937 random_{1};
};

// The largest gain that is promised for that cause.
inline double gain(const Json& entry, const std::string& cause) {
  for (const Json& remedy : entry.at("remedies")) {
    if (remedy.at("cause") == cause) return remedy.at("speedup");
  }
  return 1;
}

inline double share(const Json& entry, const std::string& cause) {
  return entry.at("account").at(cause).get<double>() / entry.at("span_ns").get<double>();
}

}  // namespace launchbench::made_up

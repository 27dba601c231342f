#include "recording/reader.hpp"

#include <algorithm>
#include <cstring>

#include "recorder/table.hpp"

namespace launchbench {

using recorder::Ring;

std::string_view Log::text(std::uint64_t id) const {
  const auto& log = shared_->log;
  if (id == 0 || id >= log.size()) return {};
  constexpr std::size_t longest = 8192;  // two stacks joined, or a text, are shorter
  const std::size_t room = std::min((log.size() - id - 1) * sizeof log[0], longest);
  return {reinterpret_cast<const char*>(log.data() + id + 1), std::min<std::size_t>(log[id], room)};
}

std::vector<recorder::Frame> Log::frames(recorder::Id stack) const {
  const std::string_view bytes = text(stack);
  std::vector<recorder::Frame> frames(bytes.size() / sizeof(recorder::Frame));
  std::copy_n(bytes.begin(), frames.size() * sizeof(recorder::Frame),
              reinterpret_cast<char*>(frames.data()));
  return frames;
}

recorder::ThreadInfo Log::thread(recorder::Id id) const {
  recorder::ThreadInfo info{};
  text(id).copy(reinterpret_cast<char*>(&info), sizeof info - 1);  // The name stays terminated.
  return info;
}

std::string Log::call_of(const Record& record) const {
  if (record.kind == Kind::unknown || record.kind == Kind::wait_outside) {
    return std::string(text(record.subject));
  }
  return record.call < recorder::table.size() ? recorder::table.at(record.call).name : "";
}

Reader::Reader(const recorder::Shared& shared, From from)
    : shared_(shared), read_(shared.rings.size()) {
  if (from == From::the_beginning) return;
  earlier_without_a_ring_ = shared.calls_without_a_ring;
  for (std::size_t i = 0; i < shared.rings_used; ++i) read_.at(i) = shared.rings.at(i).written;
}

void Reader::drain(std::vector<Record>& records) {
  // The writer may be in the middle of the place after its last record.
  const auto oldest_whole = [](std::uint64_t written) {
    return written >= Ring::capacity ? written - Ring::capacity + 1 : 0;
  };
  for (std::size_t i = 0; i < std::min<std::size_t>(shared_.rings_used, read_.size()); ++i) {
    const Ring& ring = shared_.rings[i];
    const std::uint64_t end = ring.written.load(std::memory_order_acquire);
    if (end <= read_[i]) continue;
    const std::uint64_t begin = std::max(read_[i], oldest_whole(end));
    const auto first = std::ssize(records);
    for (std::uint64_t at = begin; at < end; ++at) {
      records.push_back(ring.records[at % Ring::capacity]);
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    const std::uint64_t whole = std::clamp(oldest_whole(ring.written), begin, end);
    records.erase(records.begin() + first,
                  records.begin() + first + static_cast<std::ptrdiff_t>(whole - begin));
    overwritten_ += whole - read_[i];
    read_[i] = end;
  }
}

std::uint64_t Reader::lost() const {
  return overwritten_ + shared_.calls_without_a_ring - earlier_without_a_ring_;
}

void sort_by_end(std::span<Record> records) {
  if (!std::ranges::is_sorted(records, {}, &Record::end)) {
    std::ranges::stable_sort(records, {}, &Record::end);
  }
}

}  // namespace launchbench

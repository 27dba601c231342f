// Numbers one GPU's streams and events, and says how each call orders them.
#pragma once

#include <unordered_map>
#include <vector>

#include "watch/calls/call.hpp"

namespace launchbench::watch {

class Markers {
 public:
  static constexpr Marker first_stream = 4;
  static constexpr Marker first_event = first_stream + 256;
  static constexpr Marker count = first_event + 4096;

  // Sets the call's effect and its markers.
  void order(const Record& record, Call& call);

 private:
  // When they run out, the oldest is given to the next handle.
  class Numbers {
   public:
    Numbers(Marker first, Marker end) : first_(first), handles_(end - first) {}
    Marker of(std::uint64_t handle);

   private:
    Marker first_;
    std::vector<std::uint64_t> handles_;
    std::size_t given_ = 0;
    std::unordered_map<std::uint64_t, Marker> numbers_;
  };

  Marker stream_of(const Record& record);
  Marker all_of_stream(const Record& record);
  void queue(const Record& record, Effect effect, Call& call);

  Numbers streams_{first_stream, first_event};
  Numbers events_{first_event, count};
};

}  // namespace launchbench::watch

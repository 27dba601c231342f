// What the real waits say about when work ended.
#pragma once

#include <span>

#include "watch/calls/call.hpp"

namespace launchbench::watch {

// A wait may return so long after its work has ended. Any more is not explained.
inline constexpr Ns longest_return = 15'000;

// Whether it is a wait that returns as soon as its work has ended. A poll may sleep between its
// queries, and a free has work of its own.
bool returns_at_once(const Call& call);

// Work ended before any wait for it returned, and before any work that depends on it did. And a
// wait that blocked did so because the last of its work had not ended.
void bound_by_waits(std::span<Call> calls);

}  // namespace launchbench::watch

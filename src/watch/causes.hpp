// The causes that a GPU's time is divided among, and which of them is the limit. They are those of
// `launchplot timeline`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace launchbench::watch {

using Ns = std::int64_t;

enum class Cause : std::uint8_t {
  // The GPU works. Where these overlap, the first counts.
  kernels,
  copies,
  collectives,
  // It is idle.
  launches,
  waits,
  allocations,
  input,
  host_work,
  tracer,  // the recorder's gates
  unknown,
};

inline constexpr std::array all_causes{
    Cause::kernels,     Cause::copies, Cause::collectives, Cause::launches, Cause::waits,
    Cause::allocations, Cause::input,  Cause::host_work,   Cause::tracer,   Cause::unknown};

// The reasons for idleness that a change to the program can remove.
inline constexpr std::array host_causes{Cause::launches, Cause::waits, Cause::allocations,
                                        Cause::input, Cause::host_work};

constexpr bool is_work(Cause cause) { return cause <= Cause::collectives; }
const char* to_string(Cause cause);

class Account {
 public:
  Ns& operator[](Cause cause) { return times_[static_cast<std::size_t>(cause)]; }
  Ns operator[](Cause cause) const { return times_[static_cast<std::size_t>(cause)]; }
  Account& operator+=(const Account& other);

  [[nodiscard]] Ns total() const;
  [[nodiscard]] Ns work() const;
  [[nodiscard]] Cause largest_on_the_host() const;
  // `is_paced_by_host`: a remedy on the host gains more than any faster GPU would.
  [[nodiscard]] Cause limit(bool is_paced_by_host) const;

 private:
  std::array<Ns, all_causes.size()> times_{};
};

}  // namespace launchbench::watch

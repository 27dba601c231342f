// Records this process's calls to the driver, for as long as it lives.
#pragma once

#include <unistd.h>

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <vector>

#include "recorder/api.hpp"
#include "recording/reader.hpp"

namespace launchbench {

// Some calls were not seen, so no count can be given.
class NotRecorded : public std::runtime_error {
 public:
  explicit NotRecorded(const std::string& cause)
      : std::runtime_error("the check could not be made: " + cause) {}
};

// The preloaded one, if the process is being watched, and else the one that is linked in.
const recorder::Api& the_recorder();

// Wraps the driver, for the rest of the process's life. Throws NotRecorded.
const recorder::Shared& attach_recorder();

// Says that calls through a pointer on the heap may be missed, and is empty after the first time.
// It is no error, since cuDNN keeps such pointers without calling them.
std::string take_warning_of_the_heap();

class Wanted {
 public:
  explicit Wanted(recorder::Feature feature) : feature_(feature) {
    the_recorder().want(feature, true);
  }
  // A forked child's recorder has started afresh.
  ~Wanted() {
    if (getpid() == process_) the_recorder().want(feature_, false);
  }
  Wanted(const Wanted&) = delete;
  Wanted& operator=(const Wanted&) = delete;

 private:
  recorder::Feature feature_;
  pid_t process_ = getpid();
};

class Recording {
 public:
  using Consumer = std::function<void(std::vector<Record>&)>;

  // A thread of its own empties the rings in time, and hands the records to `consume`, if given.
  explicit Recording(Consumer consume = {});
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  // Those that no consumer has had, in the order in which they ended. Throws NotRecorded if any
  // were lost, or if the program made a call that the recorder does not understand.
  std::vector<Record> take();
  // Hands the consumer all that there is, and then runs `use` while it gets no more.
  void settle(const std::function<void()>& use);

  [[nodiscard]] const Log& log() const { return log_; }
  [[nodiscard]] std::int64_t now() const { return log_.shared().clock.now(); }
  [[nodiscard]] bool is_in_a_child() const { return getpid() != process_; }

 private:
  struct Drain;

  Log log_{attach_recorder()};
  pid_t process_ = getpid();
  std::unique_ptr<Drain> drain_;
};

}  // namespace launchbench

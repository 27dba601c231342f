// The socket through which each recorded process hands over its shared memory.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "recorder/api.hpp"

namespace launchbench {

// Letting go of it tells the process to stop recording.
struct StopRecording {
  void operator()(recorder::Shared* shared) const;
};

struct RecordedProcess {
  int pid = 0;
  std::vector<std::string> command;  // perhaps only its beginning
  std::int64_t start = 0;
  std::unique_ptr<recorder::Shared, StopRecording> shared;
  std::string failure;  // why there is no `shared`
};

class Listener {
 public:
  Listener();

  [[nodiscard]] const std::string& name() const { return name_; }
  // Those that have come, or else come within that time. Other users' are turned away.
  std::vector<RecordedProcess> receive(int patience_ms);

 private:
  struct Connection {
    Descriptor link;
    int pid;
  };

  std::string name_;
  Descriptor socket_;
  std::vector<Connection> connections_;  // that have sent nothing yet
};

}  // namespace launchbench

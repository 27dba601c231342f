// launchbench.watch(): the command's analysis, of this process. See _native.pyi.
#include "interpreter.hpp"

#include "recording/recording.hpp"
#include "watch/live_analysis.hpp"

namespace launchbench::python {
namespace {

class Watching {
 public:
  explicit Watching(const std::string& name)
      : analysis_(std::make_unique<watch::LiveAnalysis>(
            shared_, Reader::From::now, watch::Program{process_, name, shared_.clock.now()},
            watch::Window{})) {
    for (const auto each :
         {recorder::Feature::calls, recorder::Feature::stacks, recorder::Feature::samples}) {
      wanted_.push_back(std::make_unique<Wanted>(each));
    }
  }
  // A forked child has neither the threads nor the memory.
  ~Watching() {
    if (getpid() != process_) (void)analysis_.release();  // NOLINT(bugprone-unused-return-value)
  }
  Watching(const Watching&) = delete;
  Watching& operator=(const Watching&) = delete;

  Object result(bool is_final) {
    // The samples go first, which collects the last of them.
    while (is_final && !wanted_.empty()) wanted_.pop_back();
    Json json{{"entries", Json::array()}};
    if (getpid() == process_) {
      const WithoutGil released;
      if (const char* cause = the_recorder().blind_spot()) json["blind_spot"] = cause;
      const auto entries = is_final ? analysis_->finish() : analysis_->so_far();
      for (const watch::Entry& entry : entries) json["entries"].push_back(entry.json);
      if (!entries.empty()) {
        RunHeader header = watch::header_for(entries.front());
        header.duration = Clock::now() - began_;
        json["header"] = describe_run(header);
      }
    }
    return to_python(to_text(json));
  }

 private:
  const recorder::Shared& shared_ = attach_recorder();
  pid_t process_ = getpid();
  Clock::time_point began_ = Clock::now();
  std::unique_ptr<watch::LiveAnalysis> analysis_;
  std::vector<std::unique_ptr<Wanted>> wanted_;
};

}  // namespace

PyObject* start_watching(PyObject* /*module*/, PyObject* name) {
  return entry_point([&] {
    const char* text = PyBytes_AsString(name);
    if (text == nullptr) pass_on_error();
    return to_capsule(std::make_unique<Watching>(text));
  });
}

PyObject* watched_so_far(PyObject* /*module*/, PyObject* watching) {
  return entry_point([&] { return from_capsule<Watching>(watching).result(/*is_final=*/false); });
}

PyObject* finish_watching(PyObject* /*module*/, PyObject* watching) {
  return entry_point([&] { return from_capsule<Watching>(watching).result(/*is_final=*/true); });
}

}  // namespace launchbench::python

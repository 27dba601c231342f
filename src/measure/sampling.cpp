#include "measure/sampling.hpp"

#include <algorithm>
#include <optional>

#include "core/errors.hpp"
#include "device/nvtx.hpp"

namespace launchbench {
namespace {

void loop(const MeterConfig& config, int most, int least, Duration budget,
          const std::function<void()>& step) {
  const int count = config.settings.brief ? std::min(most, 20) : most;
  const auto begin = Clock::now();
  for (int i = 0; i < count && (i < least || Clock::now() - begin < budget); ++i) {
    config.stop->check();
    step();
  }
}

}  // namespace

void run_plan(const MeterConfig& config, const Plan& plan,
              const std::function<void(bool keep)>& take, int least) {
  if (plan.warm_up > 0) {
    const nvtx::Range range("warm-up");
    loop(config, plan.warm_up, 1, plan.budget / 10, [&] { take(false); });
  }
  const nvtx::Range range("samples");
  loop(config, plan.samples, least, plan.budget, [&] {
    std::optional<nvtx::Range> one;
    if (config.settings.sample_ranges) one.emplace("sample");
    take(true);
  });
}

Readings sample(const MeterConfig& config, const Plan& plan,
                const std::function<void(Readings&)>& take, int least) {
  return retaking([&] {
    Readings warm_up;
    Readings kept;
    run_plan(config, plan, [&](bool keep) { take(keep ? kept : warm_up); }, least);
    return kept;
  });
}

Readings sample(const Plan& plan, const std::function<void(Readings&)>& take) {
  return sample(default_config(), plan, take);
}

std::string ended_early_note(const std::string& reason) {
  return "The later repetitions were skipped: " + reason + ".";
}

Readings repeat(const std::function<Readings()>& repetition) {
  Readings all;
  for (int i = 0; i < default_config().settings.repetitions; ++i) {
    try {
      all.merge(retaking(repetition));
    } catch (const Skip& skip) {
      if (i == 0) throw;
      all.note("ended_early", ended_early_note(skip.what()));
      break;
    }
  }
  return all;
}

}  // namespace launchbench

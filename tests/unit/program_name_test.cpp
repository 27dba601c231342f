#include "watch/program_name.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace launchbench {
namespace {

TEST(ProgramName, IsPythonsScriptOrModuleAndElseTheExecutable) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"./build/solver", "in.py"}, "solver"},
      {{"/usr/bin/python3.12", "-u", "src/train.py", "-m", "big"}, "train.py"},
      {{"python", "-X", "dev", "-Wignore", "app/"}, "app"},
      {{"python", "-um", "torch.distributed.run"}, "torch.distributed.run"},
      {{"python3", "-mserve"}, "serve"},
      {{"python3", "-c", "import a", "b.py"}, "python"},
      {{"python3", "-m"}, "python"},
      {{}, "program"}};
  for (const auto& [command, name] : cases) EXPECT_EQ(watch::program_name(command), name);
}

}  // namespace
}  // namespace launchbench

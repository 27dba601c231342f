#include "recording/sources.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace launchbench {
namespace {

TEST(Sources, InstalledPackagesAreToldFromTheUsersFiles) {
  const auto folder = std::filesystem::path(testing::TempDir()) / std::to_string(getpid());
  std::filesystem::create_directories(folder / "pkg-1.dist-info");
  std::ofstream(folder / "pkg-1.dist-info/RECORD") << "pkg/ops.py,sha256=x,1\n";
  EXPECT_TRUE(is_installed(folder / "pkg/ops.py"));
  EXPECT_TRUE(is_installed("/home/a/env/lib/python3.12/site-packages/torch/optim/sgd.py"));
  EXPECT_TRUE(is_installed("/usr/lib/python3.12/json/__init__.py"));
  EXPECT_TRUE(is_installed("<frozen runpy>"));
  EXPECT_TRUE(is_installed("<shim>"));  // Python 3.12's own frame
  EXPECT_FALSE(is_installed(folder / "train.py"));
  EXPECT_FALSE(is_installed(folder / "models/net.py"));
  EXPECT_FALSE(is_installed("<stdin>"));
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace launchbench

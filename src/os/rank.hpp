// This process's place in a torchrun, mpirun or srun job, from the launcher's variables.
#pragma once

#include <optional>

namespace launchbench {

struct Rank {
  int rank = 0;
  int size = 1;
  int local_rank = 0;
  int local_size = 1;

  [[nodiscard]] int device(int gpus) const { return local_rank % gpus; }
  // Whether device() gives another rank on this host the same GPU, if all see the same ones.
  [[nodiscard]] bool shares_gpu(int gpus) const {
    return local_rank >= gpus || local_rank + gpus < local_size;
  }
};

std::optional<Rank> find_rank();

}  // namespace launchbench

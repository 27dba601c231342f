// This process's place in a torchrun, mpirun or srun job, from the launcher's variables.
#pragma once

#include <array>
#include <optional>

namespace launchbench {

// Innermost first: a launcher inherits the variables of the one that started it. Slurm is last.
struct RankVariables {
  const char* rank;
  const char* size;
  const char* local_rank;
  const char* local_size;
};

inline constexpr std::array<RankVariables, 4> launchers{{
    {"RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
     "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
}};
inline constexpr const char* slurms_rank = "SLURM_PROCID";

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

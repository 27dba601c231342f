// Waits that are not a single call of the driver's.
#pragma once

#include "recorder/process.hpp"

namespace launchbench::recorder {

// Whether to record this query. Only one that finds the work finished is, and it stands for the run
// that it ends.
bool follow_poll(Thread& thread, Record& record, CUresult result);

// Marks a call that only ends a wait, such as the synchronisation that follows a copy.
void join_with_earlier_wait(Thread& thread, Record& record);

// See Api.
std::int64_t begin_wait_outside();
void end_wait_outside(std::int64_t begin, const char* name);

}  // namespace launchbench::recorder

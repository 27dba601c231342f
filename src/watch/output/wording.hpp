// An entry's conclusions and caveats, in words.
#pragma once

#include <string>

#include "results/json.hpp"
#include "watch/output/diagnosis.hpp"
#include "watch/output/entry.hpp"

namespace launchbench::watch {

std::string number_text(double count);
// Such as "1 wait", "0.25 waits" and "1,200 waits".
std::string counted(double count, const std::string& noun, const std::string& plural = "");
std::string time_text(const Json& ns);
std::string percent_text(double share);

// Both read the entry's figures and tables.
Json sentences_of(const Json& entry, const Diagnosis& diagnosis);
Json notes_of(const Json& entry, const Diagnosis& diagnosis, const Sites& sites);

}  // namespace launchbench::watch

#include <filesystem>

#include "watch/analysis.hpp"

namespace launchbench::watch {
namespace {

void drop_folders(Json& path) {
  if (path.is_string()) path = std::filesystem::path(path.get<std::string>()).filename().string();
}

void anonymize_place(Json& place) {
  if (place.contains("file")) drop_folders(place["file"]);
  if (place.contains("source")) place["source"] = "";
  if (place.contains("origin") && place["origin"].is_object())
    drop_folders(place["origin"]["file"]);
}

}  // namespace

// The advice and the sentences name no folder, and quote no source.
void anonymize(Json& entry) {
  drop_folders(entry.at("program"));
  for (const char* table :
       {"wait_sites", "graph_blockers", "pauses", "remedies", "lines", "functions", "frames"}) {
    for (Json& place : entry.at(table)) anonymize_place(place);
  }
}

}  // namespace launchbench::watch

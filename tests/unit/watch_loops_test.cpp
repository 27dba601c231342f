// The loops that `launchplot timeline` is held to as well, and random ones of the same form.
#include <gtest/gtest.h>

#include <fstream>

#include "unit/watch_program.hpp"

namespace launchbench::made_up {
namespace {

const Json& loop_cases() {
  static const Json cases = Json::parse(std::ifstream(LOOP_CASES));
  return cases;
}

Ns in_ns(const Json& microseconds) { return std::llround(microseconds.get<double>() * us); }

Machine machine_of_the_cases() {
  const Json& constants = loop_cases().at("constants");
  return {.stream_gap = in_ns(constants.at("stream_gap_us")),
          .graph_gap = in_ns(constants.at("graph_gap_us")),
          .latency = in_ns(constants.at("launch_latency_us")),
          .wait_return = in_ns(constants.at("wait_return_us")),
          .depth = constants.at("queue_depth")};
}

const std::map<std::string, std::vector<std::string>>& actions_by_cause() {
  static const std::map<std::string, std::vector<std::string>> actions{
      {"waits", {"wait"}},
      {"allocations", {"allocate", "free"}},
      {"host_work", {"work"}},
      {"input", {"input"}},
      {"launches", {}}};
  return actions;
}

void act(Program& program, const Json& action, int line, int step) {
  const Id at = program.line(line);
  if (action.contains("launch")) {
    program.launch(at, in_ns(action["launch"]), in_ns(action["device"]),
                   Program::stream(action["stream"]));
  } else if (action.contains("work")) {
    program.pause(at, in_ns(action["work"]));
  } else if (action.contains("wait")) {
    program.wait(at);
  } else if (action.contains("allocate")) {
    program.allocate(at, in_ns(action["allocate"]));
  } else if (action.contains("free")) {
    program.free(at, in_ns(action["free"]));
  } else {
    const Id loader =
        program.stack({{"/home/ada/train.py", line},
                       {"/v/site-packages/torch/utils/data/dataloader.py", 700, "__next__"},
                       {"/usr/lib/python3.12/queue.py", 180, "get"}});
    const Ns delivered = Program::start + ms + ((step + 1) * in_ns(action["input"]));
    program.pause(loader, std::max<Ns>(delivered - program.now, 0), recorder::flag::asleep);
  }
}

// Each launch has a line of its own, without which a step of equal launches would have no end.
Program play(const Json& loop, const std::vector<std::string>& without = {}) {
  Program program(machine_of_the_cases());
  for (int step = 0; step < loop.at("steps"); ++step) {
    int line = 0;
    for (const Json& action : loop.at("step")) {
      if (std::ranges::any_of(without,
                              [&](const std::string& key) { return action.contains(key); }))
        continue;
      for (int i = action.value("times", 1); i > 0; --i) act(program, action, ++line, step);
    }
  }
  return program;
}

Json random_loop(unsigned seed) {
  std::mt19937 random(seed);
  const auto between = [&](int least, int most) {
    return std::uniform_int_distribution(least, most)(random);
  };
  Json step = Json::array();
  for (int part = between(1, 3); part > 0; --part) {
    const std::array devices{2, 20, 200};
    step.push_back({{"launch", 10},
                    {"device", devices.at(random() % 3)},
                    {"stream", random() % 2},
                    {"times", between(5, 20)}});
    const std::array<Json, 4> others{
        Json{{"wait", true}}, {{"work", between(900, 4000)}}, {{"allocate", 300}}, {{"free", 300}}};
    for (const Json& other : others) {
      if (random() % 3 == 0) step.push_back(other);
    }
  }
  return {{"steps", 50}, {"step", step}};
}

void expect_sums(const Json& entry) {
  const auto sum_of = [&](const char* table, const char* key) {
    Ns sum = 0;
    for (const Json& row : entry.at(table)) sum += row.at(key).get<Ns>();
    return sum;
  };
  Ns total = 0;
  for (const Json& time : entry.at("account")) {
    EXPECT_GE(time, 0);
    total += time.get<Ns>();
  }
  EXPECT_EQ(total, entry.at("span_ns"));
  EXPECT_EQ(total, sum_of("step_blocks", "time_ns"));
  for (const char* key : {"host_ns", "idle_ns", "launches"}) {
    EXPECT_EQ(sum_of("lines", key), sum_of("functions", key));
    EXPECT_EQ(sum_of("lines", key), sum_of("stacks", key));
  }
}

}  // namespace

TEST(WatchedLoops, HaveTheLimitsAndGainsOfTheSharedCases) {
  const double tolerance = loop_cases().at("tolerance");
  for (const Json& loop : loop_cases().at("loops")) {
    SCOPED_TRACE(loop.at("name").get<std::string>());
    const Json entry = play(loop).entry();
    EXPECT_EQ(entry.at("limit"), loop.at("limit"));
    EXPECT_GE(entry.at("steps"), loop.at("steps").get<int>() - 3);
    const double pace = loop.at("pace_us").get<double>() * us;
    EXPECT_NEAR(entry.at("pace_ns"), pace, 0.01 * pace);
    for (const auto& [cause, actions] : actions_by_cause()) {
      const double expected = loop.at("gains").value(cause, 1.0);
      EXPECT_NEAR(gain(entry, cause), expected, tolerance * expected) << cause;
    }
    expect_sums(entry);
  }
}

TEST(WatchedLoops, GainWhatPlayingThemWithoutTheCauseGains) {
  for (unsigned seed = 0; seed < 15; ++seed) {
    const Json loop = random_loop(seed);
    SCOPED_TRACE(loop.dump());
    Program program = play(loop);
    const Json entry = program.entry();
    const auto time_of = [](const Program& played) {
      return static_cast<double>(played.drained() - Program::start - ms);
    };
    for (const char* cause : {"waits", "allocations", "host_work"}) {
      const double real = time_of(program) / time_of(play(loop, actions_by_cause().at(cause)));
      EXPECT_NEAR(gain(entry, cause), real, 0.1 * real) << cause;
    }
    for (const Json& remedy : entry.at("remedies")) EXPECT_GE(remedy.at("speedup"), 1);
    expect_sums(entry);
  }
}

TEST(WatchedLoops, AreTheSameInSmallChunks) {
  for (unsigned seed = 20; seed < 30; ++seed) {
    Json loop = random_loop(seed);
    loop["steps"] = 100;
    loop["step"].push_back({{"wait", true}});
    SCOPED_TRACE(loop.dump());
    Program program = play(loop);
    const Json whole = program.entry();
    const Json chunked = program.entry(800);
    for (const char* key : {"launches", "waits", "allocations", "step_launches", "limit"}) {
      EXPECT_EQ(whole.at(key), chunked.at(key)) << key;
    }
    EXPECT_NEAR(whole.at("steps"), chunked.at("steps"), 1);  // They may begin at another call.
    for (const auto& [cause, actions] : actions_by_cause()) {
      EXPECT_NEAR(share(whole, cause), share(chunked, cause), 0.005) << cause;
      EXPECT_NEAR(gain(whole, cause), gain(chunked, cause), 0.01 * gain(whole, cause)) << cause;
    }
    expect_sums(chunked);
  }
}

}  // namespace launchbench::made_up

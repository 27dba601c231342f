// Which loop is taken for the step, and what is kept out of it.
#include <gtest/gtest.h>

#include "unit/watch_program.hpp"

namespace launchbench::made_up {
namespace {

// Eight layers of three launches: 240 µs on the host.
void run_model(Program& program, int line) {
  for (int in_layer : {21, 22, 23, 21, 22, 23, 21, 22, 23, 21, 22, 23,
                       21, 22, 23, 21, 22, 23, 21, 22, 23, 21, 22, 23}) {
    program.launch(program.stack({{"train.py", line}, {"train.py", in_layer, "forward"}}), 10 * us,
                   2 * us);
  }
}

// 40 launches, in 400 µs.
void train(Program& program) {
  run_model(program, 50);
  const Id backward = program.stack(
      {{"train.py", 51}, {"/v/site-packages/torch/autograd/__init__.py", 354, "backward"}});
  program.thread = 2;
  for (int i = 0; i < 15; ++i) program.launch(backward, 10 * us, (2 + (i % 3)) * us);
  program.thread = 1;
  program.launch(program.line(52), 10 * us, 2 * us);
}

}  // namespace

TEST(WatchedSteps, LeaveOutStartUpCompilingAndEvaluation) {
  Program program;
  for (int i = 0; i < 100; ++i) program.read_back(program.line(10), 1 << 20, 500 * us);
  const Id compiler = program.stack(
      {{"train.py", 50}, {"/v/site-packages/torch/_dynamo/convert_frame.py", 9, "_compile"}});
  for (int step = 0; step < 80; ++step) {
    if (step == 0 || step == 30) program.pause(compiler, 200 * ms);
    train(program);
    for (int batch = 0; step % 20 == 19 && batch < 15; ++batch) {
      run_model(program, 60);
      program.read_back(program.line(61));
    }
  }
  for (const std::size_t chunk : {std::size_t{1500}, watch::Analysis::usual_chunk}) {
    const Json entry = program.entry(chunk);
    EXPECT_NEAR(entry["steps"], 74, 2);
    EXPECT_NEAR(entry["pace_ns"], 400 * us, us);
    EXPECT_EQ(entry["step_launches"], 40);
    EXPECT_EQ(entry["step_waits"], 0);
    EXPECT_GT(entry["startup_ns"], 250 * ms);
    EXPECT_GT(entry["left_out_ns"], 200 * ms);
    EXPECT_EQ(entry["launches"], (80 * 40) + (60 * 24));
    EXPECT_EQ(entry["waits"], 160);
  }
}

TEST(WatchedSteps, AreFoundAfterAChunkThatHeldOnlyTheirLayers) {
  Program program;
  train(program);
  for (int i = 0; i < 940; ++i) program.allocate(program.line(3), us);
  for (int step = 0; step < 100; ++step) train(program);
  const Json entry = program.entry(1100);
  EXPECT_EQ(entry["step_launches"], 40);
  EXPECT_GE(entry["steps"], 95);
}

TEST(WatchedSteps, OfOneRepeatedKernelAreNotTheTurnsBetweenTwoLogs) {
  Program program;
  for (int step = 1; step <= 200; ++step) {
    program.pause(program.line(8), 5 * ms);
    for (int i = 0; i < 36; ++i) program.launch(program.line(9), 10 * us, 100 * us);
    if (step % 50 == 0) program.read_back(program.line(11));
  }
  const Json entry = program.entry();
  EXPECT_EQ(entry["step_launches"], 36);
  EXPECT_GE(entry["steps"], 195);
}

TEST(WatchedSteps, KeepALogAndACheckpointInTheLoop) {
  Program program;
  for (int step = 0; step < 100; ++step) {
    train(program);
    if (step % 10 == 5) program.read_back(program.line(55));
    if (step == 50) program.pause(program.line(57), 30 * ms, recorder::flag::asleep);
  }
  const Json entry = program.entry();
  EXPECT_GE(entry["steps"], 98);
  EXPECT_NEAR(entry["step_waits"], 0.1, 0.01);
  EXPECT_EQ(entry["step_ranges"]["waits"], Json::array({0, 1}));
  const Json& pause = entry["pauses"].at(0);
  EXPECT_EQ(pause["line"], 57);
  EXPECT_EQ(pause["count"], 1);
  EXPECT_EQ(pause["asleep"], true);
  EXPECT_NEAR(pause["host_ns"], 30 * ms, 20 * us);
}

TEST(WatchedSteps, BeginAfterTheLongStopsThatFollowAWarmUp) {
  struct Case {
    std::vector<int> stops;
    int in_the_loop;
  };
  for (const auto& [stops, in_the_loop] :
       {Case{{3}, 0}, Case{{15}, 0}, Case{{100}, 1}, Case{{5, 6, 9}, 0}, Case{{5, 190}, 1},
        Case{{40, 80, 120, 160}, 4}}) {
    Program program;
    for (int step = 0; step < 200; ++step) {
      if (std::ranges::count(stops, step) > 0)
        program.pause(program.line(57), 300 * ms, recorder::flag::asleep);
      train(program);
    }
    for (const std::size_t chunk : {std::size_t{1500}, watch::Analysis::usual_chunk}) {
      const Json entry = program.entry(chunk);
      const auto steps = entry["steps"].get<double>();
      EXPECT_GE(steps, 183);
      EXPECT_NEAR(entry["pace_ns"], (400 * us) + (in_the_loop * 3e8 / steps), us);
      EXPECT_EQ(entry["limit"], in_the_loop > 0 ? "host_work" : "launches");
      EXPECT_EQ(gain(entry, "host_work") > 3, in_the_loop > 0);
      EXPECT_NEAR(entry["span_ns"], steps * entry["pace_ns"].get<double>(), 200);
    }
  }
}

TEST(WatchedSteps, AreTheTokensOfAGeneration) {
  Program program;
  for (int call = 0; call < 6; ++call) {
    program.launch(program.line(5), 300 * us, 2 * us);
    for (int token = 0; token < 12; ++token) {
      run_model(program, 50);
      program.read_back(program.line(55));
    }
  }
  const Json entry = program.entry();
  EXPECT_NEAR(entry["steps"], 71, 1);
  EXPECT_EQ(entry["step_waits"], 1);
}

TEST(WatchedSteps, AreNotTheWaitsForEachParameter) {
  Program program;
  for (int step = 0; step < 30; ++step) {
    train(program);
    for (int parameter = 0; parameter < 50; ++parameter) {
      program.launch(program.line(54), 10 * us, 2 * us);
      program.read_back(program.line(54));
    }
  }
  const Json entry = program.entry();
  EXPECT_EQ(entry["step_launches"], 90);
  EXPECT_EQ(entry["step_waits"], 50);
}

TEST(WatchedSteps, EndAtAPauseWhereAllLaunchesAreAlike) {
  Program program;
  for (int step = 0; step < 40; ++step) {
    program.pause(0, 1500 * us);
    for (int i = 0; i < 50; ++i) program.launch(program.line(9), 4 * us, 25 * us);
  }
  const Json entry = program.entry();
  EXPECT_EQ(entry["step_launches"], 50);
  EXPECT_NEAR(gain(entry, "host_work"), 1700 / (50 * 26.2), 0.02);
  EXPECT_EQ(entry["pauses"].at(0)["before"], true);
}

TEST(WatchedSteps, FollowRangesOfAnyLength) {
  Program program;
  std::mt19937 random(3);
  for (int step = 0; step < 40; ++step) {
    program.range("step ");
    for (auto i = 1 + (random() % 20); i > 0; --i) {
      program.launch(program.line(9), 10 * us, 2 * us);
      program.wait(program.line(10));
    }
  }
  EXPECT_EQ(program.entry()["steps"], 38);
}

// Each step is own work, a sleep on a queue until `arrival` says, and launches of uneven cost.
template <class Arrival>
static double gain_of_a_graph(unsigned seed, Arrival arrival, Ns own_work = 0) {
  Program program;
  std::mt19937 random(seed);
  const Id queue =
      program.stack({{"/home/ada/train.py", 3}, {"/usr/lib/python3.12/queue.py", 180, "get"}});
  for (Ns step = 0, last = program.now; step < 300; ++step) {
    program.pause(program.line(2), own_work);
    last = arrival(program.now, last, random);
    program.pause(queue, std::max<Ns>(last - program.now, 0), recorder::flag::asleep);
    const Ns each = (90 + static_cast<Ns>(random() % 21)) * us / 4;
    for (int i = 0; i < 160; ++i) program.launch(program.line(10 + i), each, 2 * us);
    program.wait(program.line(5));
  }
  return gain(program.entry(), "launches");
}

TEST(WatchedSteps, GainBehindAQueueOnlyIfItsInputIsMadeOnDemand) {
  const auto jitter = [](std::mt19937& random) { return static_cast<Ns>(random() % 300) * us; };
  const auto on_demand = [&](Ns now, Ns, auto& random) { return now + (2 * ms) + jitter(random); };
  const auto ahead = [&](Ns, Ns last, auto& random) { return last + (6 * ms) + jitter(random); };
  // Many of these sleeps fall between two looks at the stack.
  const auto just_behind = [](Ns, Ns last, auto&) { return last + (6915 * us); };
  const auto at_random = [](Ns, Ns last, auto& random) {
    return last + std::llround(std::exponential_distribution(1.0 / (12 * ms))(random));
  };
  for (unsigned seed = 0; seed < 3; ++seed) {
    EXPECT_NEAR(gain_of_a_graph(seed, on_demand), 6.15 / 2.55, 0.1);
    EXPECT_EQ(gain_of_a_graph(seed, ahead), 1);
    EXPECT_EQ(gain_of_a_graph(seed, at_random), 1);
    EXPECT_EQ(gain_of_a_graph(seed, just_behind, 2300 * us), 1);
  }
}

TEST(WatchedSteps, AreNullForAServer) {
  Program program;
  std::mt19937 random(4);
  const Id listening = program.stack(
      {{"/home/ada/train.py", 3}, {"/usr/lib/python3.12/selectors.py", 468, "select"}});
  Ns first = 0;
  for (int request = 0; request < 150; ++request) {
    program.pause(listening, static_cast<Ns>(1 + (random() % 9)) * ms, recorder::flag::asleep);
    if (request == 0) first = program.now + (6 * us);
    for (auto i = 1 + (random() % 30); i > 0; --i)
      program.launch(program.line(10 + static_cast<int>(random() % 4)), 10 * us, 20 * us);
    program.wait(program.line(20));
  }
  for (const std::size_t chunk : {std::size_t{1000}, watch::Analysis::usual_chunk}) {
    const Json entry = program.entry(chunk);
    EXPECT_EQ(entry["steps"], nullptr);
    EXPECT_EQ(entry["pace_ns"], nullptr);
    EXPECT_EQ(entry["span_ns"], program.now - first);
    EXPECT_EQ(entry["limit"], "input");
    EXPECT_EQ(entry["row"], "watch/run");
    EXPECT_EQ(entry["wait_sites"].at(0)["count"], 150);
  }
}

TEST(WatchedSteps, LieInTheWindow) {
  Program program;
  for (int step = 0; step < 100; ++step) train(program);
  using std::chrono::milliseconds;
  const Json entry =
      program.entries(4000, {.skip = milliseconds(11), .length = milliseconds(20)}).at(0);
  EXPECT_EQ(entry["launches"], 50 * 40);
  EXPECT_NEAR(entry["steps"], 49, 1);
  EXPECT_EQ(entry["watched_ns"], 20 * ms);
}

}  // namespace launchbench::made_up

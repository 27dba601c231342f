// The model of the queues: streams, threads, a full queue, and samples that are wrong.
#include <gtest/gtest.h>

#include "unit/watch_program.hpp"

namespace launchbench::made_up {
namespace {

template <class Step>
Json entry_of(int steps, Step step, Machine machine = {}) {
  Program program(machine);
  for (int i = 0; i < steps; ++i) step(program);
  return program.entry();
}

// 2 ms of the host's work, and then 3 ms of the device's.
void work_then_kernels(Program& program) {
  program.pause(program.line(1), 2 * ms);
  for (int i = 0; i < 10; ++i) program.launch(program.line(2), 10 * us, 300 * us);
  program.read_back(program.line(3));
}

}  // namespace

TEST(WatchedQueue, FollowsEventsBetweenStreams) {
  for (const bool is_ordered : {false, true}) {
    const Json entry = entry_of(40, [&](Program& program) {
      program.launch(program.line(1), 10 * us, 1000 * us, Program::stream(1));
      program.record_event(program.line(2), 77, Program::stream(1));
      if (is_ordered) program.await_event(program.line(3), 77, Program::stream(2));
      program.launch(program.line(4), 10 * us, 600 * us, Program::stream(2));
      program.wait(program.line(5));
    });
    EXPECT_NEAR(entry["device_ns"], (is_ordered ? 1600 : 1000) * us, 16 * us);
    EXPECT_LT(share(entry, "unknown"), 0.002);
  }
}

TEST(WatchedQueue, OrdersBlockingStreamsWithTheLegacyStream) {
  const Json entry = entry_of(40, [](Program& program) {
    program.launch(program.line(1), 10 * us, 500 * us, Program::stream(1), Kind::kernel,
                   recorder::flag::blocking_stream);
    program.launch(program.line(2), 10 * us, 300 * us, Program::legacy);
    program.launch(program.line(3), 10 * us, 200 * us, Program::stream(2), Kind::kernel,
                   recorder::flag::blocking_stream);
    program.wait(program.line(4));
  });
  EXPECT_NEAR(entry["device_ns"], 1000 * us, 16 * us);
}

TEST(WatchedQueue, CountsACollectiveOnlyWhereNoKernelHidesIt) {
  const Json entry = entry_of(40, [](Program& program) {
    program.name_kernel(1000 * us, "ncclDevKernel_AllReduce_Sum_f32_RING_LL");
    program.launch(program.line(1), 10 * us, 1000 * us, Program::stream(1));
    program.launch(program.line(2), 10 * us, 300 * us);
    program.wait(program.line(3));
  });
  EXPECT_EQ(entry["limit"], "collectives");
  EXPECT_NEAR(share(entry, "kernels"), 0.3, 0.02);
  EXPECT_NEAR(share(entry, "collectives"), 0.69, 0.02);
}

TEST(WatchedQueue, IsFullWithoutAnyWait) {
  for (const double scale : {0.97, 1.0, 1.03}) {
    const auto step = [](Program& program) {
      for (int i = 0; i < 20; ++i) program.launch(program.line(1 + i), 10 * us, 100 * us);
    };
    const Json entry = entry_of(300, step, {.sample_scale = scale});
    EXPECT_EQ(entry["limit"], "kernels");
    EXPECT_NEAR(entry["pace_ns"], 20 * 101'200, 10 * us);
    EXPECT_GT(entry["busy_share"], 0.96);
    EXPECT_EQ(entry["waits"], 0);
    EXPECT_GT(entry["blocked_launches"], 4500);
    EXPECT_NEAR(entry["queue_depth_max"], 1024, 10);
    EXPECT_NEAR(entry["lead_ns"], 1024 * 101'200, 4 * ms);
    EXPECT_LT(entry["graph_speedup"], 1.02);
  }
}

TEST(WatchedQueue, PromisesNothingFromTimeThatTheSamplesMiss) {
  const Json right = entry_of(40, work_then_kernels);
  const Json low = entry_of(40, work_then_kernels, {.sample_scale = 0.5});
  EXPECT_NEAR(share(low, "unknown"), 0.3, 0.02);
  EXPECT_EQ(low["notes"].at(0)["code"], "unknown");
  EXPECT_GE(low["device_high_ns"], right["device_ns"].get<Ns>() - (20 * us));
  EXPECT_NEAR(gain(low, "waits"), gain(right, "waits"), 0.02);
}

TEST(WatchedQueue, EndsWorkByTheWaitForIt) {
  const Json high = entry_of(40, work_then_kernels, {.sample_scale = 1.5});
  EXPECT_NEAR(high["device_ns"], 3012 * us, 20 * us);
  EXPECT_NEAR(gain(high, "waits"), 5.0 / 3, 0.03);
}

TEST(WatchedQueue, EndsNoWorkByAnUploadThatDidNotBlock) {
  const Json entry = entry_of(40, [](Program& program) {
    program.launch(program.line(1), 10 * us, 2 * ms);
    program.now += 8 * us;
    program.write(Kind::copy, program.now - (4 * us), program.line(2), Program::stream(0), 64,
                  recorder::flag::waits | recorder::flag::host_memory);
    program.pause(program.line(3), ms);
    program.wait(program.line(4));
  });
  EXPECT_NEAR(entry["device_ns"], 2 * ms, 20 * us);
  EXPECT_LT(gain(entry, "host_work"), 1.02);
}

TEST(WatchedQueue, FollowsKernelsThatSlowDown) {
  Program program;
  for (int step = 0; step < 100; ++step) {
    program.slowdown = 1 + (step / 100.0);
    work_then_kernels(program);
  }
  const Json entry = program.entry();
  EXPECT_NEAR(entry["device_ns"], 4500 * us, 90 * us);
  EXPECT_LT(share(entry, "unknown"), 0.02);
}

TEST(WatchedQueue, DoubtsALoneSampleThatIsFarTooLong) {
  Program program;
  for (int i = 0; i < 400; ++i) program.launch(program.line(1 + (i % 10)), 40 * us, 5 * us);
  const auto is_a_launchs_sample = [](const Record& each) {
    return each.kind == Kind::sample && each.shape > recorder::chain_in_a_graph;
  };
  std::ranges::find_if(program.records, is_a_launchs_sample)->subject += 300 * us;
  EXPECT_NEAR(program.entry()["device_ns"], 62 * us, us);
}

TEST(WatchedQueue, HasAnIntervalThatHoldsTheTruth) {
  const Json entry = entry_of(40,
                              [](Program& program) {
                                for (int i = 0; i < 10; ++i)
                                  program.launch(program.line(1 + i), 40 * us, 20 * us);
                              },
                              {.sample_noise = 0.3});
  EXPECT_LT(entry["device_low_ns"], 212 * us);
  EXPECT_GT(entry["device_high_ns"], 212 * us);
  EXPECT_GT(entry["device_low_ns"], 170 * us);
}

TEST(WatchedQueue, NamesNoLimitWithoutSamples) {
  const Json entry = entry_of(40, work_then_kernels, {.takes_samples = false});
  EXPECT_EQ(entry["limit"], "unknown");
  EXPECT_EQ(entry["device_ns"], nullptr);
  EXPECT_EQ(entry["remedies"], Json::array());
  EXPECT_EQ(entry["step_waits"], 1);
  EXPECT_EQ(entry["notes"].at(0)["code"], "untimed");
}

TEST(WatchedQueue, RanksWaitsByWhatTheyCost) {
  const Json entry = entry_of(40, [](Program& program) {
    program.pause(program.line(1), 2 * ms);
    program.launch(program.line(2), 10 * us, 5 * ms);
    program.read_back(program.line(3));  // It blocks longest, but the next would block instead.
    program.launch(program.line(4), 10 * us, 2 * ms);
    program.read_back(program.line(5));
  });
  const Json& waits = entry["wait_sites"];
  EXPECT_EQ(waits.at(0)["line"], 5);
  EXPECT_NEAR(waits.at(0)["speedup"], 9.0 / 7, 0.02);
  EXPECT_EQ(waits.at(0)["count"], entry["steps"]);
  EXPECT_EQ(waits.at(1)["line"], 3);
  EXPECT_NEAR(waits.at(1)["speedup"], 1, 0.01);
  EXPECT_EQ(entry["graph_blockers"].size(), 2);
}

TEST(WatchedQueue, IsNotHeldUpByAThreadThatOnlyWaits) {
  const Json entry = entry_of(40, [](Program& program) {
    program.launch(program.line(1), 10 * us, 1000 * us);
    const Ns now = program.now;
    program.thread = 9;
    program.wait(program.line(30));
    program.thread = 1;
    program.now = now;
    program.pause(program.line(2), 3 * ms);
  });
  EXPECT_EQ(entry["limit"], "host_work");
  EXPECT_EQ(entry["step_waits"], 1);
  EXPECT_EQ(gain(entry, "waits"), 1);
}

TEST(WatchedQueue, KeepsAWaitDuringWhichAnotherThreadPrefetches) {
  const Json entry = entry_of(40, [](Program& program) {
    program.pause(program.line(1), 2 * ms);
    for (int i = 0; i < 20; ++i) program.launch(program.line(2), 10 * us, 150 * us);
    const Ns now = program.now;
    program.thread = 9;
    program.launch(program.line(30), 500 * us, ms, Program::stream(1));
    program.thread = 1;
    program.now = now;
    program.wait_for_stream(program.line(3), Program::stream(0));
  });
  EXPECT_NEAR(entry["device_ns"], 3024 * us, 30 * us);
  EXPECT_EQ(entry["limit"], "waits");
}

TEST(WatchedQueue, StartsWorkDuringALongLaunch) {
  const Json entry = entry_of(40, [](Program& program) {
    program.launch(program.line(1), 10 * us, 2 * ms, Program::stream(0), Kind::graph);
    program.now += ms;
    std::ranges::find(program.records.rbegin(), program.records.rend(), Kind::graph, &Record::kind)
        ->end = program.now;
    program.wait(program.line(2));
  });
  EXPECT_NEAR(entry["device_ns"], 2 * ms, 30 * us);
}

TEST(WatchedQueue, PromisesNoNewOverlapFromAGraph) {
  const Json entry = entry_of(40, [](Program& program) {
    for (int i = 0; i < 20; ++i)
      program.launch(program.line(1 + i), 40 * us, 10 * us, Program::stream(i % 2 == 0 ? 0 : 1));
  });
  EXPECT_NEAR(entry["graph_speedup"], 40 / 10.2, 0.1);
}

TEST(WatchedQueue, FindsJaxsWaitsInItsPauses) {
  const Json entry = entry_of(40, [](Program& program) {
    program.pause(program.line(1), 3 * ms);
    program.launch(program.line(2), 100 * us, 6 * ms, Program::stream(0), Kind::graph);
    const Id waiting = program.stack(
        {{"/home/ada/train.py", 3}, {"/v/site-packages/jax/_src/array.py", 640, "_value"}});
    program.pause(waiting, program.drained() - program.now + (20 * us), recorder::flag::asleep);
  });
  EXPECT_EQ(entry["limit"], "waits");
  EXPECT_EQ(entry["step_waits"], 1);
  EXPECT_EQ(entry["wait_sites"].at(0)["line"], 3);
  EXPECT_NEAR(gain(entry, "waits"), 9.1 / 6, 0.05);
  EXPECT_EQ(entry["graph_speedup"], nullptr);
}

TEST(WatchedQueue, TakesAFrameworksPauseForDispatch) {
  const Json entry = entry_of(60, [](Program& program) {
    const std::string adam = "/v/site-packages/torch/optim/adam.py";
    program.pause(program.stack({{"train.py", 4}, {adam, 100, "_init_group"}}), 600 * us);
    program.launch(program.stack({{"train.py", 4}, {adam, 500, "step"}}), 10 * us, 50 * us);
    program.pause(program.stack({{"train.py", 5}, {"/v/site-packages/tqdm/std.py", 7, "update"}}),
                  400 * us);
    program.launch(program.line(6), 10 * us, 50 * us);
  });
  EXPECT_NEAR(entry["graph_speedup"], 1020.0 / 400, 0.15);
  ASSERT_EQ(entry["pauses"].size(), 1);
  EXPECT_EQ(entry["pauses"][0]["origin"]["function"], "update");
}

}  // namespace launchbench::made_up

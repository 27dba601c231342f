// Telling a wait, a full queue and a slow host apart.
#include "measure/gates/stall_counter.hpp"
#include "measure/operation/gated.hpp"
#include "unit/meter_fixture.hpp"

namespace launchbench {
namespace {

TEST_F(ShortMeterTest, ASlowHostIsNoPartOfTheDevicesTimeAndIsNoWait) {
  const Readings readings = measure([&] {
    device.launch(100us);
    std::this_thread::sleep_for(3ms);
    device.launch(100us);
  });
  EXPECT_EQ(readings.figure("device").value, 2 * step(100us));
  EXPECT_EQ(readings.figure("events_net").value, step(100us) + 100'000);
  EXPECT_EQ(readings.find("waits"), nullptr);
  EXPECT_TRUE(mentions(readings.notes, "The host is slow"));
}

TEST_F(ShortMeterTest, WaitsAreCountedAndLetThrough) {
  const Readings readings = measure([&] {
    for (int i = 0; i < 3; ++i) {
      device.launch(100us);
      device.wait(Scope::stream);
      device.wait(Scope::stream);  // which has nothing to wait for
    }
  });
  EXPECT_EQ(readings.figure("device").value, 3 * step(100us));
  EXPECT_EQ(readings.figure("waits").value, 3);
  EXPECT_EQ(readings.find("events_net"), nullptr);
  EXPECT_TRUE(mentions(readings.notes, "waits for the device 3 times in each call"));
}

TEST_F(MeterTest, AnOccasionalWaitIsToldByItsPeriod) {
  int calls = 0;
  const Behaviour behaviour = behaviour_of([&] {
    device.launch(10us);
    if (++calls % 37 == 0) device.wait(Scope::stream);
  });
  EXPECT_TRUE(mentions(notes_on(behaviour), "once in every 37 calls"));
}

TEST_F(ShortMeterTest, AnOccasionalWaitCostsNoMetric) {
  int calls = 0;
  const Readings readings = measure([&] {
    device.launch(10us);
    if (++calls % 7 == 0) device.wait(Scope::stream);
  });
  EXPECT_EQ(readings.figure("device").value, step(10us));
  EXPECT_EQ(readings.figure("events_net").value, 10'000);
}

TEST_F(ShortMeterTest, AFullQueueIsNoWait) {
  device.depth = 100;
  const Readings readings = measure([&] {
    for (int i = 0; i < 130; ++i) device.launch(400us);
  });
  EXPECT_NEAR(readings.figure("device").value, 130 * step(400us), 1);
  EXPECT_TRUE(mentions(readings.notes, "more than the queue holds"));
  EXPECT_FALSE(mentions(readings.notes, "waits for the device"));
}

TEST_F(ShortMeterTest, AnOperationThatFitsOnlyWithoutEventsLosesOnlyThose) {
  device.depth = 100;
  const Readings readings = measure([&] {
    for (int i = 0; i < 98; ++i) device.launch(200us);
  });
  EXPECT_NEAR(readings.figure("device").value, 98 * step(200us), 1);
  EXPECT_EQ(readings.find("events_gated"), nullptr);
  EXPECT_TRUE(mentions(readings.notes, "its two events do not fit in the queue"));
}

TEST_F(MeterTest, AFullQueueIsNamedThoughTheLastTryStalledForAnotherCause) {
  device.depth = 100;
  int calls = 0;
  FakeDevice::Work work(device, [&] {
    const int launches = ++calls < 5 ? 98 : 1;
    for (int i = 0; i < launches; ++i) device.launch(400us);
    if (launches == 1) device.wait(Scope::stream);
  });
  MeterState meter(config, device);
  Subject subject{meter, work, {.longest_call = 20ms}};
  EXPECT_TRUE(time_gated_events(subject, {1, 0, 1s}, 1).metrics.empty());
  EXPECT_EQ(subject.behaviour.no_gated_events,
            "the operation and its two events do not fit in the queue");
}

TEST_F(ShortMeterTest, AWaitThatLocksTheDriverDoesNotHangAndIsFlagged) {
  const Readings readings = measure([&] {
    device.launch(100us);
    device.wait_holding_the_lock();
  });
  EXPECT_EQ(readings.figure("waits").value, 1);
  EXPECT_GE(readings.figure("device").value + readings.find("device")->uncertainty, step(100us));
  EXPECT_TRUE(mentions(readings.notes, "keeps other threads out of the driver"));
}

TEST_F(MeterTest, AWaitThatALongKernelFollowsIsNoFullQueue) {
  device.depth = 100;
  const Behaviour behaviour = behaviour_of([&] {
    device.launch(100us);
    device.wait_holding_the_lock(5ms);
  });
  EXPECT_EQ(behaviour.stalls.waits, 1);
  EXPECT_EQ(behaviour.stalls.full_queues, 0);
}

TEST_F(MeterTest, AFullQueueIsNoWaitWhereItLetsAQueryThrough) {
  device.depth = 100;
  device.full_queue_holds_up_a_query = false;
  config.settings.brief = true;
  const Behaviour behaviour = behaviour_of([&] {
    for (int i = 0; i < 130; ++i) device.launch(400us);
  });
  EXPECT_EQ(behaviour.stalls.waits, 0);
  EXPECT_EQ(behaviour.stalls.full_queues, 1);
}

TEST_F(MeterTest, AWaitIsFoundBehindManyFullQueues) {
  device.depth = 50;
  for (const auto length : {300us, 1200us}) {  // the second outlasts any patience
    FakeDevice::Work work(device, [&] {
      for (int i = 0; i < 420; ++i) device.launch(length);
      device.wait(Scope::stream);
    });
    MeterState meter(config, device);
    Subject subject{meter, work, {.longest_call = 420 * length, .complete = 420 * length}};
    const Stalls stalls = find_stalls(subject, 2);
    EXPECT_EQ(stalls.waits, 1);
    EXPECT_GE(stalls.full_queues, 7);
  }
}

TEST_F(MeterTest, AWaitThatBeginsJustAsTheQueueIsFullIsFound) {
  device.depth = 400;
  const auto waits_of = [&](Duration longest_call, bool has_another_wait) {
    FakeDevice::Work work(device, [&] {
      for (int i = 0; i < 399; ++i) {  // the gate takes the last slot
        // A real host is slower than empty kernels, and so leaves room for a gate behind them.
        if (i == 350) std::this_thread::sleep_for(20ms);
        device.launch(50us);
      }
      device.wait(Scope::stream);
      device.launch(100us);
      if (has_another_wait) device.wait(Scope::stream);
    });
    MeterState meter(config, device);
    Subject subject{meter, work, {.longest_call = longest_call, .complete = longest_call}};
    return find_stalls(subject, 3).waits;
  };
  EXPECT_EQ(waits_of(40ms, false), 1);
  EXPECT_EQ(waits_of(40ms, true), 2);
  EXPECT_EQ(waits_of(500ms, false), 1);  // outlasts any patience
}

TEST_F(MeterTest, AWaitSeenInSomeCallsThatFillTheQueueIsALowerBound) {
  device.depth = 100;
  int calls = 0;
  FakeDevice::Work work(device, [&] {
    device.launch(10us);
    if (++calls % 2 == 1) device.wait(Scope::stream);
    for (int i = 0; i < 130; ++i) device.launch(400us);
  });
  MeterState meter(config, device);
  Subject subject{meter, work, {.longest_call = 80ms, .complete = 80ms}};
  const Behaviour behaviour{.stalls = find_stalls(subject, 3)};
  EXPECT_TRUE(mentions(notes_on(behaviour), "at least once in every 2 calls"));
}

TEST_F(MeterTest, PaddingMakesNoWaitOutOfAFullQueue) {
  device.depth = 400;
  FakeDevice::Work work(device, [&] {
    for (int i = 0; i < 430; ++i) device.launch(200us);
  });
  MeterState meter(config, device);
  Subject subject{meter, work, {.longest_call = 20ms, .complete = 90ms}};
  const Stalls stalls = find_stalls(subject, 3);
  EXPECT_EQ(stalls.waits, 0);
  EXPECT_EQ(stalls.full_queues, 1);
}

// Such a wait is missed if its thread has no CPU when it ends, as on a host that runs other tests.
double waits_in_the_first_try_that_finds_any(const std::function<double()>& count) {
  double waits = 0;
  for (int tries = 0; tries < 4 && waits == 0; ++tries) waits = count();
  return waits;
}

TEST_F(MeterTest, AWaitThatOvertakesTheGateIsToldFromASlowHost) {
  device.depth = 50;
  StallCounter counter(device, GateMode::stream, *config.stop);
  const auto waits_of = [&](bool waits, Duration pause) {
    const auto call = [&] {
      device.launch_taking_every_slot(52, 12ms, waits);  // 600 ms of them are then still queued
      std::this_thread::sleep_for(pause);
    };
    const CallStalls stalls = counter.count(call, 20ms);
    EXPECT_EQ(stalls.full_queues, 1);
    return stalls.waits;
  };
  EXPECT_EQ(waits_in_the_first_try_that_finds_any([&] { return waits_of(true, 0ms); }), 1);
  EXPECT_EQ(waits_of(false, 300ms), 0);
  EXPECT_EQ(waits_of(false, 615ms), 0);
}

TEST_F(MeterTest, AWaitThatOvertakesTheGateIsFoundInACallThatOutlastsAnyPatience) {
  device.depth = 50;
  FakeDevice::Work work(device, [&] { device.launch_taking_every_slot(52, 12ms, true); });
  MeterState meter(config, device);
  Subject subject{meter, work, {.longest_call = 52 * 12ms, .complete = 52 * 12ms}};
  EXPECT_EQ(waits_in_the_first_try_that_finds_any([&] { return find_stalls(subject, 1).waits; }),
            1);
}

TEST_F(MeterTest, AWaitThatWasHeldWithTheQueueFullIsCountedOnce) {
  device.depth = 50;
  device.full_queue_holds_up_a_query = false;  // as when no launch is blocked
  StallCounter counter(device, GateMode::stream, *config.stop);
  const CallStalls stalls =
      counter.count([&] { device.launch_taking_every_slot(49, 12ms, true); }, 20ms);
  EXPECT_EQ(stalls.waits + stalls.doubtful, 1);
}

TEST_F(MeterTest, AHostThatSlowsDownAfterTheWarmUpIsNoWait) {
  FakeDevice::Work work(device, [&] {
    std::this_thread::sleep_for(30ms);
    device.launch(10us);
  });
  MeterState meter(config, device);
  Subject subject{meter, work, {.longest_call = 5ms, .complete = 5ms}};
  EXPECT_EQ(find_stalls(subject, 3).waits, 0);
}

TEST_F(MeterTest, AnOccasionalWaitIsFoundInAStepThatOutlastsTheWarmUp) {
  int calls = 0;
  FakeDevice::Work work(device, [&] {
    device.launch(2ms);
    if (++calls % 10 == 0) device.wait(Scope::stream);
  });
  MeterState meter(config, device);
  EXPECT_TRUE(mentions(notes_on(study(meter, work, {.warm_up = 8ms})), "once in every 10 calls"));
}

TEST_F(MeterTest, ASampleIsTakenAgainIfAnOperationThatWaitsOnlySeemedToPoll) {
  bool seems_to_poll = false;
  FakeDevice::Work work(device, [&] {
    if (std::exchange(seems_to_poll, false)) {
      while (!device.is_idle()) std::this_thread::yield();
    }
    device.launch(100us);
    device.wait(Scope::stream);
  });
  MeterState meter(config, device);
  const Subject subject{meter, work, study(meter, work, {1s})};
  RollingGate gate(device, GateMode::stream, meter.stop(), 1ms, 1ms);
  seems_to_poll = true;
  const DeviceSample sample = sample_device(subject, gate, 1);
  EXPECT_EQ(sample.time.count(), step(100us));
  EXPECT_EQ(sample.uncertainty.count(), 0);
}

TEST_F(MeterTest, ASampleOfAnOperationThatPollsIsTakenOnce) {
  int calls = 0;
  FakeDevice::Work work(device, [&] {
    ++calls;
    device.launch(100us);
    while (!device.is_idle()) std::this_thread::yield();
  });
  MeterState meter(config, device);
  const Subject subject{meter, work, study(meter, work, {1s})};
  RollingGate gate(device, GateMode::stream, meter.stop(), 1ms, 1ms);
  calls = 0;
  EXPECT_GT(sample_device(subject, gate, 1).uncertainty.count(), 0);
  EXPECT_EQ(calls, 1);
}

TEST_F(ShortMeterTest, PollingUntilTheStreamIsIdleDoesNotHang) {
  const Readings readings = measure([&] {
    device.launch(100us);
    while (!device.is_idle()) std::this_thread::yield();
  });
  EXPECT_EQ(readings.figure("waits").value, 1);
  EXPECT_NEAR(readings.figure("device").value, step(100us), readings.find("device")->uncertainty);
}

}  // namespace
}  // namespace launchbench

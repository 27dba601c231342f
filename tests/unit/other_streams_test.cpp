// Telling an operation's work on other streams from somebody else's.
#include "measure/operation/gated.hpp"
#include "unit/meter_fixture.hpp"

namespace launchbench {
namespace {

TEST_F(MeterTest, GapsThatWidenWithTheWitnessAreNotTakenForAnotherStream) {
  device.wider_gap_ns = 50'000;
  EXPECT_EQ(behaviour_of([&] { device.launch(10us); }).other_streams, OtherStreams::unused);
}

TEST_F(ShortMeterTest, ANeighbourIsNotedThoughNoSampleMetIt) {
  MeterState meter(config, device);
  Readings readings;
  SharedGpuWatch(meter).finish(readings);
  EXPECT_TRUE(readings.notes.empty());
  device.time_slice_every = 1000;
  SharedGpuWatch(meter).finish(readings);
  EXPECT_TRUE(mentions(readings.notes, "Another process"));
}

TEST_F(ShortMeterTest, WorkOnAnotherStreamIsTimedThoughSomeStays) {
  const Readings readings = measure([&] {
    device.launch(1us);
    device.launch(600us, FakeDevice::other);
  });
  EXPECT_EQ(readings.figure("device").value, step(600us));
  EXPECT_GT(readings.figure("complete").value, 600'000);
  EXPECT_TRUE(mentions(readings.notes, "timed across all streams"));
}

TEST_F(MeterTest, ALittleWorkInTheDefaultStreamIsFound) {
  config.settings.brief = true;
  const Behaviour behaviour = behaviour_of([&] {
    device.launch(600us);
    device.launch(400us, FakeDevice::legacy);
  });
  EXPECT_EQ(behaviour.other_streams, OtherStreams::timed);
}

TEST_F(ShortMeterTest, WithAnOldDriverTheNoteStandsAlone) {
  device.new_driver = false;
  FakeDevice::Work work(device, [&] {
    device.launch(1us);
    device.launch(30ms, FakeDevice::other);
  });
  work.before_each = [&] { device.wait(Scope::context); };
  const Readings readings = measure(work);
  EXPECT_EQ(readings.figure("device").value, step(1us));
  EXPECT_TRUE(mentions(readings.notes, "these figures miss that work"));
}

TEST_F(MeterTest, ASharedGpuIsNotTakenForAnotherStream) {
  config.settings.brief = true;
  for (const int every : {7, 11, 23}) {
    device.time_slice_every = every;
    EXPECT_EQ(behaviour_of([&] { device.launch(600us); }).other_streams, OtherStreams::unused);
  }
}

TEST_F(MeterTest, ADelayedCalibrationDoesNotMakeAStreamSeemEmpty) {
  device.time_slice_every = 1'000'000;
  FakeDevice::Work work(device, [&] { device.launch(0us); });
  MeterState meter(config, device);
  for (const int delay_ns : {1800, 2'000'000}) {
    for (const int segments : {11, 1'000'000}) {
      device.empty_segment_delay_ns = delay_ns;
      device.empty_segments_to_delay = segments;
      Subject subject{meter, work, {.call = 4us, .longest_call = 4us, .complete = 2ms}};
      EXPECT_EQ(find_other_streams(subject, true), OtherStreams::unused) << delay_ns;
      EXPECT_FALSE(subject.behaviour.queues_nothing) << delay_ns;
    }
  }
}

TEST_F(MeterTest, ADelayedCalibrationIsTakenAgain) {
  device.empty_segment_delay_ns = 2'000'000;
  device.empty_segments_to_delay = 11;
  RollingGate gate(device, GateMode::stream, *config.stop, 100ms, 100ms);
  EXPECT_EQ(gate.time([&] { device.launch(10us); }).busy().count(), step(10us));
}

TEST_F(MeterTest, AnEmptyStreamIsStillFoundOnASharedGpu) {
  device.time_slice_every = 1'000'000;
  EXPECT_TRUE(behaviour_of([] {}).queues_nothing);
  EXPECT_EQ(behaviour_of([&] { device.launch(1us, FakeDevice::other); }).scope, Scope::context);
}

TEST_F(ShortMeterTest, SomebodyElsesStreamIsNotWaitedFor) {
  device.launch(1h, FakeDevice::other);
  const Readings readings = measure([&] { device.launch(10us); });
  EXPECT_EQ(readings.figure("device").value, step(10us));
  EXPECT_TRUE(mentions(readings.notes, "Other streams were busy"));
}

}  // namespace
}  // namespace launchbench

// The recorder's one thread. About once a millisecond it collects the short gates' samples, looks
// at a program that is making no calls, and opens a long gate that has been forgotten.
#pragma once

namespace launchbench::recorder {

// Starts it, or ends its sleep. It sleeps while there are neither samples to take nor a hold.
void wake_monitor();

// Takes the samples that have ended, on the calling thread.
void collect_samples_now();

// Takes back what the preloaded recorder wanted on the watcher's behalf, once.
void stop_for_the_watcher();

}  // namespace launchbench::recorder

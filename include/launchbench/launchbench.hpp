// Everything that a program needs to measure its own operations. See docs/library.md.
#pragma once

#include "launchbench/counts.hpp"
#include "launchbench/error.hpp"
#include "launchbench/measure.hpp"
#include "launchbench/meter.hpp"
#include "launchbench/readings.hpp"
#include "launchbench/registry.hpp"
#include "launchbench/resources.hpp"
#include "launchbench/sweep.hpp"

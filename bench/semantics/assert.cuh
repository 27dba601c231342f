// An assert that fails a kernel in every build. <cassert> has no guard against a second inclusion.
#pragma once

#undef NDEBUG
#include <cassert>

// The stream in which the process launches its kernels, if it uses only one for that.
//
// Eight kernels outside of it widen the gaps between kernels for good. So while they are narrow,
// most of the first 15 kernels were in it, and later launches need not be looked at.
#pragma once

#include <cuda.h>

namespace launchbench::recorder {

// False once no more are wanted.
bool note_first_kernels(CUstream stream);
// Before this thread begins one. It waits if another has just been given the usual stream.
void note_capture();
// Null forgets all, as when a context is destroyed.
void forget_stream(CUstream stream);

// Only this thread's launches in the current context count. Null also if another thread makes
// captures, since a launch in that stream could spoil the next.
CUstream usual_stream();

}  // namespace launchbench::recorder

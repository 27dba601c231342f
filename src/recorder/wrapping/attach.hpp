// Puts the wrappers between a running program and the driver.
//
// The driver's symbol table is changed in memory, so that every later lookup gives a wrapper: by
// dlsym or by the dynamic linker, from any library, whenever it is loaded. Then the pointers that
// loaded libraries already hold are replaced.
#pragma once

namespace launchbench::recorder {

// Once. Null, or why it could not. Unless it may load the driver, the program must have done so.
const char* attach(bool may_load);

const char* blind_spot();
const char* function_on_the_heap();

}  // namespace launchbench::recorder

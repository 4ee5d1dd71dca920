// HDF5 keeps attributes' strings in a heap, the one structure of a file that has no checksum, and a wrong size there
// makes the library loop for ever or crash. Private to the store.
#pragma once

#include "io/store/h5.hpp"

namespace ranksweep::store::h5 {

// Throws Error unless the heap that holds this variable-length string is well formed.
void check_string_heap(hid_t attribute);

}  // namespace ranksweep::store::h5

// Has HDF5 write through a StreamedFile. Private to the store.
// It stays because it saves a large sweep or trace over 15% against HDF5's own driver, as `tools/bench storage` shows.
#pragma once

#include <exception>

#include "io/store/h5.hpp"
#include "io/store/streamed_file.hpp"

namespace ranksweep::store::h5 {

// HDF5 never hears of a failed write, since it cannot close a file after one. Its user must look at `failure`.
struct DriverTarget {
  StreamedFile file;
  haddr_t allocated = 0;
  std::exception_ptr failure;
};

// `target` must outlive the file that is made with these access properties.
void use_streaming_driver(hid_t access, DriverTarget& target);

// Writes what is left, once HDF5 has closed its file. Throws RunError.
void close_target(DriverTarget& target);

}  // namespace ranksweep::store::h5

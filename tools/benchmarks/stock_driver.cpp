// Stands in for io/store/file_driver.cpp. It leaves HDF5 with its stock driver, sec2, which opens the file itself.
#include "io/store/file_driver.hpp"

namespace ranksweep::store::h5 {

void use_streaming_driver(hid_t /*access*/, DriverTarget& /*target*/) {}

void close_target(DriverTarget& /*target*/) {}

}  // namespace ranksweep::store::h5

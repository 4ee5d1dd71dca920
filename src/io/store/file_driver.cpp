#include "io/store/file_driver.hpp"

#include <algorithm>
#include <limits>

namespace ranksweep::store::h5 {
namespace {

struct DriverFile : H5FD_t {
  DriverTarget* target;
};

DriverTarget& target_of(const H5FD_t* file) { return *static_cast<const DriverFile*>(file)->target; }

template <typename Transfer>
herr_t noting_failure(H5FD_t* file, const Transfer& transfer) noexcept {
  DriverTarget& target = target_of(file);
  try {
    if (!target.failure) transfer(target.file);
  } catch (...) {
    target.failure = std::current_exception();
  }
  return 0;
}

// Filled by name, because the members' order differs between releases of HDF5.
H5FD_class_t driver_class() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = H5_VFD_RESERVED + 1;  // It is never stored in a file, so it needs no number of its own.
#endif
  driver.name = "ranksweep";
  driver.maxaddr = std::numeric_limits<std::int64_t>::max();
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(void*);
  const H5FD_mem_t free_lists[] = H5FD_FLMAP_DICHOTOMY;
  std::copy(std::begin(free_lists), std::end(free_lists), driver.fl_map);

  driver.open = [](const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*limit*/) -> H5FD_t* {
    return new (std::nothrow) DriverFile{{}, *static_cast<DriverTarget* const*>(H5Pget_driver_info(access))};
  };
  driver.close = [](H5FD_t* file) {
    delete static_cast<DriverFile*>(file);
    return herr_t{0};
  };
  driver.query = [](const H5FD_t* /*file*/, unsigned long* features) {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA;
    return herr_t{0};
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t /*kind*/) { return target_of(file).allocated; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t /*kind*/, haddr_t end) {
    target_of(file).allocated = end;
    return herr_t{0};
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t /*kind*/) -> haddr_t { return target_of(file).file.size(); };
  driver.read = [](H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t at, std::size_t size, void* bytes) {
    noting_failure(file, [&](StreamedFile& disk) { disk.read(at, {static_cast<char*>(bytes), size}); });
    return target_of(file).failure ? herr_t{-1} : herr_t{0};
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t at, std::size_t size,
                    const void* bytes) {
    return noting_failure(file, [&](StreamedFile& disk) { disk.write(at, {static_cast<const char*>(bytes), size}); });
  };
  return driver;
}

}  // namespace

void use_streaming_driver(hid_t access, DriverTarget& target) {
  static const H5FD_class_t driver = driver_class();
  static const hid_t id = check(H5FDregister(&driver));
  const DriverTarget* const address = &target;
  check(H5Pset_driver(access, id, static_cast<const void*>(&address)));
}

void close_target(DriverTarget& target) { target.file.close(static_cast<std::int64_t>(target.allocated)); }

}  // namespace ranksweep::store::h5

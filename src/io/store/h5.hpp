// A thin layer over HDF5's C API: every handle has an owner and every call a check. Private to the store.
#pragma once

#include <hdf5.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "io/store/schema.hpp"

namespace ranksweep::store::h5 {

// Carries the innermost reason on HDF5's error stack. The reader and the writer add the file's name.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void throw_last_error();

template <typename Status>
Status check(Status status) {
  if (static_cast<long long>(status) < 0) throw_last_error();
  return status;
}

class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  // Closing writes, so a writer must see it fail.
  void close() {
    if (id_ >= 0) check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID)));
  }
  bool is_open() const { return id_ >= 0; }
  operator hid_t() const { return id_; }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

struct OpenFile {
  std::string path;
  Handle handle;
};

// The properties for opening or creating a file. Call it before anything else in HDF5, which it sets up.
Handle file_access();
// Call it before going through this many columns side by side: their chunk indexes would else evict one another.
void cache_indexes(hid_t file, std::size_t columns);

hid_t native_type(ColumnType type);
Handle vector_space(hsize_t size);
Handle string_type(std::size_t size);

void write_attribute(hid_t object, const std::string& name, const AttributeValue& value);
// Nothing when it is absent, or is not one number or one string.
std::optional<AttributeValue> read_attribute(hid_t object, const std::string& name);
std::string read_string_attribute(hid_t object, const std::string& name);
std::vector<std::string> attribute_names(hid_t object);

// Strings of one fixed size in a deflated chunk, whose checksum shows damage.
void write_strings(hid_t file, const std::string& path, const std::vector<std::string>& strings);
std::vector<std::string> read_strings(hid_t file, const std::string& path);

bool exists(hid_t file, const std::string& path);
bool is_group(hid_t file, const std::string& path);
// In the order of creation when the group records it, and otherwise by name.
std::vector<std::string> members(hid_t file, const std::string& group);

}  // namespace ranksweep::store::h5

#include "io/store/h5.hpp"

#include <algorithm>
#include <cstring>

#include "io/store/string_heap.hpp"

namespace ranksweep::store::h5 {
namespace {

// HDF5 frees wild pointers when it meets damage while it sorts names, so they are taken unsorted and sorted here.
using OrderedNames = std::vector<std::pair<std::int64_t, std::string>>;

template <typename Info>
herr_t collect_name(hid_t /*object*/, const char* name, const Info* info, void* names) {
  static_cast<OrderedNames*>(names)->emplace_back(info->corder_valid ? info->corder : 0, name);
  return 0;
}

std::vector<std::string> in_order(OrderedNames found) {
  std::sort(found.begin(), found.end());
  std::vector<std::string> names;
  names.reserve(found.size());
  for (auto& [order, name] : found) names.push_back(std::move(name));
  return names;
}

// `read` fills a buffer with `count` strings of the type that it is given.
template <typename Read>
std::vector<std::string> read_any_strings(hid_t type, std::size_t count, const Read& read) {
  if (H5Tget_class(type) != H5T_STRING) throw Error("text was expected");
  std::vector<std::string> strings;
  if (check(H5Tis_variable_str(type)) > 0) {
    std::vector<char*> pointers(count);
    check(read(static_cast<void*>(pointers.data())));
    for (char* pointer : pointers) {
      strings.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
    return strings;
  }
  const std::size_t size = H5Tget_size(type);
  std::string bytes(size * count, '\0');
  check(read(bytes.data()));
  for (std::size_t at = 0; at < bytes.size(); at += size) strings.emplace_back(&bytes[at], strnlen(&bytes[at], size));
  return strings;
}

}  // namespace

void throw_last_error() {
  std::string reason;
  const auto innermost = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, innermost, &reason);
  throw Error(reason.empty() ? "HDF5 gave no reason" : reason);
}

Handle file_access() {
  // HDF5's exit handler crashes on a file whose opening or closing has failed.
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // With nothing to log, this is the stock driver under another name. HDF5 then keeps the file apart from the same one
  // that h5py has open in this process, with other locks.
  check(H5Pset_fapl_log(access, nullptr, 0, 0));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && H5_VERS_MINOR == 10)
  // Many cluster file systems have no locks, and a file never changes once it has its name.
  check(H5Pset_file_locking(access, false, true));
#endif
  // Object headers take many times their stored size in memory, so the default cache grows to hundreds of MiB.
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  check(H5Pget_mdc_config(access, &cache));
  cache.max_size = cache.initial_size;
  check(H5Pset_mdc_config(access, &cache));
  return access;
}

void cache_indexes(hid_t file, std::size_t columns) {
  constexpr std::size_t kBytesPerColumn = 32 << 10;  // two pages of an index, each of 1,024 chunks
  constexpr std::size_t kMostBytes = 32 << 20;       // HDF5's own default
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  check(H5Fget_mdc_config(file, &cache));
  const std::size_t bytes = std::min(columns * kBytesPerColumn, kMostBytes);
  if (bytes <= cache.max_size) return;
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = bytes;
  check(H5Fset_mdc_config(file, &cache));
}

hid_t native_type(ColumnType type) {
  const std::array types{H5T_NATIVE_INT8,   H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16,
                         H5T_NATIVE_UINT16, H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64,
                         H5T_NATIVE_UINT64, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types.at(static_cast<std::size_t>(type));
}

Handle vector_space(hsize_t size) { return Handle(H5Screate_simple(1, &size, nullptr)); }

Handle string_type(std::size_t size) {
  Handle type(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type, size));
  check(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

void write_attribute(hid_t object, const std::string& name, const AttributeValue& value) {
  const auto write = [&](hid_t type, const void* data) {
    const Handle space(H5Screate(H5S_SCALAR));
    Handle attribute(H5Acreate2(object, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
    check(H5Awrite(attribute, type, data));
    attribute.close();
  };
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return write(H5T_NATIVE_INT64, whole);
  if (const auto* real = std::get_if<double>(&value)) return write(H5T_NATIVE_DOUBLE, real);
  // Of variable length, because h5py reads only those as str.
  const char* text = std::get<std::string>(value).c_str();
  write(string_type(H5T_VARIABLE), static_cast<const void*>(&text));
}

std::optional<AttributeValue> read_attribute(hid_t object, const std::string& name) {
  if (check(H5Aexists(object, name.c_str())) == 0) return std::nullopt;
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute))) != 1) return std::nullopt;
  const Handle type(H5Aget_type(attribute));
  const auto number = [&](auto value, hid_t native) -> AttributeValue {
    check(H5Aread(attribute, native, &value));
    return value;
  };
  switch (H5Tget_class(type)) {
    case H5T_INTEGER: return number(std::int64_t{}, H5T_NATIVE_INT64);
    case H5T_FLOAT: return number(double{}, H5T_NATIVE_DOUBLE);
    case H5T_STRING:
      if (check(H5Tis_variable_str(type)) > 0) check_string_heap(attribute);
      return read_any_strings(type, 1, [&](void* buffer) { return H5Aread(attribute, type, buffer); }).front();
    default: return std::nullopt;
  }
}

std::string read_string_attribute(hid_t object, const std::string& name) {
  const std::optional<AttributeValue> value = read_attribute(object, name);
  return value && std::holds_alternative<std::string>(*value) ? std::get<std::string>(*value) : "";
}

std::vector<std::string> attribute_names(hid_t object) {
  OrderedNames names;
  check(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name<H5A_info_t>, &names));
  return in_order(std::move(names));
}

void write_strings(hid_t file, const std::string& path, const std::vector<std::string>& strings) {
  std::size_t size = 1;
  for (const std::string& text : strings) size = std::max(size, text.size());
  std::string bytes(size * strings.size(), '\0');
  for (std::size_t index = 0; index < strings.size(); ++index) strings[index].copy(&bytes[index * size], size);

  const Handle type = string_type(size);
  check(H5Tset_strpad(type, H5T_STR_NULLPAD));
  const hsize_t count = strings.size();
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_obj_track_times(creation, false));
  check(H5Pset_chunk(creation, 1, &count));
  check(H5Pset_deflate(creation, 1));
  Handle dataset(H5Dcreate2(file, path.c_str(), type, vector_space(count), H5P_DEFAULT, creation, H5P_DEFAULT));
  check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes.data()));
  dataset.close();
}

std::vector<std::string> read_strings(hid_t file, const std::string& path) {
  const Handle dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  const Handle type(H5Dget_type(dataset));
  const hssize_t count = check(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset))));
  return read_any_strings(type, count,
                          [&](void* buffer) { return H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, buffer); });
}

bool exists(hid_t file, const std::string& path) {
  // H5Lexists fails unless every group on the way exists.
  for (std::size_t end = path.find('/', 1);; end = path.find('/', end + 1)) {
    if (check(H5Lexists(file, path.substr(0, end).c_str(), H5P_DEFAULT)) == 0) return false;
    if (end == std::string::npos) return true;
  }
}

bool is_group(hid_t file, const std::string& path) {
  return exists(file, path) && H5Iget_type(Handle(H5Oopen(file, path.c_str(), H5P_DEFAULT))) == H5I_GROUP;
}

std::vector<std::string> members(hid_t file, const std::string& group) {
  const Handle handle(H5Gopen2(file, group.c_str(), H5P_DEFAULT));
  OrderedNames names;
  check(H5Literate(handle, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, collect_name<H5L_info_t>, &names));
  return in_order(std::move(names));
}

}  // namespace ranksweep::store::h5

// The layouts are those of the HDF5 File Format Specification, under "Global Heap".
#include "io/store/string_heap.hpp"

#include <unistd.h>

#include <memory>

#include "core/base/arithmetic.hpp"
#include "io/store/bytes.hpp"

namespace ranksweep::store::h5 {
namespace {

constexpr std::uint64_t kHeaderSize = 16;  // of a heap, and of each object in it
constexpr std::uint64_t kLargestHeap = 1 << 26;

struct HeapReference {
  std::uint32_t length;
  std::uint64_t address;
  std::uint32_t index;
};

constexpr const char* kRawTag = "ranksweep raw reference";

// HDF5 offers it every conversion of a string to an opaque type, and h5py in the same process has one of its own.
herr_t keep_reference(hid_t /*from*/, hid_t to, H5T_cdata_t* call, std::size_t /*count*/, std::size_t /*stride*/,
                      std::size_t /*background_stride*/, void* /*values*/, void* /*background*/, hid_t /*options*/) {
  if (call->command != H5T_CONV_INIT) return 0;
  const std::unique_ptr<char, decltype(&H5free_memory)> tag(H5Tget_tag(to), H5free_memory);
  return tag != nullptr && std::string_view(tag.get()) == kRawTag ? 0 : -1;
}

// Reads a string as this type to get its reference as the file holds it: the conversion does nothing.
hid_t raw_reference_type() {
  static const hid_t type = [] {
    const hid_t opaque = check(H5Tcreate(H5T_OPAQUE, 16));
    check(H5Tset_tag(opaque, kRawTag));
    check(H5Tregister(H5T_PERS_SOFT, kRawTag, string_type(H5T_VARIABLE), opaque, keep_reference));
    return opaque;
  }();
  return type;
}

HeapReference reference_of(hid_t attribute) {
  std::array<char, 16> raw{};
  check(H5Aread(attribute, raw_reference_type(), raw.data()));
  Unpacker fields({raw.data(), raw.size()});
  return {fields.next<std::uint32_t>(), fields.next<std::uint64_t>(), fields.next<std::uint32_t>()};
}

std::uint64_t size_in(std::string_view header) { return Unpacker(header.substr(8)).next<std::uint64_t>(); }

// Empty when the file has no whole heap there.
std::string heap_at(hid_t file, std::uint64_t address) {
  void* handle = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &handle));
  std::string bytes;
  const auto read = [&](std::uint64_t size) {
    bytes.resize(size);
    return pread(*static_cast<int*>(handle), bytes.data(), size, static_cast<off_t>(address)) == std::ssize(bytes);
  };
  return read(kHeaderSize) && bytes.starts_with("GCOL") && size_in(bytes) <= kLargestHeap && read(size_in(bytes))
             ? bytes
             : "";
}

bool heap_holds(std::string_view heap, const HeapReference& wanted) {
  int matches = 0;
  for (std::uint64_t at = kHeaderSize; at + kHeaderSize <= heap.size();) {
    const auto index = Unpacker(heap.substr(at)).next<std::uint16_t>();
    const std::uint64_t size = size_in(heap.substr(at));
    // Object 0 is the free space, which ends the heap.
    if (index == 0) return at + size == heap.size() && matches == 1;
    if (size > heap.size() - at - kHeaderSize || (index == wanted.index && size != wanted.length)) return false;
    matches += index == wanted.index ? 1 : 0;
    at += kHeaderSize + round_up<std::uint64_t>(size, 8);
  }
  return matches == 1;
}

}  // namespace

void check_string_heap(hid_t attribute) {
  const HeapReference reference = reference_of(attribute);
  if (reference.address == 0) return;  // a string that was never set
  if (!heap_holds(heap_at(Handle(H5Iget_file_id(attribute)), reference.address), reference)) {
    throw Error("its heap of strings is malformed");
  }
}

}  // namespace ranksweep::store::h5

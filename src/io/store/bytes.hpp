// Packs values into bytes and back, in this machine's byte order. The bytes never outlive a run's parts folder.
#pragma once

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace ranksweep::store {

template <typename Plain>
  requires std::is_trivially_copyable_v<Plain>
void pack(std::string& bytes, const Plain& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

inline void pack_text(std::string& bytes, std::string_view text) {
  pack<std::uint64_t>(bytes, text.size());
  bytes.append(text);
}

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : unread_(bytes) {}

  template <typename Plain>
    requires std::is_trivially_copyable_v<Plain>
  Plain next() {
    Plain value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  std::string_view next_text() { return take(next<std::uint64_t>()); }
  bool done() const { return unread_.empty(); }

 private:
  std::string_view take(std::size_t size) {
    if (size > unread_.size()) throw std::logic_error("packed bytes end early");
    const std::string_view taken = unread_.substr(0, size);
    unread_.remove_prefix(size);
    return taken;
  }

  std::string_view unread_;
};

// CRC-32, continued from `seed`.
std::uint32_t checksum(std::string_view bytes, std::uint32_t seed = 0);

}  // namespace ranksweep::store

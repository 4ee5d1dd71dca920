#include "io/store/bytes.hpp"

#include <isa-l/crc.h>

namespace ranksweep::store {

std::uint32_t checksum(std::string_view bytes, std::uint32_t seed) {
  return crc32_gzip_refl(seed, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

}  // namespace ranksweep::store

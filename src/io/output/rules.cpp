#include "io/output/rules.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <optional>

#include "io/text/errors.hpp"
#include "io/text/input_log.hpp"

namespace ranksweep::output {
namespace {

// The type and permissions of the entry itself, not of what it links to; nullopt when there is none to be seen.
std::optional<mode_t> mode_of(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0) return status.st_mode;
  if (errno == ENAMETOOLONG) throw text::InputError(fmt::format("{}: the name is too long; choose another", path));
  return std::nullopt;
}

const char* type_name(mode_t mode) {
  if (S_ISREG(mode)) return "a file";
  if (S_ISDIR(mode)) return "a folder";
  if (S_ISLNK(mode)) return "a symbolic link";
  if (S_ISFIFO(mode)) return "a named pipe";
  if (S_ISSOCK(mode)) return "a socket";
  return "a device";
}

void refuse_input(const std::string& path) {
  const std::optional<std::string> input = text::noted_input(path);
  if (!input) return;
  throw text::InputError(fmt::format("{} is the input{}, which not even --force replaces; choose another name", path,
                                     *input == path ? "" : " " + *input));
}

}  // namespace

void check_file(const std::string& path, bool force) {
  if (path.empty() || path.ends_with('/')) {
    throw text::InputError(fmt::format("'{}' cannot be the output; name a file", path));
  }
  const std::optional<mode_t> mode = mode_of(path);
  if (!mode) return;
  refuse_input(path);
  if (!S_ISREG(*mode)) {
    throw text::InputError(fmt::format("{} is {}, and an output replaces only a regular file; name a file{}", path,
                                       type_name(*mode), S_ISLNK(*mode) ? ", such as the link's target" : ""));
  }
  if (!force)
    throw text::InputError(fmt::format("{} exists; choose another name, or pass --force to replace it", path));
}

void check_folder(const std::string& path) {
  if (path.empty()) throw text::InputError("'' cannot be the output; name a folder");
  const std::optional<mode_t> mode = mode_of(path);
  struct stat target{};
  if (!mode || (stat(path.c_str(), &target) == 0 && S_ISDIR(target.st_mode))) return;
  refuse_input(path);
  throw text::InputError(
      fmt::format("{} is {}, where a folder is needed; move it, or choose another name", path, type_name(*mode)));
}

void make_folder(const std::string& path, const std::string& shown) {
  check_folder(path);
  if (mkdir(path.c_str(), 0777) == 0 || errno == EEXIST) return;
  const int error = errno;
  const std::string message = fmt::format("{}: cannot write in {}: {}", shown, folder_of(path), std::strerror(error));
  // A full disk is no fault of the command line.
  if (error == ENOSPC || error == EDQUOT) throw text::RunError(message);
  throw text::InputError(message);
}

bool rename_unless_taken(const std::string& from, const std::string& to) {
  // Unlike rename, link fails when the name is taken, also on NFS.
  if (link(from.c_str(), to.c_str()) == 0) {
    unlink(from.c_str());
    return true;
  }
  if (errno == EEXIST || mode_of(to)) return false;
  // Some file systems have no hard links.
  if (std::rename(from.c_str(), to.c_str()) != 0) throw_write_error(to);
  return true;
}

void move_into_place(const std::string& staged, const std::string& path, bool force) {
  if (rename_unless_taken(staged, path)) return;
  check_file(path, force);
  if (std::rename(staged.c_str(), path.c_str()) != 0) throw_write_error(path);
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, std::max<std::size_t>(slash, 1));
}

void throw_write_error(const std::string& path) {
  throw text::RunError(fmt::format("{}: cannot write: {}", path, std::strerror(errno)));
}

}  // namespace ranksweep::output

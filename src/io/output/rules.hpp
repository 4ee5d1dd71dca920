// What an output may replace: only a regular file, only with --force, and never one of the command's inputs.
// A check changes nothing on the disk, and throws InputError when it refuses.
#pragma once

#include <string>

namespace ranksweep::output {

// Checks that a file may take the name `path`. It knows only the inputs that have been opened so far.
void check_file(const std::string& path, bool force);

// Checks that `path` is free, or is a folder or a link to one.
void check_folder(const std::string& path);

// Makes the folder unless it exists, for the sake of the output `shown`.
void make_folder(const std::string& path, const std::string& shown);

// Gives the whole file `staged` the name `path`, in one step, after checking it again: the work may have taken hours.
void move_into_place(const std::string& staged, const std::string& path, bool force);

// Renames a file unless `to` exists, and says whether it did. Of several processes that try at once, one succeeds.
bool rename_unless_taken(const std::string& from, const std::string& to);

// The folder that `path` is in.
std::string folder_of(const std::string& path);

// Throws RunError as "PATH: cannot write: " and the reason in errno.
[[noreturn]] void throw_write_error(const std::string& path);

}  // namespace ranksweep::output

// A job's plan as its parts folder keeps it, with the build that made it.
#pragma once

#include <optional>
#include <string>

#include "io/text/version.hpp"
#include "jobs/runner/job.hpp"

namespace ranksweep::runner {

// A digest of the source files that decide a job's figures. The build generates its definition.
const char* model_digest();

struct SavedPlan {
  JobPlan job;
  std::string model = model_digest();
  std::string revision = text::program_revision();  // only for messages

  // Equal for plans whose blocks are interchangeable. Every record in a log is signed with it.
  std::uint32_t digest() const;
};

std::string pack_plan(const SavedPlan& plan);
// Returns nullopt when the bytes are damaged. Throws InputError, starting with `name`, when they are another release's.
std::optional<SavedPlan> unpack_plan(std::string_view bytes, const std::string& name);

// What has changed, in indented lines; empty when the work of `before` can be resumed under `now`.
std::string describe_changes(const SavedPlan& before, const SavedPlan& now);

}  // namespace ranksweep::runner

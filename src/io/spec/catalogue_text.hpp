// The files of src/io/spec/catalogue, which the build embeds.
#pragma once

namespace ranksweep::spec {

extern const char* const kDevicesYaml;
extern const char* const kModelsYaml;
extern const char* const kProfileYaml;
extern const char* const kTrackRecordYaml;

}  // namespace ranksweep::spec

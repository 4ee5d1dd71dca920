#include "io/text/host.hpp"

#include <gtest/gtest.h>

#include <future>

#include "io/text/errors.hpp"

namespace ranksweep::text {
namespace {

struct ListeningHost final : Host {
  void print(std::string_view /*text*/) override {}
  void warn(std::string_view message) override { warnings += message; }
  void show_progress(std::string_view /*line*/) override {}
  bool wants_stop() const override { return stops; }

  std::string warnings;
  bool stops = false;
};

TEST(Host, TakesWarningsAndStopsTheWork) {
  ListeningHost host;
  const HostScope scope(host, HostScope::Reach::this_thread);
  warn("mind this");
  EXPECT_EQ(host.warnings, "mind this");
  EXPECT_NO_THROW(stop_if_host_asks());
  host.stops = true;
  EXPECT_THROW(stop_if_host_asks(), Stopped);
}

TEST(Host, ReachesOtherThreadsOnlyWhenAsked) {
  ListeningHost host;
  const auto seen_by_another = [] { return std::async(std::launch::async, current_host).get(); };
  for (const HostScope::Reach reach : {HostScope::Reach::this_thread, HostScope::Reach::all_threads}) {
    const HostScope scope(host, reach);
    EXPECT_EQ(seen_by_another(), reach == HostScope::Reach::all_threads ? &host : nullptr);
  }
  EXPECT_EQ(current_host(), nullptr);
  EXPECT_EQ(seen_by_another(), nullptr);
}

}  // namespace
}  // namespace ranksweep::text

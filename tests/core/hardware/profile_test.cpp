#include "core/hardware/profile.hpp"

#include <gtest/gtest.h>

#include <utility>

#include "core/hardware/hardware_keys.hpp"

namespace ranksweep::hardware {
namespace {

template <typename Owner>
void expect_a_row_for_each_member(std::span<const Constant<Owner>> constants) {
  EXPECT_EQ(constants.size() * sizeof(double), sizeof(Owner));
  const Owner defaults;
  Owner marked;
  for (const Constant<Owner>& constant : constants) {
    EXPECT_GE(defaults.*constant.member, constant.least) << constant.name;
    EXPECT_LE(defaults.*constant.member, constant.most) << constant.name;
    EXPECT_GT(std::exchange(marked.*constant.member, -1), 0) << constant.name << " shares its member";
  }
}

TEST(Constants, EachHasOneRowAndADefaultWithinItsBounds) {
  expect_a_row_for_each_member(device_constants());
  expect_a_row_for_each_member(stack_constants());
}

TEST(Profiles, ADevicesNameWinsOverItsArchitecture) {
  Device device;
  device.name = "h100-sxm";
  device.architecture = "hopper";
  apply_profile({.devices = {{"h100-sxm", {{"gemm_efficiency", 0.5}}},
                             {"hopper", {{"gemm_efficiency", 0.6}, {"link_hop_us", 3}}},
                             {"ampere", {{"link_ramp_us", 99}}}}},
                device);
  EXPECT_EQ(device.profile, (DeviceProfile{.gemm_efficiency = 0.5, .link_hop_us = 3}));
}

TEST(Devices, HaveAPeakKeyForEachDtype) {
  Device device;
  find_key(peak_keys(), "fp8")->set(device, {2e15});
  EXPECT_EQ(device.peak_for(Dtype::fp8), 2e15);
  EXPECT_EQ(device.peak_for(Dtype::bf16), 0);
  for (const std::string_view name : names_of(Dtype{})) EXPECT_NE(find_key(peak_keys(), name), nullptr) << name;
}

TEST(Clusters, JoinPoolsAtTheSlowerNetworkUnlessTheyHaveALink) {
  Cluster cluster{.pools = {{.gpus = 8, .network = 50e9}, {.gpus = 16, .network = 25e9}}};
  EXPECT_EQ(cluster.gpus(), 24);
  EXPECT_EQ(cluster.link_between(cluster.pools[0], cluster.pools[1]), 25e9);
  cluster.pool_link = 1e9;
  EXPECT_EQ(cluster.link_between(cluster.pools[0], cluster.pools[1]), 1e9);
}

}  // namespace
}  // namespace ranksweep::hardware

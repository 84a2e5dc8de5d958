#include "base/os/resources.h"

#include <gtest/gtest.h>

#include <map>
#include <string>

namespace isonnx::testing {
namespace {

constexpr Resources kMachine{.cores = 64, .memory = uint64_t{1} << 40};

Resources within(std::map<std::string, std::string> files) {
  return within_control_groups(kMachine, [&](const std::string& path) { return files[path]; });
}

const std::string kUnified =
    "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n";

TEST(ControlGroups, TheLeastLimitOfAGroupAndThoseAboveItHolds) {
  const Resources found = within({{"/proc/self/cgroup", "0::/pods/a:b/c\n"},
                                  {"/proc/self/mountinfo", kUnified},
                                  {"/sys/fs/cgroup/pods/a:b/c/memory.max", "max\n"},
                                  {"/sys/fs/cgroup/pods/a:b/c/cpu.max", "350000 100000\n"},
                                  {"/sys/fs/cgroup/pods/a:b/memory.max", "536870912\n"},
                                  {"/sys/fs/cgroup/pods/a:b/cpu.max", "max 100000\n"},
                                  {"/sys/fs/cgroup/pods/memory.max", "9999999999\n"},
                                  {"/sys/fs/cgroup/other/memory.max", "1\n"}});
  EXPECT_EQ(found.memory, 536870912U);
  EXPECT_EQ(found.quota, 3);
  EXPECT_EQ(found.cores, 64);
}

TEST(ControlGroups, AContainerSeesItsOwnGroupAtTheTop) {
  for (const char* group : {"0::/\n", "0::/../elsewhere\n"}) {
    const Resources found = within({{"/proc/self/cgroup", group},
                                    {"/proc/self/mountinfo", kUnified},
                                    {"/sys/fs/cgroup/memory.max", "1000\n"},
                                    {"/sys/fs/cgroup/cpu.max", "20000 100000\n"}});
    EXPECT_EQ(found.memory, 1000U);
    EXPECT_EQ(found.quota, 1);
  }
}

TEST(ControlGroups, TheFirstVersionHasAHierarchyForEachController) {
  const Resources found = within(
      {{"/proc/self/cgroup", "9:cpuset:/x\n5:memory:/docker/7/job\n3:cpu,cpuacct:/docker/7\n"},
       {"/proc/self/mountinfo",
        "1 0 0:1 /x /cg/cpuset ro - cgroup cgroup rw,cpuset\n"
        "2 0 0:2 /docker/7 /cg/memory ro master:3 - cgroup cgroup rw,memory\n"
        "3 0 0:3 /docker/7 /cg/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"},
       {"/cg/memory/memory.limit_in_bytes", "9223372036854771712\n"},
       {"/cg/memory/job/memory.limit_in_bytes", "4096\n"},
       {"/cg/cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
       {"/cg/cpu,cpuacct/cpu.cfs_period_us", "50000\n"}});
  EXPECT_EQ(found.memory, 4096U);
  EXPECT_EQ(found.quota, 4);
}

TEST(ControlGroups, WithoutAnyTheMachineIsTheLimit) {
  for (const std::string& mounts : {std::string(), kUnified, std::string("- cgroup2\n\n")}) {
    const Resources found = within({{"/proc/self/mountinfo", mounts}});
    EXPECT_EQ(found.memory, kMachine.memory);
    EXPECT_EQ(found.quota, kMachine.quota);
  }
}

}  // namespace
}  // namespace isonnx::testing

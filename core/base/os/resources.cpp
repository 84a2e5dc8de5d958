#include "base/os/resources.h"

#ifdef __linux__
#include <sched.h>
#include <unistd.h>

#include <fstream>
#endif

#include <algorithm>
#include <charconv>
#include <string_view>
#include <thread>
#include <vector>

namespace isonnx {
namespace {

using ReadText = FunctionRef<std::string(const std::string& path)>;

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != std::string_view::npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

// Zero for "max", -1 and the like, which all mean no limit.
uint64_t limit_in(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

void apply_group(const std::string& folder, bool is_unified, ReadText read, Resources& limits) {
  const auto file = [&](const char* name) { return read(folder + name); };
  const uint64_t bytes = limit_in(file(is_unified ? "/memory.max" : "/memory.limit_in_bytes"));
  if (bytes > 0) limits.memory = std::min(limits.memory, bytes);
  const std::string share = file(is_unified ? "/cpu.max" : "/cpu.cfs_quota_us");
  const uint64_t time = limit_in(share);
  if (time == 0) return;
  const uint64_t period =
      limit_in(is_unified ? share.substr(share.find(' ') + 1) : file("/cpu.cfs_period_us"));
  // Rounded down: a process that overdraws is stopped for the rest of the period.
  if (period > 0)
    limits.quota = static_cast<int>(std::clamp<uint64_t>(time / period, 1, limits.quota));
}

// The process's group in the hierarchy that has this controller, or without one, in the unified
// one.
std::string_view group_of(std::string_view memberships, std::string_view controller) {
  for (const std::string_view line : split(memberships, '\n')) {
    const std::vector<std::string_view> fields = split(line, ':');
    if (fields.size() < 3 || std::ranges::count(split(fields[1], ','), controller) == 0) continue;
    return line.substr(fields[0].size() + fields[1].size() + 2);
  }
  return "";
}

Resources ask_system() {
  Resources machine{.cores = std::max(static_cast<int>(std::thread::hardware_concurrency()), 1)};
#ifdef __linux__
  // The first thread's, as the calling one may be pinned to a core.
  cpu_set_t allowed[8];
  if (sched_getaffinity(getpid(), sizeof allowed, allowed) == 0) {
    machine.cores = CPU_COUNT_S(sizeof allowed, allowed);
  }
  if (const int64_t pages = sysconf(_SC_PHYS_PAGES); pages > 0) {
    machine.memory = pages * sysconf(_SC_PAGESIZE);
  }
  return within_control_groups(machine, [](const std::string& path) {
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    return text;
  });
#else
  return machine;
#endif
}

Resources& known_resources() {
  static Resources known = ask_system();
  return known;
}

}  // namespace

const Resources& resources() { return known_resources(); }

void set_resources(const Resources& known) { known_resources() = known; }

Resources within_control_groups(Resources machine, ReadText read) {
  const std::string memberships = read("/proc/self/cgroup");
  const std::string mounts = read("/proc/self/mountinfo");
  for (const std::string_view line : split(mounts, '\n')) {
    // The fourth field is the group that is mounted, and the fifth its folder. The file system's
    // type, source and options come last.
    const std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() < 10 || !fields.end()[-3].starts_with("cgroup")) continue;
    const bool is_unified = fields.end()[-3] == "cgroup2";
    const std::vector<std::string_view> options = split(fields.back(), ',');
    const std::string_view controller = std::ranges::count(options, "cpu") > 0 ? "cpu" : "memory";
    if (!is_unified && std::ranges::count(options, controller) == 0) continue;
    std::string_view group = group_of(memberships, is_unified ? "" : controller);
    const std::string_view top = fields[3] == "/" ? "" : fields[3];
    group = group.starts_with(top) && !group.starts_with("/..") ? group.substr(top.size()) : "";
    // The groups above it limit it too.
    for (; group.size() > 1 && group[0] == '/'; group = group.substr(0, group.rfind('/'))) {
      apply_group(std::string(fields[4]).append(group), is_unified, read, machine);
    }
    apply_group(std::string(fields[4]), is_unified, read, machine);
  }
  return machine;
}

}  // namespace isonnx

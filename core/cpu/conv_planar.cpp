// Convolutions whose groups have too few output channels to fill a vector. A tile of the input is
// split into one plane for each channel, so that the lanes can be neighbouring pixels.
//
// Strides go away in the process. Positions that are a stride apart form a phase, and each phase
// has planes of its own: those of the input, or for a transposed convolution those of the output.
// All planes share one pitch, so a tap is a fixed offset, and lines follow on without a break.
#include <algorithm>

#include "base/job.h"
#include "cpu/conv.h"
#include "cpu/lanes/lane_kernels.h"

namespace isonnx {
namespace {

constexpr int64_t kTileFloats = 48 * 1024;  // Of the planes that are read together.
constexpr int64_t kMostFloats = 1 << 20;
constexpr int64_t kLinksAtOnce = 1 << 24;
constexpr int64_t kLongestReach = 1 << 12;
constexpr int64_t kSlack = PlanarProduct::kSlack;

int64_t floored(int64_t a, int64_t b) { return a >= 0 ? a / b : -divide_up(-a, b); }

// Output u of a phase reads place u + shift of an input phase.
struct Axis {
  struct Source {
    int64_t phase;
    int64_t shift;
  };

  Axis(const WindowAxis& axis, bool is_transposed)
      : window(axis),
        transposed(is_transposed),
        input_step(transposed ? 1 : axis.stride),
        output_step(transposed ? axis.stride : 1),
        span((axis.taps - 1) * axis.dilation),
        input_phases(std::min(input_step, span + 1)),
        halo(transposed ? divide_up(span, axis.stride) + 1 : span / axis.stride),
        origin(transposed ? floored(axis.pad_begin - span, axis.stride) : -axis.pad_begin),
        places(divide_up(axis.output, output_step)) {}

  bool joins(int64_t phase, int64_t tap) const {
    return !transposed || (phase + window.pad_begin - tap * window.dilation) % window.stride == 0;
  }
  Source source(int64_t phase, int64_t tap) const {
    const int64_t distance = tap * window.dilation;
    if (!transposed) return {distance % window.stride, distance / window.stride};
    return {0, (phase + window.pad_begin - distance) / window.stride - origin};
  }

  // Place i of the plane that starts at `first` holds input position start + i * input_step. Those
  // from `begin` to `end` exist.
  struct Range {
    int64_t start;
    int64_t begin;
    int64_t end;
  };
  Range inputs(int64_t first, int64_t count, int64_t phase) const {
    const int64_t start = origin + first * input_step + phase;
    const auto before = [&](int64_t bound) {
      return std::min(divide_up(std::max<int64_t>(bound - start, 0), input_step), count + halo);
    };
    return {start, before(0), before(window.input)};
  }
  // How many of the places from `first` on are outputs.
  int64_t outputs(int64_t first, int64_t phase) const {
    return std::min(tile,
                    divide_up(std::max<int64_t>(window.output - phase, 0), output_step) - first);
  }

  const WindowAxis& window;
  bool transposed;
  int64_t input_step;
  int64_t output_step;  // Also the number of the output's phases.
  int64_t span;
  int64_t input_phases;
  int64_t halo;
  int64_t origin;
  int64_t places;
  int64_t tile = 1;  // Places.
};

class PlanarConv {
 public:
  explicit PlanarConv(const ConvJob& job)
      : job_(job),
        problem_(job.problem),
        y_(problem_.window.height, problem_.transposed),
        x_(problem_.window.width, problem_.transposed),
        inputs_(problem_.input_channels / problem_.groups),
        outputs_(problem_.output_channels / problem_.groups),
        groups_(std::min(problem_.groups, divide_up(16, inputs_))) {
    const int64_t planes =
        groups_ * std::max(inputs_ * y_.input_phases * x_.input_phases, outputs_);
    const int64_t area = std::max<int64_t>(kTileFloats / planes, 1);
    const auto cut = [](Axis& axis, int64_t room) {
      const int64_t most = std::max({room - axis.halo, 2 * axis.halo, int64_t{1}});
      axis.tile = divide_up(axis.places, divide_up(axis.places, most));
    };
    cut(x_, std::max<int64_t>(area / std::min(y_.places + y_.halo, 4 * y_.halo + 1), 64));
    pitch_ = x_.tile + x_.halo;
    cut(y_, area / pitch_);
    // An odd number of cache lines, so that the planes spread over the cache's sets.
    plane_ = round_up((y_.tile + y_.halo) * pitch_, 32) + 16;
    staged_size_ = plane_ * groups_ * inputs_ * y_.input_phases * x_.input_phases + kSlack;
    result_plane_ = round_up(y_.tile * pitch_ + kSlack, 32) + 16;
  }

  bool fits() const { return staged_size_ <= kMostFloats; }

  void run() const {
    const int64_t across = divide_up(x_.places, x_.tile);
    const int64_t down = divide_up(y_.places, y_.tile);
    const int64_t chunks = divide_up(problem_.groups, groups_);
    const int64_t depth = tap_count(problem_.window) * inputs_;
    const int64_t results = result_plane_ * groups_ * outputs_;
    const size_t bytes =
        (staged_size_ + results) * sizeof(float) + depth * sizeof(PlanarProduct::Link);
    const double cost = 0.2 * static_cast<double>(staged_size_) +
                        2 * multiply_add_cost(job_.dot) * static_cast<double>(results * depth);
    const auto run_tiles = [&](int64_t begin, int64_t end, int worker) {
      auto* staged = static_cast<float*>(job_.threads.scratch(worker, bytes));
      for (int64_t index = begin; index < end; ++index) {
        const int64_t place = index / chunks;
        const int64_t group = index % chunks * groups_;
        const Tile tile{place / across / down,
                        place / across % down * y_.tile,
                        place % across * x_.tile,
                        group,
                        std::min(groups_, problem_.groups - group),
                        staged,
                        staged + staged_size_,
                        reinterpret_cast<PlanarProduct::Link*>(staged + staged_size_ + results)};
        // Tiles at one place have their padding in common.
        if (index == begin || group == 0) std::fill_n(staged, staged_size_, 0.0f);
        run_tile(tile);
      }
    };
    job_.threads.for_ranges(problem_.images * down * across * chunks, cost, run_tiles);
    if (!job_.epilogue) return;
    const int64_t channels = problem_.output_channels;
    job_.threads.for_ranges(
        output_lines(problem_) * x_.window.output, 0.2 * static_cast<double>(channels),
        [&](int64_t begin, int64_t end, int) {
          job_.epilogue.apply(static_cast<float*>(problem_.output) + begin * channels, channels,
                              begin, end - begin, 0, channels);
        });
  }

 private:
  struct Tile {
    int64_t image;
    int64_t y;
    int64_t x;
    int64_t first_group;
    int64_t groups;
    float* staged;  // [input phases, channels, plane]
    float* results;
    PlanarProduct::Link* links;
  };

  int64_t staged_at(int64_t y_phase, int64_t x_phase) const {
    return (y_phase * x_.input_phases + x_phase) * groups_ * inputs_ * plane_;
  }

  void stage(const Tile& tile, int64_t y_phase, int64_t x_phase) const {
    const Axis::Range lines = y_.inputs(tile.y, y_.tile, y_phase);
    const Axis::Range pixels = x_.inputs(tile.x, x_.tile, x_phase);
    const int64_t channels = problem_.input_channels;
    for (int64_t i = lines.begin; i < lines.end && pixels.begin < pixels.end; ++i) {
      const int64_t line = tile.image * y_.window.input + lines.start + i * y_.input_step;
      const int64_t pixel = line * x_.window.input + pixels.start + pixels.begin * x_.input_step;
      job_.lanes.copy_words({static_cast<const float*>(problem_.input) + pixel * channels +
                                 tile.first_group * inputs_,
                             1, static_cast<ptrdiff_t>(channels * x_.input_step),
                             tile.staged + staged_at(y_phase, x_phase) + i * pitch_ + pixels.begin,
                             static_cast<ptrdiff_t>(plane_), 1,
                             static_cast<size_t>(tile.groups * inputs_),
                             static_cast<size_t>(pixels.end - pixels.begin)});
    }
  }

  int list_links(int64_t y_phase, int64_t x_phase, int64_t weights_stride,
                 PlanarProduct::Link* links) const {
    int count = 0;
    for (int64_t y_tap = 0; y_tap < y_.window.taps; ++y_tap) {
      if (!y_.joins(y_phase, y_tap)) continue;
      for (int64_t x_tap = 0; x_tap < x_.window.taps; ++x_tap) {
        if (!x_.joins(x_phase, x_tap)) continue;
        const Axis::Source line = y_.source(y_phase, y_tap);
        const Axis::Source pixel = x_.source(x_phase, x_tap);
        const int64_t input =
            staged_at(line.phase, pixel.phase) + line.shift * pitch_ + pixel.shift;
        const int64_t first = (y_tap * x_.window.taps + x_tap) * inputs_;
        for (int64_t k = 0; k < inputs_; ++k) {
          links[count++] = {static_cast<int32_t>(input + k * plane_),
                            static_cast<int32_t>((first + k) * weights_stride)};
        }
      }
    }
    return count;
  }

  void run_phase(const Tile& tile, int64_t y_phase, int64_t x_phase) const {
    const int64_t lines = y_.outputs(tile.y, y_phase);
    const int64_t pixels = x_.outputs(tile.x, x_phase);
    if (lines <= 0 || pixels <= 0) return;
    const bool is_depthwise = problem_.is_depthwise();
    const int64_t width = is_depthwise ? problem_.groups : packed_panel_width(job_.dot, outputs_);
    const int64_t group_stride = is_depthwise ? 1 : width * tap_count(problem_.window) * inputs_;
    const int links = list_links(y_phase, x_phase, width, tile.links);
    const auto* bias = static_cast<const float*>(problem_.bias);
    const int64_t places = (lines - 1) * pitch_ + pixels;
    // Only a huge window makes a tile long enough for an abort to matter.
    const int64_t at_once = round_up(1 + kLinksAtOnce / (1 + links * outputs_), 256);
    for (int64_t i = 0; i < tile.groups; ++i) {
      const int64_t group = tile.first_group + i;
      for (int64_t first = 0; first < places; first += at_once) {
        if (places > at_once) check_abort();
        job_.dot.multiply_planes(
            {static_cast<int>(outputs_), static_cast<int>(std::min(at_once, places - first)),
             tile.links, links, tile.staged + i * inputs_ * plane_ + first,
             static_cast<const float*>(problem_.weights) + group * group_stride,
             bias == nullptr ? nullptr : bias + group * outputs_,
             tile.results + i * outputs_ * result_plane_ + first,
             static_cast<ptrdiff_t>(result_plane_)});
      }
    }
    const int64_t channels = problem_.output_channels;
    for (int64_t i = 0; i < lines; ++i) {
      const int64_t line = tile.image * y_.window.output + (tile.y + i) * y_.output_step + y_phase;
      const int64_t pixel = line * x_.window.output + tile.x * x_.output_step + x_phase;
      job_.lanes.copy_words(
          {tile.results + i * pitch_, 1, static_cast<ptrdiff_t>(result_plane_),
           static_cast<float*>(problem_.output) + pixel * channels + tile.first_group * outputs_,
           static_cast<ptrdiff_t>(channels * x_.output_step), 1, static_cast<size_t>(pixels),
           static_cast<size_t>(tile.groups * outputs_)});
    }
  }

  void run_tile(const Tile& tile) const {
    for (int64_t i = 0; i < y_.input_phases * x_.input_phases; ++i) {
      stage(tile, i / x_.input_phases, i % x_.input_phases);
    }
    for (int64_t i = 0; i < y_.output_step * x_.output_step; ++i) {
      run_phase(tile, i / x_.output_step, i % x_.output_step);
    }
  }

  const ConvJob& job_;
  const ConvProblem& problem_;
  Axis y_;
  Axis x_;
  int64_t inputs_;  // Of one group, as are the outputs.
  int64_t outputs_;
  int64_t groups_;  // Of one tile.
  int64_t pitch_;
  int64_t plane_;
  int64_t staged_size_;
  int64_t result_plane_;
};

bool is_modest(const WindowAxis& axis) {
  return axis.taps <= kLongestReach / axis.dilation && axis.stride <= 32;
}

bool suits_planes(const ConvJob& job) {
  const ConvProblem& problem = job.problem;
  const auto& [depth, height, width] = problem.window;
  const bool is_flat =
      depth.taps == 1 && depth.input == 1 && depth.output == 1 && depth.pad_begin == 0;
  // A transposed convolution's chains leave out the taps that meet zeros here.
  if (!is_flat || !is_modest(height) || !is_modest(width) || problem.input_channels == 0 ||
      problem.input_channels > kLongestReach ||
      (problem.transposed && !problem.weights_are_finite)) {
    return false;
  }
  const int64_t lanes = job.dot.lanes;
  if (height.output * width.output < 4 * lanes) return false;
  if (problem.is_depthwise()) return problem.groups < lanes;
  const int64_t outputs = problem.output_channels / problem.groups;
  const int64_t inputs = problem.input_channels / problem.groups;
  // How often each staged element is read, for each output channel.
  const int64_t reads =
      height.taps * width.taps / (problem.transposed ? 1 : height.stride * width.stride);
  if (problem.groups > 1 && inputs < 8 && outputs <= std::min<int64_t>(8, job.dot.panel_width))
    return true;
  return 2 * outputs <= lanes && reads >= 2;
}

}  // namespace

bool try_planar_conv(const ConvJob& job) {
  if (!suits_planes(job)) return false;
  const PlanarConv conv(job);
  if (conv.fits()) conv.run();
  return conv.fits();
}

}  // namespace isonnx

// Times the provider by the wall clock, waits included. baseline.py does the same with PyTorch.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <string>

#include "base/fail.h"
#include "session/providers.h"
#include "support/cases.h"
#include "support/run.h"

namespace isonnx::testing {
namespace {

void report(const std::string& name, FunctionRef<void()> action) {
  using Clock = std::chrono::steady_clock;
  constexpr int kWarmUps = 5;
  std::vector<double> times;
  for (int run = 0; run < kWarmUps + 31; ++run) {
    const Clock::time_point start = Clock::now();
    action();
    const std::chrono::duration<double, std::milli> time = Clock::now() - start;
    if (run >= kWarmUps) times.push_back(time.count());
  }
  std::ranges::sort(times);
  std::printf("%s\t%.3f\n", name.c_str(), times[times.size() / 2]);
}

void fill_randomly(std::span<float> values, float bound) {
  static std::minstd_rand random;
  std::uniform_real_distribution<float> distribution(-bound, bound);
  for (float& value : values) value = distribution(random);
}

Tensor random_on_device(Provider& provider, const Shape& shape) {
  Tensor host(ElementType::kFloat32, shape);
  fill_randomly(host.values<float>(), 1);
  Tensor device(host.type(), shape, provider.allocate(host.byte_size()), Location::kDevice);
  const std::unique_ptr<Queue> queue = provider.make_queue();
  queue->upload(device.data(), host.data(), host.byte_size());
  queue->finish();
  return device;
}

void time_gemm(Provider& provider, int64_t side) {
  const Tensor a = random_on_device(provider, {side, side});
  const Tensor b = random_on_device(provider, {side, side});
  Tensor output = random_on_device(provider, {side, side});
  const std::unique_ptr<Queue> queue = provider.make_queue();
  report(text_of("GEMM ", side), [&] {
    queue->kernels().gemm({ElementType::kFloat32,
                           {},
                           side,
                           side,
                           side,
                           {a.data(), side, 1},
                           {b.data(), side, 1},
                           false,
                           nullptr,
                           output.data()});
    queue->finish();
  });
}

// ResNet-50 v1.5 as PyTorch exports it. Its weights are random, which keeps them out of the bundle:
// each is external data whose location is the length of its dot products.
class ResNet {
 public:
  Session load() {
    std::string x = relu(conv("x", 3, 64, 7, 2));
    x = node("MaxPool <kernel_shape = [3, 3], pads = [1, 1, 1, 1], strides = [2, 2]>", x);
    int channels = 64;
    int width = 64;
    for (const int blocks : {3, 4, 6, 3}) {
      for (int block = 0; block < blocks; ++block, channels = 4 * width) {
        const int stride = block == 0 && width > 64 ? 2 : 1;
        std::string y = relu(conv(relu(conv(x, channels, width, 1, 1)), width, width, 3, stride));
        y = conv(y, width, 4 * width, 1, 1);
        if (block == 0) x = conv(x, channels, 4 * width, 1, stride);
        x = relu(node("Add", text_of(y, ", ", x)));
      }
      width *= 2;
    }
    x = node("Flatten", node("GlobalAveragePool", x));
    x = node("Gemm <transB = 1>",
             x + weight({1000, channels}, channels) + weight({1000}, channels));

    const auto reader = [](const std::string& location, uint64_t, std::span<std::byte> bytes) {
      fill_randomly({reinterpret_cast<float*>(bytes.data()), bytes.size() / sizeof(float)},
                    std::sqrt(3 / std::stof(location)));
    };
    return session_from_text(
        text_of(R"(<ir_version: 10, opset_import: ["" : 17]> g (float[n, 3, 224, 224] x) => )",
                "(float[n, 1000] ", x, ") <", weights_.substr(1), "> {", nodes_, "}"),
        {.providers = {"cuda"}, .external_data = reader});
  }

 private:
  std::string node(const std::string& operation, const std::string& inputs) {
    std::string name = text_of("v", count_++);
    nodes_ += text_of(name, " = ", operation, " (", inputs, ")\n");
    return name;
  }
  // Returns the text that adds it to a list of inputs.
  std::string weight(const Shape& shape, int depth) {
    weights_ += text_of(", float", shape, " v", count_, R"( = ["location": ")", depth, "\"]");
    return text_of(", v", count_++);
  }
  std::string relu(const std::string& x) { return node("Relu", x); }
  std::string conv(const std::string& x, int inputs, int outputs, int size, int stride) {
    const int depth = inputs * size * size;
    return node(text_of("Conv <pads = ", Shape(4, size / 2), ", strides = ", Shape(2, stride), ">"),
                x + weight({outputs, inputs, size, size}, depth) + weight({outputs}, depth));
  }

  std::string weights_;
  std::string nodes_;
  int count_ = 0;
};

void run_benchmarks() {
  const std::shared_ptr<Provider> provider = open_provider("cuda", Numerics::kFused);
  time_gemm(*provider, 4096);
  const Session resnet = ResNet().load();
  for (const int64_t batch : {32, 1}) {
    const NamedValues inputs{{"x", random_on_device(*provider, {batch, 3, 224, 224})}};
    report(text_of("ResNet-50 at batch ", batch), [&] { resnet.run(inputs); });
  }
  for (const std::string& name : list_cases("real")) {
    const Case test = read_case(name);
    const Session session = Session::from_file(test.model_path, {.providers = {"cuda"}});
    report(name, [&] { session.run(test.data_sets[0].inputs); });
  }
}

}  // namespace
}  // namespace isonnx::testing

int main() try {
  isonnx::testing::run_benchmarks();
  return 0;
} catch (const isonnx::Error& error) {
  const bool is_skipped = error.code() == isonnx::ErrorCode::kDeviceUnavailable;
  std::fprintf(stderr, "%s%s\n", is_skipped ? "The benchmark is skipped: " : "", error.what());
  return is_skipped ? 0 : 1;
}

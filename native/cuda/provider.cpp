#include "backend/provider.h"

#include <utility>

#include "base/fail.h"
#include "device.h"
#include "isonnx/export.h"
#include "launches.h"
#include "status.h"
#include "stream.h"

namespace isonnx::cuda {
namespace {

void throw_fault(const Fault& fault) {
  if (fault.kind == Fault::Kind::kIndexOutOfRange) {
    fail(ErrorCode::kIndexOutOfRange, "index ", fault.index,
         " is out of range for an axis of size ", fault.length);
  }
  if (fault.kind == Fault::Kind::kDivisionByZero) {
    fail(ErrorCode::kDivisionByZero, "an integer is divided by zero");
  }
}

class CudaQueue final : public Queue, public Kernels {
 public:
  CudaQueue(std::shared_ptr<Device> device, Numerics numerics)
      : stream_(std::move(device)), numerics_(numerics) {}

  Kernels& kernels() override { return *this; }
  void set_node(const Node* node) override { stream_.set_node(node); }
  int64_t panel_width(int64_t columns) const override { return packed_width(columns); }
  int64_t block_elements() const override { return 16 * 1024 * 1024; }

  // Small inputs and tables are fetched by a kernel, so that they do not break a graph in two.
  void upload(void* device, const void* host, size_t bytes) override {
    attempt([&] {
      if (bytes == 0) return;
      if (const void* staged = stream_.stage(host, bytes)) {
        const Shape shape{static_cast<int64_t>(bytes)};
        cuda::copy(stream_, {ElementType::kUint8, shape, staged, {1}, device, {1}});
      } else {
        stream_.upload(device, host, bytes);
      }
    });
  }

  Status try_download(void* host, const void* device, size_t bytes) override {
    Fault fault{};
    attempt([&] {
      if (bytes > 0) stream_.download(host, device, bytes);
      fault = stream_.wait();
      throw_fault(fault);
    });
    if (failure_) {
      failure_->node = fault.node;
      stream_.reset();
    }
    return std::exchange(failure_, std::nullopt);
  }

  void elementwise(const ElementwiseProblem& problem) override {
    attempt([&] { cuda::elementwise(stream_, problem); });
  }
  void copy(const CopyProblem& problem) override {
    attempt([&] { cuda::copy(stream_, problem); });
  }
  void gather(const GatherProblem& problem) override {
    attempt([&] { cuda::gather(stream_, problem); });
  }
  void resample(const ResampleProblem& problem) override {
    attempt([&] { cuda::resample(stream_, problem); });
  }
  void reduce(const ReduceProblem& problem) override {
    attempt([&] { cuda::reduce(stream_, problem); });
  }
  void softmax(const SoftmaxProblem& problem) override {
    attempt([&] { cuda::softmax(stream_, problem); });
  }
  void normalize(const NormalizeProblem& problem) override {
    attempt([&] { cuda::normalize(stream_, problem); });
  }
  void pool(const PoolProblem& problem) override {
    attempt([&] { cuda::pool(stream_, problem); });
  }
  void gemm(const GemmProblem& problem) override {
    attempt([&] { cuda::gemm(stream_, numerics_, problem); });
  }
  void integer_gemm(const IntegerGemmProblem& problem) override {
    attempt([&] { cuda::integer_gemm(stream_, problem); });
  }
  void block_gemm(const BlockGemmProblem& problem) override {
    attempt([&] { cuda::block_gemm(stream_, numerics_, problem); });
  }
  void conv(const ConvProblem& problem) override {
    attempt([&] { cuda::conv(stream_, numerics_, problem); });
  }

 private:
  // After a failure, all work up to the next wait is dropped, and the wait reports the failure.
  void attempt(FunctionRef<void()> action) {
    if (!failure_) failure_ = status_of(action);
  }

  Stream stream_;
  Numerics numerics_;
  Status failure_;
};

class CudaProvider final : public Provider {
 public:
  explicit CudaProvider(Numerics numerics) : numerics_(numerics) {}

  std::string_view name() const override { return "cuda"; }
  int64_t panel_width(int64_t columns) const override { return packed_width(columns); }

  bool accepts(ElementType type) const override {
    return is_float(type) || is_integer(type) || type == ElementType::kBool;
  }

  Status try_allocate(size_t bytes, std::shared_ptr<void>& memory) override {
    return status_of([&] { memory = device_->allocate(bytes); });
  }
  Status try_make_queue(std::unique_ptr<Queue>& queue) override {
    return status_of([&] { queue = std::make_unique<CudaQueue>(device_, numerics_); });
  }

 private:
  std::shared_ptr<Device> device_ = std::make_shared<Device>();
  Numerics numerics_;
};

Status open_provider(Numerics numerics, std::shared_ptr<Provider>& provider) {
  return status_of([&] { provider = std::make_shared<CudaProvider>(numerics); });
}

}  // namespace
}  // namespace isonnx::cuda

extern "C" ISONNX_API const isonnx::ProviderEntry isonnx_provider{isonnx::kProviderInterfaceVersion,
                                                                  isonnx::cuda::open_provider};

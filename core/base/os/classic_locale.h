#pragma once

#include <clocale>

namespace isonnx {

// While it lives, this thread has the "C" locale. onnx reads the numbers in its function bodies
// with strtof, which would otherwise stop at the point where the host writes a comma.
class ClassicLocale {
 public:
  ClassicLocale() {
    static const locale_t classic = newlocale(LC_ALL_MASK, "C", nullptr);
    saved_ = uselocale(classic);
  }
  ClassicLocale(const ClassicLocale&) = delete;
  ClassicLocale& operator=(const ClassicLocale&) = delete;
  ~ClassicLocale() { uselocale(saved_); }

 private:
  locale_t saved_;
};

}  // namespace isonnx

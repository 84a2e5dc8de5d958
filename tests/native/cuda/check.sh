#!/usr/bin/env bash
# The entry point of the packed GPU check. Without a GPU, the tests are reported as skipped.
# Usage: check.sh [tests] [sanitizer] [bench]      (tests and bench by default)
set -euo pipefail
cd "$(dirname "$0")"
export ISONNX_CASES=cases

for step in ${*:-tests bench}; do
  case $step in
    tests) ./gpu_check --gtest_brief=1 ;;
    sanitizer)
      # The tests that are left out cause an error on purpose, or only repeat the same kernels.
      filter='Lanes.*:Products.*:CudaSession.*:real.ocr_classifier:-*Refuses*'
      for tool in memcheck racecheck initcheck synccheck; do
        compute-sanitizer --tool $tool --error-exitcode 1 \
          ./gpu_check --gtest_brief=1 --gtest_filter="$filter"
      done
      ;;
    bench)
      if python3 -c 'import torch, torchvision; torch.cuda.init()' 2>/dev/null; then
        python3 baseline.py
      else
        ./gpu_bench
      fi
      ;;
    *) echo "unknown step '$step'; choose from tests, sanitizer, bench" >&2 && exit 2 ;;
  esac
done

# Compilers, Node and the Python that carries onnx's sources and tests.
channels: [conda-forge, nodefaults]
dependencies:
  - gxx_linux-64=15
  - clang-tools=21.1.8
  - clangxx=21.1.8
  - compiler-rt=21.1.8
  - lld=21.1.8
  - llvm-tools=21.1.8
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  - eigen=5.0.1
  - benchmark=1.9.5
  - nodejs=26.10.0
  - python=3.11
  - onnx=1.22.0
  - mpmath=1.4.1
  - numpy=2.4.6
  - ruff

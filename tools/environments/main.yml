# Compilers, Node and the Python that carries onnx's sources and tests.
channels: [conda-forge, nodefaults]
dependencies:
  - emscripten=4.0.9
  - gxx_linux-64=15
  - clang-tools=21.1.8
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

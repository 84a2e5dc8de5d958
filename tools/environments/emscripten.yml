# Added to the main environment by the first WebAssembly build, as it shares that one's LLVM.
channels: [conda-forge, nodefaults]
dependencies:
  - emscripten=4.0.9
  - lld=21.1.8
  - nodejs=26.10.0
  - python=3.11

channels: [conda-forge, nodefaults]
dependencies:
  - cuda-nvcc=13.0
  - cuda-cudart-dev=13.0

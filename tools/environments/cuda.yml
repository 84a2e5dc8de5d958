channels: [conda-forge, nodefaults]
dependencies:
  - cuda-nvcc=13.0
  - cuda-cudart-dev=13.0
  - cuda-sanitizer-api=13.0
  - cuda-cuobjdump=13.0

# These two conflict with main.yml. Emscripten's own binaryen fails an -O3 link.
channels: [conda-forge, nodefaults]
dependencies:
  - binaryen=121
  - libprotobuf=3.21.12

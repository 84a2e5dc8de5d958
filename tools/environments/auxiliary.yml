# binaryen and libprotobuf conflict with main.yml. Emscripten's own binaryen fails an -O3 link.
channels: [conda-forge, nodefaults]
dependencies:
  - binaryen=121
  - libprotobuf=3.21.12
  - fast_float=8.1.0
  - nlohmann_json=3.12.0
  - utfcpp=4.09

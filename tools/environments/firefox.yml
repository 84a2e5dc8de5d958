# For the tests in browsers.
channels: [conda-forge, nodefaults]
dependencies:
  - firefox=157.0

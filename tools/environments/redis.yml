# The server for the test of examples/fleet.
channels: [conda-forge, nodefaults]
dependencies:
  - redis-server=8.8.0

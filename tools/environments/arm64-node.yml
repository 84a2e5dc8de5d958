# Node for AArch64, which runs under QEMU.
channels: [conda-forge, nodefaults]
dependencies:
  - nodejs=26.10.0

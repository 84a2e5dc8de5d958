# The cross compiler for the NEON kernels, with a C library for AArch64 programs under QEMU.
channels: [conda-forge, nodefaults]
dependencies:
  - gxx_impl_linux-aarch64=15
  - sysroot_linux-aarch64=2.28

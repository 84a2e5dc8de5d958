# The cross compiler for the NEON kernels.
channels: [conda-forge, nodefaults]
dependencies:
  - gxx_impl_linux-aarch64=15
  - sysroot_linux-aarch64=2.28

// An allocation that fails must be an error, as it is without the sanitizer. That takes libstdc++'s
// operator new, which throws, and which the sanitizer sees as malloc.
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1:alloc_dealloc_mismatch=0:quarantine_size_mb=16";
}

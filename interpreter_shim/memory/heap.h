// A setting of the C library's heap, for a process that runs real models on the reference kernels.
#pragma once

#include <malloc.h>

namespace delcheck {

// Each node makes and frees several arrays of doubles. Handing them back to the system after each
// node would spend more time on page faults than on arithmetic.
inline void KeepFreedMemory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
#endif
}

}  // namespace delcheck

// A module of its own, built without vector flags, so that it is safe to load on any processor.
#include <Python.h>

#if defined(_MSC_VER) && defined(_M_X64)
#include <immintrin.h>
#include <intrin.h>
#endif

namespace {

bool runs_x86_64_v3() {
#if defined(__x86_64__) && defined(__GNUC__)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#elif defined(_MSC_VER) && defined(_M_X64)
  constexpr int kFmaXsaveAvx = 1 << 12 | 1 << 27 | 1 << 28, kBmiAvx2 = 1 << 3 | 1 << 5 | 1 << 8;
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  return (basic[2] & kFmaXsaveAvx) == kFmaXsaveAvx && (extended[1] & kBmiAvx2) == kBmiAvx2 &&
         (_xgetbv(0) & 6) == 6;
#else
  return false;
#endif
}

PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                          "_cpu",
                          "What this processor can run.",
                          -1,
                          nullptr,
                          nullptr,
                          nullptr,
                          nullptr,
                          nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__cpu() {
  PyObject* module = PyModule_Create(&definition);
  if (module &&
      PyModule_AddObjectRef(module, "runs_v3", runs_x86_64_v3() ? Py_True : Py_False) < 0) {
    Py_CLEAR(module);
  }
  return module;
}

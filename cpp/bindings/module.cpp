#include "bindings/common.hpp"

// The extra macro layer expands CORRSEL_MODULE before pybind11 pastes it into names.
#define CORRSEL_DEFINE_MODULE(name, variable) PYBIND11_MODULE(name, variable)

CORRSEL_DEFINE_MODULE(CORRSEL_MODULE, module) {
  corrsel::watch_forks();
  corrsel::bindings::bind_core(module);
  corrsel::bindings::bind_linear(module);
  corrsel::bindings::bind_resample(module);
  corrsel::bindings::bind_multivar(module);
  corrsel::bindings::bind_pairs(module);
  corrsel::bindings::bind_auc(module);
  corrsel::bindings::bind_subset(module);
  corrsel::bindings::bind_spike(module);
  corrsel::bindings::bind_stability(module);
}

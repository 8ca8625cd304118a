cmake_minimum_required(VERSION 3.21...4.1)
project(corrsel LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(OpenMP COMPONENTS CXX)
if(NOT OpenMP_CXX_FOUND)
  message(WARNING "OpenMP was not found, so corrsel will run on one thread.")
endif()

set(CORRSEL_VARIANTS native CACHE STRING "Vector variants to build: native, all, baseline or v3")
set(variants ${CORRSEL_VARIANTS})
if(variants MATCHES "^(native|all)$")
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$" OR CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
    set(variants baseline)
  elseif(variants STREQUAL "all" OR MSVC OR CMAKE_CROSSCOMPILING)
    set(variants baseline v3)
  else()
    include(CheckCXXSourceCompiles)
    set(CMAKE_REQUIRED_FLAGS -march=native)
    check_cxx_source_compiles("
      #if __AVX2__ && __FMA__ && __BMI__ && __BMI2__ && __F16C__ && __LZCNT__ && __MOVBE__
      int main() {}
      #endif" PROCESSOR_RUNS_V3)
    if(PROCESSOR_RUNS_V3)
      set(variants v3)
    else()
      set(variants baseline)
    endif()
  endif()
endif()
message(STATUS "Vector variants: ${variants}")

option(CORRSEL_WERROR "Treat warnings as errors" OFF)
option(CORRSEL_SANITIZE "Stop at memory errors, undefined behaviour and failed assertions" OFF)
if(CORRSEL_SANITIZE AND MSVC)
  message(FATAL_ERROR "CORRSEL_SANITIZE needs GCC or Clang.")
endif()

# Every translation unit compiles much of Eigen afresh, so pip builds only three, of about equal
# length, and the bindings. A plain CMake build has one a folder, and rebuilds less after an edit.
set(linear_folders linear panel studies stability)
set(solvers_folders spike_slab tsm subsets dnetpro)
set(refits_folders core resampling selectboost multivarsel)
set(sources)
foreach(unit linear solvers refits)
  foreach(folder IN LISTS ${unit}_folders)
    include(cpp/${folder}/sources.cmake)
    list(TRANSFORM files PREPEND cpp/${folder}/)
    list(APPEND sources ${files})
    if(SKBUILD)
      set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${unit})
    else()
      set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${folder})
    endif()
  endforeach()
endforeach()
include(cpp/bindings/sources.cmake)
list(TRANSFORM files PREPEND cpp/bindings/ OUTPUT_VARIABLE binding_sources)
set_source_files_properties(${binding_sources} PROPERTIES UNITY_GROUP bindings)
option(CORRSEL_UNITY "Join source files into few translation units" ON)

# Ninja would start two more compilers than there are cores, and each takes gigabytes.
cmake_host_system_information(RESULT n_cores QUERY NUMBER_OF_LOGICAL_CORES)
set_property(GLOBAL PROPERTY JOB_POOLS compilers=${n_cores})
set(CMAKE_JOB_POOL_COMPILE compilers)

function(set_build_options target variant)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CORRSEL_UNITY} UNITY_BUILD_MODE GROUP)
  target_include_directories(${target} PRIVATE cpp)
  target_include_directories(${target} SYSTEM PRIVATE extern/eigen)
  target_compile_definitions(${target} PRIVATE CORRSEL_MODULE=_core_${variant} EIGEN_DONT_PARALLELIZE)
  if(OpenMP_CXX_FOUND AND CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
    # MSVC's OpenMP 2.0 rejects `omp simd`, so only the file that starts threads gets the flag.
    set_source_files_properties(cpp/core/parallel.cpp PROPERTIES
      COMPILE_OPTIONS ${OpenMP_CXX_FLAGS} SKIP_UNITY_BUILD_INCLUSION ON)
  elseif(OpenMP_CXX_FOUND)
    target_link_libraries(${target} PRIVATE OpenMP::OpenMP_CXX)
  endif()
  if(MSVC)
    target_compile_options(${target} PRIVATE /bigobj /utf-8)
  else()
    # errno and trap semantics would keep sqrt and selects out of vector loops; values are unchanged.
    target_compile_options(${target} PRIVATE
      -fno-math-errno -fno-trapping-math -ffp-contract=fast -fopenmp-simd
      -Wall -Wextra -Wno-ignored-attributes $<$<BOOL:${CORRSEL_WERROR}>:-Werror>)
  endif()
  if(CORRSEL_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    # Checks of each pointer take a sixth of the compile time, and AddressSanitizer stops at the
    # use of a bad one anyway.
    list(APPEND sanitizers -fno-sanitize=null,vptr,object-size,pointer-overflow,alignment)
    # These follow the build type's flags, and so override them. Without NDEBUG, Eigen checks sizes.
    target_compile_options(${target} PRIVATE ${sanitizers} -Og -g1 -fno-omit-frame-pointer -UNDEBUG)
    target_compile_definitions(${target} PRIVATE _GLIBCXX_ASSERTIONS)
    target_link_options(${target} PRIVATE ${sanitizers})
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # In a unit this large GCC runs out of its inlining budget, and calls single instructions.
    target_compile_options(${target} PRIVATE --param=inline-unit-growth=150)
    # A false alarm in Eigen's reductions.
    target_compile_options(${target} PRIVATE -Wno-maybe-uninitialized)
  endif()
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND NOT MSVC)
    # False alarms: conditions joined by & or | to avoid a branch, and a loop that a lambda advances.
    target_compile_options(${target} PRIVATE
      -Wno-bitwise-conditional-parentheses -Wno-bitwise-instead-of-logical -Wno-for-loop-analysis)
    # It leaves a few `omp simd` loops scalar, which changes only their speed.
    target_compile_options(${target} PRIVATE -Wno-pass-failed)
  endif()
  if(variant STREQUAL "v3")
    target_compile_options(${target} PRIVATE $<IF:$<BOOL:${MSVC}>,/arch:AVX2,-march=x86-64-v3>)
  elseif(NOT variant STREQUAL "baseline")
    message(FATAL_ERROR "Unknown variant '${variant}' in CORRSEL_VARIANTS; use native, all, baseline or v3.")
  endif()
endfunction()

foreach(variant IN LISTS variants)
  pybind11_add_module(_core_${variant} NO_EXTRAS ${sources})
  set_build_options(_core_${variant} ${variant})

  # The bindings only pass arrays on, so they need little optimising. They are linked last, since
  # the linker keeps the first copy of a template that several units compile.
  set(bindings bindings_${variant})
  add_library(${bindings} OBJECT ${binding_sources})
  set_build_options(${bindings} ${variant})
  set_target_properties(${bindings} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${bindings} PRIVATE pybind11::module)
  if(NOT MSVC AND NOT CORRSEL_SANITIZE)
    target_compile_options(${bindings} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  target_link_libraries(_core_${variant} PRIVATE $<TARGET_OBJECTS:${bindings}>)
  install(TARGETS _core_${variant} LIBRARY DESTINATION corrsel)
endforeach()

Python_add_library(_cpu MODULE WITH_SOABI cpp/bindings/cpu.cpp)
install(TARGETS _cpu LIBRARY DESTINATION corrsel)

#include "bindings/common.hpp"
#include "core/correlation.hpp"
#include "core/numerals.hpp"

namespace corrsel::bindings {
namespace {

template <class T>
using Contiguous = py::array_t<T, py::array::c_style>;

/// Calls view(data) with the array's data as float or double.
template <class View>
std::unique_ptr<Matrix> with_data(const py::array& values, View&& view) {
  if (py::isinstance<py::array_t<float>>(values))
    return view(static_cast<const float*>(values.data()));
  if (py::isinstance<py::array_t<double>>(values))
    return view(static_cast<const double*>(values.data()));
  throw py::type_error("X must be float32 or float64.");
}

std::unique_ptr<Matrix> dense_matrix(const py::array& values) {
  const Index rows = values.shape(0), cols = values.shape(1);
  const Index row_stride = rows > 1 ? values.strides(0) / values.itemsize() : 1;
  const Index col_stride = cols > 1 ? values.strides(1) / values.itemsize() : 1;
  if (row_stride != 1 && col_stride != 1) throw py::value_error("X needs a unit stride.");
  return with_data(values, [&]<class T>(const T* data) {
    return std::make_unique<DenseMatrix<T>>(data, rows, cols, row_stride, col_stride);
  });
}

std::unique_ptr<Matrix> sparse_matrix(const py::array& values,
                                      const Contiguous<std::int32_t>& row_of,
                                      const Contiguous<std::int64_t>& starts, Index rows) {
  return with_data(values, [&]<class T>(const T* data) {
    return std::make_unique<SparseMatrix<T>>(data, row_of.data(), starts.data(), rows,
                                             starts.size() - 1);
  });
}

/// The linked pairs a < b that reach c0, as a pairs x 2 array.
py::array linked_pairs(const CorrelationGraph& graph, const UnitColumns& units, double c0) {
  const Indices ends = run_job(1, [&] {
    Indices found;
    for (Index a = 0; a < units.cols(); ++a) {
      checkpoint();
      for (const Link& link : graph.links_of(a)) {
        if (link.column > a && reaches(units, a, link.column, link.correlation, c0)) {
          found.insert(found.end(), {a, link.column});
        }
      }
    }
    return found;
  });
  return to_array(ends).reshape({std::ssize(ends) / 2, Index{2}});
}

/// The numbers of rows of `width` cells, and then the positions, places and texts of `OtherCells`.
py::tuple read_numerals(const py::list& rows, Index width, char gap, char mark) {
  std::vector<std::string_view> lines;
  for (const py::handle row : rows) lines.push_back(row.cast<std::string_view>());
  py::array_t<double> numbers({std::ssize(lines), width});
  const OtherCells others = parse_numerals(lines, width, gap, mark, numbers.mutable_data());
  return py::make_tuple(numbers, to_array(others.positions), to_array(others.places), others.texts);
}

}  // namespace

void bind_core(py::module_& module) {
  module.def("default_threads", &default_threads);
  module.def("read_numerals", &read_numerals, "rows"_a, "width"_a, "gap"_a, "mark"_a);
  module.def("count_character", &count_character, "text"_a, "wanted"_a);
  module.def("replace_character", &replace_character, "text"_a, "old"_a, "replacement"_a);
  module.attr("LEVEL_SLACK") = kLevelSlack;

  py::class_<Matrix>(module, "Matrix", py::module_local());
  // A view keeps its arrays alive, so they must not be converted on the way in.
  module.def("dense_matrix", &dense_matrix, "values"_a.noconvert(), py::keep_alive<0, 1>());
  module.def("sparse_matrix", &sparse_matrix, "values"_a.noconvert(), "row_of"_a.noconvert(),
             "starts"_a.noconvert(), "rows"_a, py::keep_alive<0, 1>(), py::keep_alive<0, 2>(),
             py::keep_alive<0, 3>());

  py::class_<UnitColumns>(module, "UnitColumns", py::module_local())
      .def(py::init([](const Matrix& X, Dense basis, bool ranked, int n_threads) {
             return run_job(n_threads, [&] {
               return std::make_unique<UnitColumns>(X, UnitOptions{std::move(basis), ranked});
             });
           }),
           "X"_a, "basis"_a, "ranked"_a, "n_threads"_a, py::keep_alive<1, 2>())
      .def_property_readonly("values", &UnitColumns::values)
      .def_property_readonly("means", &UnitColumns::means)
      .def_property_readonly("loadings", &UnitColumns::loadings)
      .def_property_readonly("lengths", &UnitColumns::lengths)
      .def("without_values", &UnitColumns::without_values)
      .def("even_out",
           [](UnitColumns& units, double clip, double half_believed, int n_threads) {
             run_job(n_threads, [&] { units.even_out(clip, half_believed); });
           })
      .def("exact", [](const UnitColumns& units, const IndexArray& columns) {
        return units.exact(to_indices(columns));
      });

  py::class_<CorrelationGraph>(module, "CorrelationGraph", py::module_local())
      .def(py::init([](const UnitColumns& units, double floor, Index max_pairs, int n_threads) {
             return run_job(n_threads,
                            [&] { return scan_correlations(units, {floor, max_pairs}); });
           }),
           "units"_a, "floor"_a, "max_pairs"_a, "n_threads"_a)
      .def_property_readonly("nearest",
                             [](const CorrelationGraph& graph) { return to_array(graph.nearest); })
      .def_readonly("nearest_correlation", &CorrelationGraph::nearest_correlation)
      .def_readonly("complete_above", &CorrelationGraph::complete_above)
      .def("pairs", &linked_pairs);
}

}  // namespace corrsel::bindings

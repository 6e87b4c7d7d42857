// Runs one imported model on one data set. node_suite.py writes the `main` that lists the models.
#pragma once

#include <algorithm>
#include <array>
#include <kiln/kiln.hpp>
#include <span>
#include <tuple>
#include <utility>

#include "harness_core.hpp"

namespace suite {

/// An open one is -1.
template <class... Extents>
std::array<kiln::index, sizeof...(Extents)> declared_extents(kiln::shape<Extents...>) {
    return {(std::is_integral_v<Extents> ? -1 : kiln::index(Extents()))...};
}

template <class View>
operand operand_of() {
    using T = typename View::value_type;
    constexpr int bytes = sizeof(T);
    const char* kind = std::is_same_v<T, bool>         ? "bool"
                       : std::is_same_v<T, kiln::f16>  ? "float16"
                       : std::is_same_v<T, kiln::bf16> ? "bfloat16"
                       : std::is_same_v<T, float>      ? "float"
                       : std::is_same_v<T, double>     ? "double"
                       : std::is_signed_v<T>           ? "int"
                                                       : "uint";
    const auto extents = declared_extents(typename View::shape_type());
    return {kind, bytes, {extents.begin(), extents.end()}, !std::is_const_v<typename View::element_type>};
}

template <class Extent>
Extent extent_from([[maybe_unused]] std::int64_t given) {
    if constexpr (std::is_integral_v<Extent>)
        return given;
    else
        return {};
}

template <class... Extents>
kiln::shape<Extents...> shape_from(kiln::shape<Extents...>, [[maybe_unused]] const std::int64_t* next) {
    return kiln::shape<Extents...>{extent_from<Extents>(*next++)...};
}

template <class View>
View view_at(const argument& given) {
    return View(static_cast<typename View::element_type*>(given.data),
                shape_from(typename View::shape_type(), given.shape));
}

/// From a generated header's `run`, whose last parameter is the workspace, and its `workspace_bytes`.
template <class... Parameters>
model model_of(void (*run)(Parameters...), std::size_t workspace_bytes) {
    using all = std::tuple<Parameters...>;
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
        const auto call = [](void (*erased)(), const argument* given, std::span<std::byte> workspace) {
            reinterpret_cast<void (*)(Parameters...)>(erased)(
                view_at<std::tuple_element_t<I, all>>(given[I])..., workspace);
        };
        return model{{operand_of<std::tuple_element_t<I, all>>()...},
                     workspace_bytes,
                     reinterpret_cast<void (*)()>(run),
                     call};
    }(std::make_index_sequence<sizeof...(Parameters) - 1>{});
}

/// For a header with open extents. The shapes that it gives its outputs are checked too.
template <class Run, class Extents, class... Inputs, class Workspace, class... Shapes>
model model_of(Run run, Extents (*extents_of)(Inputs...), Workspace workspace_bytes,
               Shapes... output_shapes) {
    model result = model_of(run, 0);
    result.open_workspace_bytes = [=](const argument* given) {
        const Extents extents = std::apply(extents_of, std::tuple{view_at<Inputs>(*given++)...});
        const auto agrees = [&](auto shape) {
            return std::equal(shape.begin(), shape.end(), given++->shape);
        };
        if (!(agrees(std::apply(output_shapes, extents).to_array()) && ...))
            throw kiln::error("the header gives an output another shape");
        return std::apply(workspace_bytes, extents);
    };
    return result;
}

}  // namespace suite

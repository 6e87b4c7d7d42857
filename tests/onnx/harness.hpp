// Runs one imported model on one data set. node_suite.py writes the `main` that lists the models.
#pragma once

#include <kiln/kiln.hpp>
#include <span>
#include <tuple>
#include <utility>

#include "harness_core.hpp"

namespace suite {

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
    const auto extents = typename View::shape_type().to_array();
    return {kind, bytes, {extents.begin(), extents.end()}, !std::is_const_v<typename View::element_type>};
}

template <class View>
View view_at(void* data) {
    return View(static_cast<typename View::element_type*>(data), typename View::shape_type());
}

/// From a generated header's `run`, whose last parameter is the workspace, and its `workspace_bytes`.
template <class... Parameters>
model model_of(void (*run)(Parameters...), std::size_t workspace_bytes) {
    using all = std::tuple<Parameters...>;
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
        const auto call = [](void (*erased)(), void* const* data, std::span<std::byte> workspace) {
            reinterpret_cast<void (*)(Parameters...)>(erased)(
                view_at<std::tuple_element_t<I, all>>(data[I])..., workspace);
        };
        return model{{operand_of<std::tuple_element_t<I, all>>()...},
                     workspace_bytes,
                     reinterpret_cast<void (*)()>(run),
                     call};
    }(std::make_index_sequence<sizeof...(Parameters) - 1>{});
}

}  // namespace suite

// Calls a generated kernel through the public interface, on memory that the fuzzer laid out.
#pragma once

#include <algorithm>
#include <cstring>
#include <kiln/kiln.hpp>
#include <stdexcept>

#include "fuzz/callees.hpp"
#include "fuzz/loops.hpp"
#include "fuzz/raw_call.hpp"

namespace fuzz {

/// An extent that is not a constant.
inline constexpr index any = kiln::detail::dynamic;

template <class List>
List list_from(const index* entries) {
    decltype(List().to_array()) all{};
    std::copy_n(entries, all.size(), all.begin());
    return List::from_array(all);
}

template <class T, class Shape>
auto strided_view(const raw_array& x) {
    return kiln::view(static_cast<T*>(x.data), list_from<Shape>(x.extents),
                      list_from<kiln::detail::dynamic_strides<Shape::rank()>>(x.strides));
}

template <class T, index... Extents>
struct strided {
    static auto from(const raw_array& x) {
        return strided_view<const T, kiln::shape<kiln::detail::entry_for<Extents>...>>(x);
    }
};

template <class T, index... Extents>
struct dense {
    using shape = kiln::shape<kiln::detail::entry_for<Extents>...>;
    static auto from(const raw_array& x) {
        return kiln::view(static_cast<const T*>(x.data), list_from<shape>(x.extents));
    }
};

template <class T, index... Extents>
struct donated {
    static auto from(const raw_array& x) {
        auto copy = kiln::empty<T>(dense<T, Extents...>::from(x).shape());
        std::copy_n(static_cast<const T*>(x.data), copy.size(), copy.data());
        return copy;
    }
};

template <class T>
struct number {
    static T from(const raw_array& x) { return *static_cast<const T*>(x.data); }
};

template <class T>
struct named {
    static auto from(const raw_array& x) { return kiln::arg<"gain">(number<T>::from(x)); }
};

template <class Tensor>
void keep(const Tensor& result, const raw_array& output) {
    if (result.shape() != list_from<kiln::detail::dynamic_shape<Tensor::rank()>>(output.extents))
        throw std::runtime_error("a result has the wrong shape");
    std::copy_n(result.data(), result.size(), static_cast<typename Tensor::value_type*>(output.data));
}

template <class... Tensors>
std::tuple<Tensors...> as_tuple(std::tuple<Tensors...> results) {
    return results;
}
template <class Tensor>
std::tuple<Tensor> as_tuple(Tensor result) {
    return {std::move(result)};
}

/// A donated tensor is a copy of its input, so the fuzzer cannot see for itself what became of it.
template <class Arg>
void require_intact(const Arg& x, const raw_array& input) {
    if constexpr (kiln::detail::is_donated<Arg>) {
        if (x.size() > 0 &&
            (x.data() == nullptr || std::memcmp(x.data(), input.data, x.size() * sizeof(*x.data())) != 0))
            throw std::runtime_error("a call that fails has changed a donated tensor");
    }
}

template <class Kernel, class... Args>
auto call_donating(const Kernel& kernel, const raw_array* inputs, Args&... given) {
    try {
        return as_tuple(kernel(std::move(given)...));
    } catch (const kiln::error&) {
        (require_intact(given, *inputs++), ...);
        throw;
    }
}

template <call_style Style, class Kernel, class... Args>
void call_on(const Kernel& kernel, const raw_call& call, Args... given) {
    using results = decltype(as_tuple(kernel(std::move(given)...)));
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        if constexpr (Style == call_style::returned) {
            const results all = call_donating(kernel, call.inputs, given...);
            (keep(std::get<I>(all), call.outputs[I]), ...);
        } else {
            auto writer = kernel.into(
                strided_view<typename std::tuple_element_t<I, results>::value_type,
                             typename std::tuple_element_t<I, results>::shape_type>(call.outputs[I])...);
            if constexpr (Style == call_style::with_workspace) {
                const std::size_t bytes = writer.plan(given...).workspace_bytes();
                std::memset(call.workspace_end - bytes, 0x7F, bytes);
                writer = writer.with({call.workspace_end - bytes, bytes});
            }
            writer(given...);
        }
    }(std::make_index_sequence<std::tuple_size_v<results>>{});
}

template <const auto& Kernel, call_style Style, class... Arguments>
void entry(const raw_call& call) {
    kiln::thread_pool pool(std::max(call.threads, 1));
    auto kernel = Kernel.on(pool);
    if (call.threads == 0) kernel = Kernel;
    [&]<std::size_t... K>(std::index_sequence<K...>) {
        call_on<Style>(kernel, call, Arguments::from(call.inputs[K])...);
    }(std::index_sequence_for<Arguments...>{});
}

}  // namespace fuzz

// The typed side of a call on a device: it reads the arguments and makes the results.
#pragma once

#include "kiln/gpu/compile.hpp"
#include "kiln/gpu/device.hpp"
#include "kiln/gpu/launch/run_call.hpp"

namespace kiln {
namespace gpu {

/// What a call on a device would do.
class plan {
public:
    KILN_ABI plan(const detail::offload::prepared_program& prepared, gpu::api language,
                  const detail::offload::planned_call& call, index bytes)
        : source_(&prepared.source), language_(language), bytes_(static_cast<std::size_t>(bytes)) {
        for (const auto& sweep : call.launches)
            for (const detail::offload::grid& g : sweep)
                if (g.blocks() > 0)
                    kernels_.push_back(g.given->of.prefix() + std::to_string(g.given->of.stage));
    }

    /// Enough at any alignment.
    KILN_ABI std::size_t workspace_bytes() const { return bytes_; }
    /// The names of the source's kernels that the call launches, in order. A loop's are listed once.
    KILN_ABI const std::vector<std::string>& kernels() const { return kernels_; }
    KILN_ABI std::string source() const { return source(language_); }
    KILN_ABI std::string source(gpu::api language) const {
        return detail::offload::whole_source(language, *source_);
    }

private:
    const std::string* source_;
    gpu::api language_;
    std::size_t bytes_;
    std::vector<std::string> kernels_;
};

}  // namespace gpu

namespace KILN_DETAIL {
namespace offload {

/// An argument as the processor's kernels know it, so that both share a schedule.
template <class T>
decltype(auto) as_known(const T& x) {
    if constexpr (!is_on_device<T>)
        return (x);
    else if constexpr (std::is_same_v<typename T::strides_type, dense>)
        return spec<typename T::element_type>(x.shape());
    else
        return spec<typename T::element_type>(x.shape(), x.strides());
}

template <class T>
using known_as = decltype(as_known(std::declval<const std::remove_cvref_t<T>&>()));

template <class T>
concept is_host_memory = is_view<T> || is_tensor<T> || is_element_range<T>;

template <class T>
    requires(!is_on_device<T>)
placement placement_of(const T& x, const queue& /*q*/) {
    placement found;
    if constexpr (!is_spec<T>) {
        const auto& number = as_array(x);
        __builtin_memcpy(&found.bits, number.data(), sizeof(*number.data()));
    }
    return found;
}

/// The processor's, unless that may sum areas.
template <class Simplified, class... Args>
using device_schedule = schedule_of<Simplified, dense_arguments<Simplified, Args...>(),
                                    (count_operations(outcome<Simplified>, "cumsum") < 2)>;

template <class Body, class... Args>
using compiled_for =
    compiled_for_devices<device_schedule<simplified_for<Body, known_as<Args>...>, known_as<Args>...>,
                         key_for<known_as<Args>>::info().is_number...>;

/// Gives one error if the call cannot be compiled.
template <class Body, class... Args>
constexpr bool can_run() {
    constexpr bool has_host_memory = (is_host_memory<Args> || ...);
    static_assert(!has_host_memory, "kiln: a device cannot read the processor's memory; upload it");
    if constexpr (has_host_memory)
        return false;
    else if constexpr (!is_valid_call<Body, known_as<Args>...>)
        return refuse_call<Body, known_as<Args>...>(), false;
    else
        return has_device_form<schedule_for<Body, known_as<Args>...>>();
}

template <class Schedule, int Result>
auto adopt_result(const call_sizes& size, device_storage& memory) {
    using result = result_of<Schedule, Result>;
    std::array<index, result::traced_type.rank> extents{};
    for (std::size_t axis = 0; axis < extents.size(); ++axis)
        extents[axis] = size(result::traced_type.extents[axis]);
    return gpu::tensor<typename result::type::value_type, typename result::shape_type>(
        {}, std::move(memory), result::shape_type::from_array(extents));
}

struct device_options {
    std::shared_ptr<queue> device, workspace_owner;
    std::optional<given_workspace> workspace;
};

}  // namespace offload

/// A kernel with the options of a call on a device. Each option gives a new one.
template <class Body, bool HasDevice, class... Outputs>
class device_kernel {
public:
    device_kernel() = default;
    device_kernel(offload::device_options options, std::tuple<Outputs...> outputs)
        : options_(std::move(options)), outputs_(std::move(outputs)) {}

    device_kernel<Body, true, Outputs...> on(const gpu::device& device) const {
        return {{offload::array_access::owner_of(device), options_.workspace_owner, options_.workspace},
                outputs_};
    }

    /// Takes intermediate values from a dense array on the device, of any element type.
    template <class Array>
    device_kernel with(Array&& workspace) const {
        static_assert(
            offload::lasts_on_device<Array>,
            "kiln: with: a device's workspace is a kiln::gpu::view, or a kiln::gpu::tensor that has a name");
        if constexpr (offload::lasts_on_device<Array>) {
            const auto all = gpu::view(workspace);
            using element = typename decltype(all)::element_type;
            static_assert(
                std::is_same_v<typename decltype(all)::strides_type, dense> && !std::is_const_v<element>,
                "kiln: with: the workspace must be dense, and not const");
            const offload::given_workspace given{{all.memory(), all.byte_offset()},
                                                 all.size() * index{sizeof(element)}};
            return {{options_.device, offload::array_access::owner_of(all), given}, outputs_};
        }
        return *this;
    }

    /// Writes the results to the device's memory, which may overlap the arguments in any way.
    template <class... Targets>
    auto into(Targets&&... targets) const {
        static_assert(sizeof...(Outputs) == 0 && sizeof...(Targets) > 0,
                      "kiln: give all the outputs in one `into`");
        constexpr bool are_outputs = (offload::lasts_on_device<Targets> && ...);
        static_assert(
            are_outputs,
            "kiln: into: a device's output is a kiln::gpu::view, or a kiln::gpu::tensor that has a name");
        if constexpr (are_outputs)
            return device_kernel<Body, HasDevice, decltype(gpu::view(targets))...>(options_,
                                                                                   {gpu::view(targets)...});
        else
            return no_result{};
    }

    template <class... Args>
    auto operator()(Args&&... arguments) const {
        static_assert(!(is_spec<Args> || ...), "kiln: a spec has no data; pass it to plan");
        if constexpr (!is_callable<Args...>()) {
            return no_results<Body>();
        } else {
            offload::device_call call = start(arguments...);
            if (options_.workspace && options_.workspace->bytes > 0 &&
                options_.workspace_owner != options_.device)
                fail("with: the workspace belongs to another kiln::gpu::device");
            if constexpr (sizeof...(Outputs) == 0)
                return run_to_new_tensors<typename offload::compiled_for<Body, Args...>::schedule>(
                    call, std::forward<Args>(arguments)...);
            else
                call.run(options_.workspace);
        }
    }

    /// What the call would do. Specs may stand for tensors.
    template <class... Args>
    auto plan(const Args&... arguments) const {
        if constexpr (!is_callable<Args...>()) {
            return no_plan{};
        } else {
            offload::device_call call = start(arguments...);
            return gpu::plan(offload::compiled_for<Body, Args...>::prepared(), options_.device->device->api,
                             call, call.lay_out(call.is_redirected));
        }
    }

private:
    template <class... Args>
    static constexpr bool is_callable() {
        static_assert(HasDevice, "kiln: the processor cannot write device memory; add on(gpu)");
        if constexpr (!HasDevice)
            return false;
        else if constexpr (offload::can_run<Body, Args...>())
            return can_hold_all<typename offload::compiled_for<Body, Args...>::schedule, Outputs...>();
        else
            return false;
    }

    template <class... Args>
    offload::device_call start(const Args&... arguments) const {
        offload::queue& q = *options_.device;
        const offload::placement places[] = {offload::placement_of(arguments, q)...};
        offload::device_call call(q, offload::compiled_for<Body, Args...>::prepared(),
                                  integers_of(offload::as_known(arguments)...).data(), places);
        std::apply(
            [&](const auto&... each) {
                [[maybe_unused]] int result = 0;
                (call.set_output(result++, offload::placement_of(each, q), each.shape().to_array()), ...);
            },
            outputs_);
        return call;
    }

    /// Donors keep their memory until the call is queued, so an error loses nothing.
    template <class Schedule, class... Args>
    auto run_to_new_tensors(offload::device_call& call, Args&&... arguments) const {
        constexpr int results = Schedule::lists.results;
        bool is_donated[] = {offload::names_device_tensor<Args>...};
        int donors[results];
        offload::device_storage memories[results];
        for (int i = 0; i < results; ++i) {
            donors[i] = call.choose_donor(i, is_donated);
            if (donors[i] != none) continue;
            memories[i] = {options_.device, call.bytes_of_buffer(call.p.output_buffer(i))};
            call.set_new_output(i, memories[i].memory.get());
        }
        call.run(options_.workspace);
        int k = 0;
        const auto give = [&]<class Arg>(Arg&& argument) {
            if constexpr (offload::names_device_tensor<Arg>)
                for (int i = 0; i < results; ++i)
                    if (donors[i] == k) memories[i] = offload::array_access::take(argument);
            ++k;
        };
        (give(std::forward<Args>(arguments)), ...);
        return [&]<int... I>(std::integer_sequence<int, I...>) {
            if constexpr (returns_tuple<Body>)
                return std::make_tuple(offload::adopt_result<Schedule, I>(call.size, memories[I])...);
            else
                return offload::adopt_result<Schedule, 0>(call.size, memories[0]);
        }(std::make_integer_sequence<int, results>{});
    }

    offload::device_options options_;
    std::tuple<Outputs...> outputs_;
};

namespace offload {
template <class Body, class... Args>
std::string source_of(const configured_kernel<Body>& /*k*/, gpu::api language, const Args&... /*arguments*/) {
    if constexpr (can_run<Body, Args...>())
        return whole_source(language, compiled_for<Body, Args...>::prepared().source);
    return {};
}
}  // namespace offload

}  // namespace KILN_DETAIL

namespace gpu {
/// A kernel's device source for arguments of these types. With specs, it needs no device.
template <class Kernel, class... Args>
KILN_ABI std::string source(const Kernel& kernel, api language, const Args&... arguments) {
    return detail::offload::source_of(kernel, language, arguments...);
}
}  // namespace gpu

}  // namespace kiln

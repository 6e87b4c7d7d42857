// The device that the tests share, and a kernel that is traced at run time and compared with the interpreter.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <kiln/gpu.hpp>
#include <string>
#include <vector>

#include "gpu/spills.hpp"
#include "support/error_of.hpp"
#include "support/random.hpp"
#include "support/test.hpp"

namespace harness {

namespace detail = kiln::detail;
namespace offload = detail::offload;
namespace ir = kiln::ir;

inline const kiln::gpu::device& gpu() {
    static const kiln::gpu::device first;
    return first;
}

template <class Function>
Function* mock_function(const char* name) {
    Function* found = nullptr;
    offload::library("libcuda.so.1").find(found, name);
    REQUIRE(found != nullptr);
    return found;
}

/// Whole numbers, so that every order of a sum gives the same bits. A negative extent is a constant.
struct operand {
    std::vector<kiln::index> extents;
    kiln::element type = kiln::element::f32;
    int low = -3, high = 3;
};

class traced_call {
public:
    template <class Body>
    traced_call(Body /*body*/, const std::vector<operand>& operands, int ulps) : ulps_(ulps) {
        for (const operand& x : operands) add(x);
        detail::trace<Body>(module_, infos_);
        run();
    }

    /// The kinds of the kernels that were launched.
    std::string kinds;

private:
    void add(const operand& x) {
        ir::type t(x.type);
        detail::argument_info info{x.type, static_cast<int>(x.extents.size())};
        for (const kiln::index n : x.extents)
            info.extents[t.rank] = n < 0 ? -n : detail::dynamic, t.extents[t.rank++] = std::abs(n);
        infos_.push_back(info), integers_.insert(integers_.end(), t.extents, t.extents + kiln::max_rank);
        kiln::test::random_source random(arguments_.size());
        ir::array& data = arguments_.emplace_back(t);
        for (kiln::index i = 0; i < data.size(); ++i) data.set(i, random.between(x.low, x.high));
    }

    static std::string bytes_of(const ir::array& x) {
        std::string bytes;
        const kiln::element e = x.type().element;
        for (kiln::index i = 0; i < x.size(); ++i) {
            const std::uint64_t bits = detail::bytes_in_memory(e, word_at(x, i));
            bytes.append(reinterpret_cast<const char*>(&bits), detail::bytes_of(e));
        }
        return bytes;
    }

    /// All NaNs are equal, and so are f32s that are near enough.
    void forgive(const std::string& wanted, std::string& got) const {
        for (std::size_t at = 0; at < got.size(); at += 4) {
            std::int32_t a = 0, b = 0;
            std::memcpy(&a, &wanted[at], 4), std::memcpy(&b, &got[at], 4);
            const bool are_nan = std::isnan(std::bit_cast<float>(a)) && std::isnan(std::bit_cast<float>(b));
            if (are_nan || std::abs(std::int64_t{a} - b) <= ulps_) std::memcpy(&got[at], &a, 4);
        }
    }

    void run() {
        kiln::passes::simplify(module_);
        REQUIRE(module_.error().empty());
        const std::vector<ir::array> expected = ir::interpret(module_, arguments_, integers_);
        const detail::program scheduled =
            schedule(module_.entry(),
                     detail::schedule_options{.dense_arguments = ~std::uint64_t{}, .sums_areas = false});
        const bool is_number[8] = {};
        const offload::device_program p{view_lists(scheduled), is_number};
        const offload::prepared_program prepared(p, own_source(p), offload::uses_f64(p));
        const std::string fault =
            support::fault_in_cuda_if_asked(offload::whole_source(kiln::gpu::api::cuda, prepared.source));
        INFO(fault);
        CHECK(fault.empty());
        run(*offload::array_access::owner_of(gpu()), prepared, expected);
    }

    void run(offload::queue& q, const offload::prepared_program& prepared,
             const std::vector<ir::array>& expected) {
        std::vector<offload::queue::allocation> memories;
        std::vector<offload::placement> places;
        for (const ir::array& x : arguments_) {
            const std::string bytes = bytes_of(x);
            places.push_back({{memories.emplace_back(q.upload(bytes.data(), std::ssize(bytes))).get()}});
            for (int axis = 0; axis < x.type().rank; ++axis)
                places.back().strides[axis] = detail::elements_between(x.type(), axis + 1, x.type().rank);
        }
        offload::device_call call(q, prepared, integers_.data(), places);
        for (int i = 0; i < call.p.results; ++i)
            call.set_new_output(i,
                                memories.emplace_back(q.allocate(expected[i].type().size_in_bytes())).get());
        call.run({});
        q.finish();
        for (int i = 0; i < call.p.results; ++i) {
            const std::string wanted = bytes_of(expected[i]);
            std::string got(wanted.size(), '\0');
            if (!got.empty())
                q.device->read(got.data(), {memories[places.size() + i].get()}, std::ssize(got));
            if (expected[i].type().element == kiln::element::f32) forgive(wanted, got);
            INFO("result " << i);
            CHECK(std::ranges::mismatch(got, wanted).in1 - got.begin() == std::ssize(got));
        }
        for (const auto& sweep : call.launches)
            for (const offload::grid& g : sweep)
                kinds.append(kinds.empty() ? "" : " ").append(g.given->of.prefix());
    }

    int ulps_;
    ir::module module_;
    std::vector<detail::argument_info> infos_;
    std::vector<kiln::index> integers_;
    std::vector<ir::array> arguments_;
};

/// Checks the results, and gives the kinds of the kernels that made them.
template <class Body>
std::string kernels_of(Body body, const std::vector<operand>& operands, int ulps = 0) {
    return traced_call(body, operands, ulps).kinds;
}

}  // namespace harness

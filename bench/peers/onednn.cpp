// oneDNN 3. Making a primitive is outside the time, and so is packing the weights in a "prepacked" variant.
#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "../harness.hpp"
#include "../workloads.hpp"

namespace {

using namespace bench;
using dnnl::algorithm, dnnl::memory;
using tag = memory::format_tag;
constexpr auto inference = dnnl::prop_kind::forward_inference;

const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
dnnl::stream queue(cpu);

memory::desc describe(const memory::dims& dims, tag layout) { return {dims, memory::data_type::f32, layout}; }

memory wrap(float* data, const memory::dims& dims, tag layout) { return {describe(dims, layout), cpu, data}; }

dnnl::primitive_attr then(algorithm elementwise) {
    dnnl::post_ops steps;
    steps.append_eltwise(elementwise, 0.F, 0.F);
    dnnl::primitive_attr attributes;
    attributes.set_post_ops(steps);
    return attributes;
}

memory packed(memory plain, const memory::desc& wanted) {
    memory result(wanted, cpu);
    dnnl::reorder(plain, result).execute(queue, plain, result);
    queue.wait();
    return result;
}

template <class Primitive>
auto call(const typename Primitive::primitive_desc& plan, const std::unordered_map<int, memory>& arguments) {
    note("implementation", plan.impl_info_str());
    return [primitive = Primitive(plan), arguments] {
        primitive.execute(queue, arguments);
        queue.wait();
    };
}

constexpr auto gelu = [](auto& w) {
    const memory x = wrap(w.x, {w.rows, w.cols}, tag::ab), out = wrap(w.out, {w.rows, w.cols}, tag::ab);
    const memory bias = wrap(w.bias, {1, w.cols}, tag::ab);
    return call<dnnl::binary>({cpu, algorithm::binary_add, x.get_desc(), bias.get_desc(), out.get_desc(),
                               then(algorithm::eltwise_gelu_tanh)},
                              {{DNNL_ARG_SRC_0, x}, {DNNL_ARG_SRC_1, bias}, {DNNL_ARG_DST, out}});
};

constexpr auto softmax = [](auto& w) {
    const memory x = wrap(w.x, {w.rows, w.cols}, tag::ab), out = wrap(w.out, {w.rows, w.cols}, tag::ab);
    return call<dnnl::softmax_forward>(
        {cpu, inference, algorithm::softmax_accurate, x.get_desc(), out.get_desc(), 1},
        {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, out}});
};

constexpr auto layer_norm = [](auto& w) {
    using flags = dnnl::normalization_flags;
    const memory x = wrap(w.x, {w.rows, w.cols}, tag::ab), out = wrap(w.out, {w.rows, w.cols}, tag::ab);
    const memory scale = wrap(w.scale, {w.cols}, tag::a), shift = wrap(w.shift, {w.cols}, tag::a);
    return call<dnnl::layer_normalization_forward>(
        {cpu, inference, x.get_desc(), out.get_desc(), w.eps, flags::use_scale | flags::use_shift},
        {{DNNL_ARG_SRC, x}, {DNNL_ARG_DST, out}, {DNNL_ARG_SCALE, scale}, {DNNL_ARG_SHIFT, shift}});
};

constexpr auto transpose = [](auto& w) {
    const memory::dims dims{w.batch, w.rows, w.cols};
    const memory x = wrap(w.x, dims, tag::abc), out = wrap(w.out, dims, tag::acb);
    return call<dnnl::reorder>({x, out}, {{DNNL_ARG_FROM, x}, {DNNL_ARG_TO, out}});
};

template <class W>
auto matmul(W& w, bool prepacked) {
    const memory::dims square{w.n, w.n};
    const memory a = wrap(w.a, square, tag::ab), out = wrap(w.out, square, tag::ab);
    const memory bias = wrap(w.bias, {1, w.n}, tag::ab);
    const dnnl::matmul::primitive_desc plan(cpu, a.get_desc(),
                                            describe(square, prepacked ? tag::any : tag::ab), bias.get_desc(),
                                            out.get_desc(), then(algorithm::eltwise_relu));
    memory b = wrap(w.b, square, tag::ab);
    if (prepacked) b = packed(b, plan.weights_desc());
    return call<dnnl::matmul>(
        plan, {{DNNL_ARG_SRC, a}, {DNNL_ARG_WEIGHTS, b}, {DNNL_ARG_BIAS, bias}, {DNNL_ARG_DST, out}});
}

constexpr auto conv = [](auto& w) {
    const memory::dims image{1, w.c, w.side, w.side}, kernel{w.c, w.c, 3, 3};
    const memory x = wrap(w.x, image, tag::nhwc), out = wrap(w.out, image, tag::nhwc);
    const memory bias = wrap(w.bias, {w.c}, tag::a);
    const dnnl::convolution_forward::primitive_desc plan(
        cpu, inference, algorithm::convolution_direct, x.get_desc(), describe(kernel, tag::any),
        bias.get_desc(), out.get_desc(), {1, 1}, {1, 1}, {1, 1}, then(algorithm::eltwise_relu));
    const memory weights = packed(wrap(w.weights, kernel, tag::hwio), plan.weights_desc());
    return call<dnnl::convolution_forward>(
        plan, {{DNNL_ARG_SRC, x}, {DNNL_ARG_WEIGHTS, weights}, {DNNL_ARG_BIAS, bias}, {DNNL_ARG_DST, out}});
};

template <class W>
void run_matmul() {
    run_prepared<W>("", [](W& w) { return matmul(w, false); });
    run_prepared<W>("prepacked", [](W& w) { return matmul(w, true); });
}

template <class S>
void run_all() {
    run_prepared<workload::gelu<S>>("", gelu);
    run_prepared<workload::softmax<S>>("", softmax);
    run_prepared<workload::layer_norm<S>>("", layer_norm);
    run_prepared<workload::transpose<S>>("", transpose);
    run_prepared<workload::to_nhwc<S>>("", transpose);
    run_matmul<workload::matmul<512, S>>();
    run_matmul<workload::matmul<64, S>>();
    run_prepared<workload::conv<S>>("prepacked", conv);
}

}  // namespace

int main() {
    note("version", dotted(dnnl::version()->major, dnnl::version()->minor, dnnl::version()->patch));
    run_all<standard>();
    run_all<odd>();
    run_all<cached>();
    run_all<unaligned>();
}

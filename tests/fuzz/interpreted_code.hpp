// Stands in for the compiled loops, so that programs made at run time can go through the real driver.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "fuzz/call_memory.hpp"
#include "kiln/cpu/nest/compiled.hpp"
#include "kiln/launch/overlap.hpp"

namespace fuzz {

class interpreted_code {
public:
    /// One at a time.
    explicit interpreted_code(const detail::program_view& p) {
        program = &p;
        for (const detail::stage& s : p.stages) {
            const int kind = static_cast<int>(s.reduction) - static_cast<int>(ir::opcode::sum);
            stages_.push_back(typed(std::make_integer_sequence<int, reductions * detail::element_count>{})
                                  [reductions * static_cast<int>(s.loop.element) + kind]);
            if (detail::reduces_in_loop(s)) stages_.back().reduce_wide = reduce_wide;
            stages_.back().drive = detail::driver_for(s);
        }
    }

    detail::program_code code() const {
        using detail::copy_block;
        return {stages_.data(),
                {copy_block<1, kiln::simd::native>, copy_block<2, kiln::simd::native>,
                 copy_block<4, kiln::simd::native>, copy_block<8, kiln::simd::native>},
                [] {},
                program->steps.size() > 0 ? detail::permute_pixels<kiln::simd::native> : nullptr};
    }

private:
    using word = detail::word;
    static constexpr int reductions = 5;
    static inline const detail::program_view* program = nullptr;

    static void run_point(const detail::block& b, const detail::stage_body& body, index row, index column,
                          std::vector<word>* slots) {
        using enum detail::instruction_kind;
        for (int n = 0; n < body.count; ++n) {
            const detail::instruction& i = program->instructions[body.first + n];
            const auto source = [&](int k) {
                const element e = k == 0 && i.code == ir::opcode::where ? element::boolean : i.source_type;
                return i.sources[k] == detail::none ? 0 : slots[static_cast<int>(e)].at(i.sources[k]);
            };
            const auto address = [&] {
                const detail::block_operand& o = b.operands[i.operand];
                const bool is_scalar = program->operand(program->stages[b.stage], i.operand).is_row_scalar &&
                                       (o.step == 0 || &body == &program->stages[b.stage].wide);
                const index x = (is_scalar     ? 0
                                 : o.step == 0 ? column % body.lanes
                                               : column) +
                                i.column * b.channels;
                const index channels = program->operand(program->stages[b.stage], i.operand).pixel.channels;
                return o.data + (row + i.row) * o.row + (x * channels + i.number) * detail::bytes_of(i.type);
            };
            if (i.kind == look_up) {
                const detail::block_operand& table = b.operands[i.operand];
                const bool is_huge = i.source_type == element::u64 && source(0) < 0;
                const index entry = is_huge ? table.ahead : std::clamp<index>(source(0), 0, table.ahead);
                slots[static_cast<int>(i.type)].at(i.target) =
                    fuzz::load(table.data + entry * table.row, i.type);
                continue;
            }
            if (i.kind == store) {
                const detail::stage& s = program->stages[b.stage];
                const bool combines = s.kind == detail::stage_kind::reduce && b.streams;
                fuzz::store(address(), i.type,
                            combines ? detail::pointwise_result(detail::step_of(s.reduction), i.type, i.type,
                                                                fuzz::load(address(), i.type), source(0), 0)
                                     : source(0));
                continue;
            }
            slots[static_cast<int>(i.type)].at(i.target) =
                i.kind == compute
                    ? detail::pointwise_result(i.code, i.source_type, i.type, source(0), source(1), source(2))
                : i.kind == constant
                    ? fuzz::load(&i.number, i.type)
                    : fuzz::load(i.kind == uniform ? b.operands[i.operand].data : address(), i.type);
        }
    }

    template <bool IsWide>
    static void run_block(const detail::block* b) {
        const detail::stage_body& body =
            IsWide ? program->stages[b->stage].wide : program->stages[b->stage].narrow;
        if (IsWide && (b->rows < body.rows || b->columns < body.lanes))
            detail::fail("a wide block is too small");
        std::vector<word> slots[detail::element_count];
        for (int e = 0; e < detail::element_count; ++e) slots[e].resize(body.slots[e]);
        for (index row = 0; row < b->rows; row += body.rows)
            for (index step = 0; step < b->columns; step += body.lanes) {
                const index first = IsWide ? std::min(step, b->columns - body.lanes) : step;
                for (index column = first; column < std::min(first + body.lanes, b->columns); ++column)
                    run_point(*b, body, std::min(row, b->rows - body.rows), column, slots);
            }
    }

    static void reduce_wide(const detail::block* b, bool is_first) {
        const detail::stage& s = program->stages[b->stage];
        if (b->columns % s.wide.lanes != 0) detail::fail("a reducing block is ragged");
        if (b->columns > 256 * s.wide.lanes) detail::fail("a reducing block is too long");
        const index row = b->columns * detail::bytes_of(s.loop.element);
        std::vector<std::byte> terms(b->rows * row);
        std::vector<detail::block_operand> operands(b->operands, b->operands + s.loads);
        operands.push_back({terms.data(), row, 1});
        detail::block stored = *b;
        stored.operands = operands.data();
        run_block<true>(&stored);
        reduce({b->operands[s.loads].data, terms.data(), row, b->rows, b->columns, is_first}, s.reduction,
               s.loop.element, true);
    }

    [[gnu::noinline]] static void reduce(const detail::reduction_block& b, ir::opcode how, element e,
                                         bool along_rows) {
        const index bytes = detail::bytes_of(e);
        for (index kept = 0; kept < (along_rows ? b.rows : b.columns); ++kept) {
            word total = b.is_first ? detail::identity_of(how, e) : fuzz::load(b.to + kept * bytes, e);
            for (index i = 0; i < (along_rows ? b.columns : b.rows); ++i) {
                const std::byte* const at =
                    b.from + (along_rows ? kept * b.row + i * bytes : i * b.row + kept * bytes);
                total = detail::pointwise_result(detail::step_of(how), e, e, total, fuzz::load(at, e), 0);
            }
            fuzz::store(b.to + kept * bytes, e, total);
        }
    }

    [[gnu::noinline]] static void count(std::byte* to, index stride, index first, index n, element e) {
        for (index i = 0; i < n; ++i)
            fuzz::store(to + i * stride, e, detail::convert(ir::opcode::cast, first + i, element::i64, e));
    }

    [[gnu::noinline]] static void multiply(const detail::product_block& b, element e) {
        const auto apply = [e](ir::opcode code, word x, word y) {
            return detail::pointwise_result(code, e, e, x, y, 0);
        };
        for (index row = 0; row < b.rows; ++row) {
            for (index column = 0; column < b.columns * detail::bytes_of(e); column += detail::bytes_of(e)) {
                std::byte* const to = b.to + b.to_rows[row] + column;
                word total = b.is_first ? 0 : fuzz::load(to, e);
                for (index k = 0; k < b.depth; ++k)
                    total = apply(ir::opcode::add, total,
                                  apply(ir::opcode::multiply,
                                        fuzz::load(b.left + b.left_rows[row] + b.left_terms[k], e),
                                        fuzz::load(b.right + b.right_terms[k] + column, e)));
                fuzz::store(to, e, total);
            }
        }
    }

    static void multiply_columns(const detail::column_products& b, element e) {
        const index zero = 0;
        for (index row = 0; row < b.rows; ++row)
            for (index at = 0; at < b.columns * detail::bytes_of(e); at += detail::bytes_of(e))
                multiply({b.to + row * b.to_row + (b.along_rows ? 0 : at),
                          b.left + row * b.left_row + (b.repeats_left ? 0 : at),
                          b.right + row * b.right_row + at, &zero, &zero, b.left_terms, b.right_terms, 1, 1,
                          b.depth, b.is_first && (at == 0 || !b.along_rows)},
                         e);
    }

    static constexpr ir::opcode reduction_at(int i) {
        return static_cast<ir::opcode>(static_cast<int>(ir::opcode::sum) + i % reductions);
    }

    template <int I>
    static detail::stage_code typed_one() {
        static constexpr auto e = static_cast<element>(I / reductions);
        return {
            run_block<true>,
            run_block<false>,
            [](const detail::reduction_block* b) { reduce(*b, reduction_at(I), e, true); },
            [](const detail::reduction_block* b) { reduce(*b, reduction_at(I), e, false); },
            [](std::byte* to, index stride, index first, index n) { count(to, stride, first, n, e); },
            detail::add_up<std::conditional_t<e == element::f32, float,
                                              std::conditional_t<e == element::f64, double, std::int64_t>>>,
            [](const detail::product_block* b) { multiply(*b, e); },
            [](const detail::column_products* b) { multiply_columns(*b, e); },
            4,
            8};
    }
    template <int... I>
    static std::array<detail::stage_code, sizeof...(I)> typed(std::integer_sequence<int, I...>) {
        return {typed_one<I>()...};
    }

    std::vector<detail::stage_code> stages_;
};

}  // namespace fuzz

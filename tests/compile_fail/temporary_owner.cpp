// Whatever keeps a pointer refuses a temporary that owns its elements, and takes a temporary span or view.
#include <array>
#include <kiln/kiln.hpp>
#include <span>
#include <vector>

constexpr kiln::kernel twice{[](kiln::value x) { return x * 2; }};

/// As gsl::span and absl::Span are, before C++20.
struct plain_span {
    float* data() const;
    std::size_t size() const;
};

struct owning_buffer : plain_span {
    ~owning_buffer();
};

struct shared_workers {
    int concurrency() const;
    void run(int count, auto task) const;
};

using line = kiln::tensor_of<float, 1>;

/// Whether `use` compiles for a named `Owner`, and for no temporary one.
template <class Owner, class Use>
constexpr bool needs_a_name(Use) {
    return std::is_invocable_v<Use, Owner&> && !std::is_invocable_v<Use, Owner> &&
           !std::is_invocable_v<Use, const Owner>;
}
#define NEEDS_A_NAME(Owner, use) \
    static_assert(needs_a_name<Owner>([]<class T>(T&& x) -> decltype(void(use)) {}))
#define GIVEN static_cast<T&&>(x)

NEEDS_A_NAME(std::vector<std::byte>, twice.with(GIVEN));
NEEDS_A_NAME(shared_workers, twice.on(GIVEN));
NEEDS_A_NAME(line, kiln::view(GIVEN));
NEEDS_A_NAME(line, (kiln::view_of<const float, 1>(GIVEN)));
NEEDS_A_NAME(line, (std::declval<kiln::view_of<const float, 1>&>() = GIVEN));
NEEDS_A_NAME(line, kiln::slice(GIVEN, 0, 1));
NEEDS_A_NAME(line, kiln::select(GIVEN, 0, 1));
NEEDS_A_NAME(line, kiln::transpose(GIVEN));
NEEDS_A_NAME(line, kiln::flip(GIVEN, 0));
NEEDS_A_NAME(line, kiln::expand_dims(GIVEN, 0));
NEEDS_A_NAME(line, kiln::squeeze(GIVEN, 0));
NEEDS_A_NAME(line, kiln::broadcast_to(GIVEN, kiln::shape(2, 2)));
NEEDS_A_NAME(line, kiln::cursor(GIVEN));

void run(std::vector<float>& samples) {
    // expect: kiln: into: an output is a view or a span, or a tensor, range or number that has a name
#if KILN_BAD == 1
    twice.into(std::vector<float>(samples))(samples);
#elif KILN_BAD == 2
    twice.into(std::array<float, 4>{})(samples);
#elif KILN_BAD == 3
    twice.into(owning_buffer{})(samples);
#elif KILN_BAD == 4
    kiln::copy(samples, std::vector<float>(4));
#elif KILN_BAD == 5  // expect: kiln::merge_axes: a cursor would outlive a temporary operand
    kiln::merge_axes(kiln::window_of(kiln::shape(4)), std::vector<float>(samples));
#else
    twice.into(samples);
    twice.into(std::span(samples));
    twice.into(plain_span{});
    twice.into(kiln::view(samples.data(), kiln::shape(4)));
    kiln::merge_axes(kiln::window_of(kiln::shape(4)), std::span(samples), std::span<const float>(samples));
#endif
}

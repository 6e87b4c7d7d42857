// Spreads heat through a plate whose rows are shared out among MPI ranks. Rank 0 then solves the whole plate
// alone, and fails unless every bit is the same.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <kiln/kiln.hpp>
#include <utility>
#include <vector>

namespace {

constexpr int height = 203, width = 157, exchanges = 250;
using plate = kiln::tensor_of<double, 2>;

/// One explicit step, with the plate's rim held at 0.
constexpr kiln::value step(kiln::value u, kiln::value source) {
    kiln::value laplacian = -4 * u;
    for (const int axis : {0, 1})
        laplacian += neighbor(u, axis, -1, kiln::border::zero) + neighbor(u, axis, 1, kiln::border::zero);
    return u + 0.24 * (laplacian + source);
}

// [halo]
// Two steps for each exchange. The plan says how many rows of `u` that takes from the neighbours.
constexpr kiln::kernel advance{
    [](kiln::value u, kiln::value source) { return step(step(u, source), source); }};
constexpr auto whole = kiln::spec<double>(kiln::shape(height, width));
constexpr kiln::halo halo = advance.plan(whole, whole).halo(0, 0).value();  // argument 0, axis 0
// [/halo]

int first_row(int rank, int ranks) { return height * rank / ranks; }

/// The rows that one rank owns, between copies of its neighbours' nearest rows. There are no copies at the
/// plate's rim, so there the kernel's own border applies.
class band {
public:
    band(int rank, int ranks)
        : above_(rank > 0 ? rank - 1 : MPI_PROC_NULL),
          below_(rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL),
          start_(rank > 0 ? halo.before : 0),
          stop_(start_ + first_row(rank + 1, ranks) - first_row(rank, ranks)),
          u_(kiln::shape(stop_ + (rank + 1 < ranks ? halo.after : 0), width)),
          next_(u_),
          source_(u_) {
        const kiln::index top = first_row(rank, ranks) - start_;
        const auto stripes = [top](auto at, double& heat) {
            heat = ((top + at[0]) * 7 + at[1] * 3) % 11 / 10.0;
        };
        kiln::window_loop(kiln::window_of(source_), stripes, source_);
    }

    void solve() {
        for (int i = 0; i < exchanges; ++i) {
            shift(halo.before, stop_ - halo.before, below_, 0, above_);
            shift(halo.after, start_, above_, stop_, below_);
            advance.into(next_)(u_, source_);  // wrong in the copied rows, which the next exchange replaces
            std::swap(u_, next_);
        }
    }

    const double* owned() const { return u_.data() + start_ * width; }

private:
    void shift(kiln::index rows, kiln::index sent_row, int to, kiln::index received_row, int from) {
        const int count = kiln::narrow<int>(rows * width);
        MPI_Sendrecv(u_.data() + sent_row * width, count, MPI_DOUBLE, to, 0, u_.data() + received_row * width,
                     count, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }

    int above_, below_;
    kiln::index start_, stop_;
    plate u_, next_, source_;
};

/// The whole plate, on rank 0.
plate gather(const band& mine, int rank, int ranks) {
    std::vector<int> offsets, counts;
    for (int r = 0; r < ranks; ++r) {
        offsets.push_back(first_row(r, ranks) * width);
        counts.push_back(first_row(r + 1, ranks) * width - offsets.back());
    }
    plate all(kiln::shape(rank == 0 ? height : 0, width));
    MPI_Gatherv(mine.owned(), counts[rank], MPI_DOUBLE, all.data(), counts.data(), offsets.data(), MPI_DOUBLE,
                0, MPI_COMM_WORLD);
    return all;
}

bool run(int rank, int ranks) {
    if (height / ranks < std::max(halo.before, halo.after)) {
        if (rank == 0) std::fprintf(stderr, "heat: on %d ranks, a band is thinner than its halo\n", ranks);
        return false;
    }
    band mine(rank, ranks);
    mine.solve();
    const plate all = gather(mine, rank, ranks);
    if (rank != 0) return true;

    band alone(0, 1);
    alone.solve();
    const bool is_same = std::memcmp(all.data(), alone.owned(), all.size() * sizeof(double)) == 0;
    std::printf("ranks %d, halo %td + %td rows, centre %.17g: %s one process\n", ranks, halo.before,
                halo.after, all(height / 2, width / 2), is_same ? "the same bits as" : "DIFFERS from");
    return is_same;
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0, ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const bool is_right = run(rank, ranks);
    MPI_Finalize();
    return is_right ? 0 : 1;
}

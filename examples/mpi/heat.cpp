// Heat spreads over a plate, whose rows are split among MPI ranks. The first rank checks the result, bit for bit,
// against the whole plate in one process. Heddle uses the cores that its rank is bound to, here four:
//
//     mpirun -n 8 --map-by slot:PE=4 --bind-to core heat
#include <heddle/heddle.h>
#include <mpi.h>
#include <sched.h>

#include <cstdio>
#include <cstring>
#include <vector>

namespace {

using namespace heddle;

constexpr int width = 1000, height = 1003, steps = 200;

// Some rows of the plate, between two more that belong to its neighbours. Beyond the plate, all is at zero.
class Strip {
public:
    Strip(int first_row, int rows) : rows_(rows), now_(width * (rows + 2)), next_(now_) {
        compile("start", [](Buffer2D<float> heat, Uniform<int> top) {
            const I32 x = index(0), y = index(1);
            heat(x, y + 1) = 1 + sin(F32(x) * 0.03F) * cos(F32(y + top) * 0.05F);
        })({width, rows}, view(now_), first_row);
    }

    float* row(int y) { return &now_[width * (y + 1)]; }

    void exchange_edges(int above, int below) {
        const auto shift = [&](int sent, int to, int received, int from) {
            MPI_Sendrecv(row(sent), width, MPI_FLOAT, to, 0, row(received), width, MPI_FLOAT, from, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        };
        shift(0, above, rows_, below);
        shift(rows_ - 1, below, -1, above);
    }

    void step() {
        // Strict math, the default, gives the same bits on any CPU, so the ranks' machines need not be alike.
        static const auto spread = compile("spread", [](Buffer2D<const float> in, Buffer2D<float> out) {
            const I32 x = index(0), y = index(1) + 1;
            out(x, y) = 0.2F * (in(x, y) + in(x - 1, y) + in(x + 1, y) + in(x, y - 1) + in(x, y + 1));
        });
        spread({width, rows_}, view(now_), view(next_));
        now_.swap(next_);
    }

private:
    View2D<float> view(std::vector<float>& cells) const { return View2D<float>(cells.data(), width, rows_ + 2); }

    int rows_;
    std::vector<float> now_, next_;
};

// Gives the whole plate to the first rank.
std::vector<float> run_on_ranks(int rank, int ranks) {
    const auto first_row = [=](int r) { return height * r / ranks; };
    const int rows = first_row(rank + 1) - first_row(rank);
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    std::printf("rank %d: %d rows from row %d, on %d cores\n", rank, rows, first_row(rank), CPU_COUNT(&cores));

    Strip strip(first_row(rank), rows);
    for (int i = 0; i < steps; ++i) {
        strip.exchange_edges(rank > 0 ? rank - 1 : MPI_PROC_NULL, rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL);
        strip.step();
    }

    std::vector<int> starts, counts;
    for (int r = 0; r < ranks; ++r) {
        starts.push_back(width * first_row(r));
        counts.push_back((width * first_row(r + 1)) - starts.back());
    }
    std::vector<float> plate(rank == 0 ? width * height : 0);
    MPI_Gatherv(strip.row(0), width * rows, MPI_FLOAT, plate.data(), counts.data(), starts.data(), MPI_FLOAT, 0,
                MPI_COMM_WORLD);
    return plate;
}

bool matches_one_process(const std::vector<float>& plate) {
    Strip whole(0, height);
    for (int i = 0; i < steps; ++i) whole.step();
    return std::memcmp(plate.data(), whole.row(0), plate.size() * sizeof(float)) == 0;
}

}  // namespace

int main(int argc, char** argv) try {
    // Heddle's threads never call MPI.
    int granted = 0, rank = 0, ranks = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks > height) throw std::runtime_error("there are more ranks than rows");
    const std::vector<float> plate = run_on_ranks(rank, ranks);
    MPI_Finalize();
    if (rank != 0) return 0;
    const bool matches = matches_one_process(plate);
    std::printf("The centre is at %.6f. %d ranks %s one process\n", plate[plate.size() / 2], ranks,
                matches ? "match" : "DIFFER FROM");
    return matches ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "heat: %s\n", error.what());
    return 1;  // mpirun then ends the other ranks
}

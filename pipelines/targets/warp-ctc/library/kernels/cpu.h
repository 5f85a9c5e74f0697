// CTC on the CPU. The threads share out the frames for the softmax, and then the utterances for the rest.
// Each number comes from one thread alone, so the result does not depend on how many there are.
#pragma once

#include <algorithm>

#include "batch.h"
#include "cpu_softmax.h"
#include "cpu_sweep.h"
#include "cpu_threads.h"

namespace ctc {

// A column is one frame of one utterance.
inline size_t columns_in(const Shape& shape) { return size_t(shape.most_frames) * shape.size; }

// The parts of the workspace.
struct CpuMemory {
    // One Scratch for each utterance, as a caller may ask for the size with one number of threads and compute with
    // another. Those that no thread takes are never touched.
    CpuMemory(Arena& arena, const Shape& shape, bool with_gradients) {
        Arena for_one(nullptr);
        const Scratch measured(for_one, shape, with_gradients);
        scratch_bytes = for_one.bytes_needed();
        softmaxes = arena.take<Softmax>(columns_in(shape));
        scratches = arena.take<char>(scratch_bytes * shape.size);
    }

    Softmax* softmaxes;  // one for each column
    char* scratches;
    size_t scratch_bytes;
};

inline size_t cpu_workspace_bytes(const Shape& shape, bool with_gradients) {
    Arena arena(nullptr);
    const CpuMemory measured(arena, shape, with_gradients);
    return arena.bytes_needed();
}

// What the threads of one call share.
struct CpuJob {
    CpuJob(const Batch& batch, Arena& arena) : batch(batch), memory(arena, batch.shape, batch.gradients != nullptr) {}

    const Batch& batch;
    const CpuMemory memory;
    std::atomic<size_t> next_column{0};
    std::atomic<int> next_scratch{0};
    std::atomic<int> next_utterance{0};
};

// It also starts the column's gradient off, as the probabilities.
inline void compute_softmax(const CpuJob& job, size_t column) {
    const Batch& batch = job.batch;
    const int alphabet = batch.shape.alphabet;
    const int t = int(column) / batch.shape.size, n = int(column) % batch.shape.size;
    float* gradient = batch.gradients ? batch.gradients + column * alphabet : nullptr;
    if (t < batch.utterances[n].frames) {
        job.memory.softmaxes[column] = softmax_of(batch.activations + column * alphabet, alphabet, gradient);
    } else if (gradient) {
        std::fill_n(gradient, alphabet, 0.0f);
    }
}

inline void take_columns(void* shared_job) {
    CpuJob& job = *static_cast<CpuJob*>(shared_job);
    constexpr int ACTIVATIONS_AT_ONCE = 16384;  // so that the threads seldom meet at the counter, or in a page
    const size_t at_once = ACTIVATIONS_AT_ONCE / job.batch.shape.alphabet + 1;
    const size_t columns = columns_in(job.batch.shape);
    while (true) {
        const size_t start = job.next_column.fetch_add(at_once);
        if (start >= columns) return;
        const size_t end = std::min(start + at_once, columns);
        for (size_t column = start; column < end; ++column) compute_softmax(job, column);
    }
}

inline void take_utterances(void* shared_job) {
    CpuJob& job = *static_cast<CpuJob*>(shared_job);
    const Shape& shape = job.batch.shape;
    const int mine = job.next_scratch++;
    if (mine >= shape.size) return;
    Arena arena(job.memory.scratches + job.memory.scratch_bytes * mine);
    const Scratch scratch(arena, shape, job.batch.gradients != nullptr);
    for (int n = job.next_utterance++; n < shape.size; n = job.next_utterance++)
        CpuUtterance(job.batch, job.memory.softmaxes, n, scratch).compute();
}

// `allowed_threads` of 0 means one for each core.
inline void compute_on_cpu(const Batch& batch, void* workspace, unsigned allowed_threads) {
    // Rough times in nanoseconds, to judge how many threads will earn their start.
    constexpr double PER_ACTIVATION = 1, PER_COLUMN = 30, PER_POSITION = 6, PER_FRAME = 100;
    const double per_thread = borrowed_pool() ? 10000 : 50000;  // A pool's threads are there already.
    const Shape& shape = batch.shape;
    const double softmax_time = columns_in(shape) * (PER_COLUMN + PER_ACTIVATION * shape.alphabet);
    double sweep_time = 0;
    for (const Utterance& utterance : batch.utterances)
        sweep_time += utterance.frames * (PER_FRAME + PER_POSITION * utterance.length);

    if (allowed_threads == 0) allowed_threads = std::thread::hardware_concurrency();
    const double for_softmax = std::min(softmax_time / per_thread, double(allowed_threads));
    const double for_sweeps = std::min({sweep_time / per_thread, double(shape.size), double(allowed_threads)});
    Arena arena(workspace);
    CpuJob job(batch, arena);
    run_on_threads(take_columns, &job, unsigned(for_softmax), allowed_threads);
    run_on_threads(take_utterances, &job, unsigned(for_sweeps), allowed_threads);
}

}  // namespace ctc

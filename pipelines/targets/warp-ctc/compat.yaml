# It asks for nothing beyond what nvcc and PyTorch do.
also: [warpctc, warpctc-pytorch]
torch_extension: true  # as the bindings of others are
static_runtime: true  # so it loads beside a PyTorch of any CUDA

# It asks for nothing beyond what nvcc and PyTorch do.
also: [warpctc, warpctc-pytorch]
torch_extension: true  # as the bindings of others are

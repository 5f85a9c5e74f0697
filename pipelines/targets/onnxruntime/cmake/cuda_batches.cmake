# Which files of 1.21's CUDA provider are compiled together, by the rules of batches.cmake.

# Without the `attention` feature these files are nearly empty. With it, one alone takes 6 GB.
set(empty_attention "contrib_ops/cuda/bert/(cutlass_fmha|flash_attention|lean_attention)/")
if(onnxruntime_USE_FLASH_ATTENTION OR onnxruntime_USE_LEAN_ATTENTION OR onnxruntime_USE_MEMORY_EFFICIENT_ATTENTION)
  set(empty_attention "")
endif()

# nvcc has no precompiled headers, and parses each file's headers three times, so small kernels gain the most.
combine(onnxruntime_providers_cuda ROOT "${ONNXRUNTIME_ROOT}" EXTENSION cu
  BATCHES
    core/providers/cuda/tensor/[a-g]
    core/providers/cuda/tensor/
    "core/providers/cuda/(activation|math)/"
    core/providers/cuda/
    contrib_ops/cuda/bert/[a-z_]+[.]
    contrib_ops/cuda/quantization/
    "contrib_ops/cuda/(activation|collective|diffusion|math|sparse|tensor|transformers)/"
    ${empty_attention}
  ALONE
    binary_elementwise_ops_impl resize_.* topk_impl_.*
    complex_mul_impl fpgeneric packed_multihead_attention_impl relative_attn_bias_impl split_impl transpose_impl
    # cuda.cmake gives these flags of their own with CUDA 13. The batches are to be the same with every CUDA.
    attention_softmax bert_padding embed_layer_norm_impl generation_cuda_impl longformer_attention_.*
    qordered_attention_impl)

combine(onnxruntime_providers_cuda ROOT "${ONNXRUNTIME_ROOT}"
  BATCHES
    core/providers/cuda/tensor/
    "core/providers/cuda/(activation|controlflow|generator|math|reduction)/"
    core/providers/cuda/[a-z_]+/
    core/providers/cuda/
    contrib_ops/cuda/bert/tensorrt_fused_multihead_attention/flash_attention/
    "contrib_ops/cuda/bert/tensorrt_fused_multihead_attention/(cross_attention/|fmha|fused)"
    contrib_ops/cuda/bert/[a-z_]+[.]
    contrib_ops/cuda/sparse/
    contrib_ops/cuda/quantization/
    "contrib_ops/cuda/(activation|diffusion|math|moe|tensor|transformers)/|contrib_ops/cuda/[a-z_]+[.]"
  ALONE
    cuda_contrib_kernels cuda_execution_provider cuda_nhwc_kernels
    cudnn_fe_call decoder_masked_.* dynamicslice fused_conv sequence_op)

# What `doctor` knows about this target's package. docs/troubleshooting.md explains the keys.
# Source: __init__.py of onnxruntime-gpu 1.32.0 (print_debug_info, preload_dlls).
onnxruntime:
  projects: [onnxruntime, onnxruntime-gpu, onnxruntime-directml, onnxruntime-openvino, onnxruntime-training]
  strays: [onnxruntime.dll, onnxruntime_providers_shared.dll, onnxruntime_providers_cuda.dll]
  optional: ["*onnxruntime_providers_tensorrt.*"]
  preload: onnxruntime.preload_dlls() (from 1.21)

# What `explain` knows about this target's failures. The form of a rule is described in docs/compatibility.md.
- kind: missing-cuda-runtime
  weight: 70
  match: ['CUDA_PATH is set but CUDA wasn.?t able to be loaded|CUDA Toolkit [\d.x]+ not installed on the machine']
  cause: The CUDA provider did not load; the CUDA or cuDNN that it was built for is not in reach.
  fix: '`matchforge doctor --package onnxruntime` names the file that is missing.'
  source: onnxruntime's messages
- kind: cpu-only-package
  weight: 90
  match:
    - "provider \\W+(CUDA|Tensorrt)ExecutionProvider\\W+ is not in available provider"
    - '(CUDA|TensorRT) execution provider is (either )?not (enabled|available)|entry point named \W+OrtSessionOptionsAppendExecutionProvider_(CUDA|Tensorrt)'
    - '(undefined (symbol:|reference to)|unresolved external symbol) \W?OrtSessionOptionsAppendExecutionProvider_(CUDA|Tensorrt)'
    - "Unknown Provider Type: (CUDA|Tensorrt)|Asked to use \\W*CUDAExecutionProvider.*available execution providers"
  cause: The onnxruntime that is loaded is the CPU package. It shares its directory with the GPU package, so whichever is installed last wins.
  fix: Uninstall both onnxruntime and onnxruntime-gpu, then install only the GPU package.
  source: github.com/pythongosssss/ComfyUI-WD14-Tagger/issues/23
- kind: cpu-only-package
  weight: 48
  match: ["available.providers\\W*(\\W*AzureExecutionProvider\\W*)?CPUExecutionProvider\\W*$"]
  with: 'onnxruntime.gpu'
  cleared_by: 'providers\W*(Tensorrt|CUDA)ExecutionProvider'
  cause: onnxruntime-gpu is installed, yet no GPU provider is listed, so the CPU package has overwritten it.
  fix: Uninstall both onnxruntime and onnxruntime-gpu, then install only the GPU package.
  source: github.com/pythongosssss/ComfyUI-WD14-Tagger/issues/23

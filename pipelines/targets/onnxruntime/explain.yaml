# What `explain` knows about this target's failures. The form of a rule is described in docs/compatibility.md.
- kind: missing-cuda-runtime
  weight: 70
  match: ['CUDA_PATH is set but CUDA wasn.?t able to be loaded|CUDA Toolkit [\d.x]+ not installed on the machine']
  cause: The CUDA provider did not load; the CUDA or cuDNN that it was built for is not where the loader looks.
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
- kind: dll-shadowed
  weight: 90
  match:
    - 'given version \[\d+\] is not supported, only version|requested API version \[\d+\] is not available'
    - '(System32|SysWOW64)[\\/]+onnxruntime\.dll.*(<error-193>|<error-127>|instead|mismatch|version)'
    - "version .VERS_[\\d.]+' not found"
  cause: An older copy of the library was loaded in place of the shipped one. Windows has its own onnxruntime.dll in System32, which wins over PATH.
  fix: Put the shipped library beside the program or extension that loads it, or load it by its full path. `matchforge doctor --package NAME` shows which copy wins.
  source: github.com/microsoft/onnxruntime/issues/11230
# Its core module loads no CUDA library, as the providers are DLLs of their own.
- kind: cxx-runtime-too-old
  weight: 46
  match: ['importing onnxruntime_pybind11_state:.*<error-126>']
  cause: A library that this one needs did not load; on a fresh Windows that is often the Visual C++ runtime (vcruntime140_1.dll).
  fix: Install the latest x64 Visual C++ Redistributable. `matchforge doctor --package NAME` names the file.
  source: github.com/lazydog28/mc_auto_boss/issues/205
- &violation
  kind: cxx-runtime-too-old
  weight: 33
  match: ['0xc0000005|-1073741819|3221225477|fatal exception: access violation']
  with: 'onnx|\bort\b'
  without: 'cudafe'
  cause: The process crashed with an access violation. At the start, that is typical of an msvcp140.dll older than 14.40.
  fix: Update the Visual C++ runtime that really loads. `matchforge doctor --package NAME` shows which it is.
  source: github.com/microsoft/onnxruntime/issues/24925, github.com/lazydog28/mc_auto_boss/issues/205
- <<: *violation
  kind: dll-shadowed
  weight: 32
  cause: The process crashed with an access violation, which also follows from loading the older onnxruntime.dll in System32.
  fix: Put the shipped onnxruntime.dll beside the program.
  source: github.com/microsoft/onnxruntime/issues/11230

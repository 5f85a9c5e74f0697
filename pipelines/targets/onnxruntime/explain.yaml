# What `explain` knows about this target's failures. The form of a rule is described in docs/troubleshooting.md.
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
  fix: Uninstall both onnxruntime and onnxruntime-gpu, then install only the GPU package. A build of your own needs --use_cuda; --cuda_home alone is not enough.
  source: github.com/pythongosssss/ComfyUI-WD14-Tagger/issues/23, github.com/microsoft/onnxruntime/pull/26994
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
- kind: missing-cudnn
  weight: 72
  match: ['<error-126>.*providers_cuda\.dll']
  with: 'cudnn(\W+version)?[\s:=v(]+(?P<cudnn>8\d{3}|8\.\d[\d.]*)\b'
  without: 'which depends on|onnxruntime(.gpu)?\W+1\.(\d|1[0-7]|18\.0)\b|Require cuDNN 8'
  cause: The CUDA provider did not load, and the log names cuDNN {cudnn}. From 1.18.1, onnxruntime's builds for CUDA 12 need cuDNN 9.
  fix: Install cuDNN 9, as PyTorch 2.4 and later bring it, or use onnxruntime 1.18.0. `matchforge doctor --package onnxruntime` names the file.
  source: github.com/microsoft/onnxruntime/issues/22491
- kind: missing-cuda-runtime
  weight: 47
  match: ['Require cuDNN (?P<cudnn>\d+)\S* and CUDA (?P<cuda>\d+)']
  cause: The CUDA provider did not load. It needs CUDA {cuda}, cuDNN {cudnn} and, on Windows, the latest Visual C++ runtime.
  fix: Install those, and put them on the search path or call onnxruntime.preload_dlls(). `matchforge doctor --package onnxruntime` names the file.
  source: onnxruntime's message
- kind: missing-cuda-runtime
  weight: 40
  match: ['cannot import name .\w+. from .onnxruntime\.capi\._pybind_state']
  cause: Old releases of onnxruntime say this when their extension does not load, for want of CUDA's libraries or the Visual C++ runtime.
  fix: '`matchforge doctor --package onnxruntime` names the file that is missing.'
  source: onnxruntime's _pybind_state.py
- kind: source-shadows-package
  weight: 84
  match: ['No module named .onnxruntime\.capi\b']
  cause: Python imported the directory onnxruntime/ of the source tree, which has no binaries, in place of the installed package.
  fix: Run Python from another directory. If that does not help, uninstall every onnxruntime package and install one.
  source: the layout of onnxruntime's source
- kind: model-too-new
  weight: 88
  match:
    - 'Unsupported model (?P<name>IR version): (?P<found>\d+), max supported IR version: (?P<newest>\d+)'
    - '(?P<name>Opset) (?P<found>\d+) is under development.*till opset (?P<newest>\d+)'
  cause: The model has {name} {found}, and this onnxruntime reads up to {newest}.
  fix: Upgrade onnxruntime, or export the model with {name} {newest}.
  source: onnxruntime's messages
- kind: sdk-api-changed
  weight: 66
  general: true
  match: '<source-error>.*?(?-i:\b(?P<name>Ort::\w+|OrtApi)).*has no member|<source-error>.*(is not a member of|no member named .* in) \W(?P<name>(?-i:Ort::\w+|OrtApi))'
  reads: <at-source>
  cleared_by: <built>
  cause: '{source|The source} uses a member of {name} that these headers of onnxruntime do not have. Most likely it was written for another release.'
  fix: Build against the release of onnxruntime that the project names, and check that no other one's headers come first on the include path.
  source: github.com/kibae/onnxruntime-server/issues/35
- kind: incomplete-package
  weight: 76
  match: 'module .onnxruntime. has no attribute .(?P<name>InferenceSession|SessionOptions|get_available_providers|get_device)\b'
  cause: What Python imported as onnxruntime lacks {name}. Its packages share one directory, so removing one takes the files of the other. A file of your own may also have that name.
  fix: Uninstall both onnxruntime and onnxruntime-gpu, then install one. `print(onnxruntime)` shows what is imported.
  source: github.com/infiniflow/ragflow/issues/5004
- kind: sdk-api-changed
  weight: 66
  general: true
  match: '<source-error>.*?(?-i:\b(?P<name>onnx::\w+))'
  with: 'onnxruntime[/\\]+core'
  reads: <at-source>
  cleared_by: <built>
  cause: '{source|The source} does not fit {name} of the ONNX that it is compiled with. Each onnxruntime release needs one release of ONNX.'
  fix: Build with the ONNX that its source pins, and keep an installed one off the include path.
  source: github.com/microsoft/onnxruntime/issues/10877
- kind: duplicate-symbol
  weight: 80
  match:
    - 'error: redefinition of <quote>(?P<name>\w+)|error: \w+( template)? <quote>(?P<name>[^"]+)" has already been defined'
    - 'error C(2011|2086|237[14]): .*?(?P<name>\w+)'': |error C2084: .*?(?P<name>\w+)\('
  with: 'FAILED: .*/unity/\w+_\d+\.c'
  cleared_by: <built>
  cause: '{name} is defined twice. onnxruntime''s files are compiled in batches, so two files that each have their own {name} clash.'
  fix: 'Rename one of them. Or build a target that extends onnxruntime and leaves MATCHFORGE_UNITY unset, which compiles each file alone.'
  source: the messages of clang, MSVC and nvcc

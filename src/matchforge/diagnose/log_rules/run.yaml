# Faults of running on a GPU. The form of a rule is described in docs/compatibility.md.

- kind: driver-too-old
  weight: 90
  match:
    - 'driver version is insufficient|cudaErrorInsufficientDriver|CUDA (failure|error|runtime error)\W+35\b'
    - 'NVIDIA driver on your system is too old|unsatisfied condition: cuda>=|CUDA initialization failure with error:? 35\b'
    - 'cudaErrorCallRequiresNewerDriver|API call is not supported in the installed CUDA driver'
    - 'forward compatibility was attempted on non supported HW|unsupported display driver / cuda driver combination'
    - 'Found no NVIDIA driver on your system'
  cause: The NVIDIA driver is missing, or older than the CUDA that this binary was built with. CUDA 11 needs 450, 12 needs 525 and 13 needs 580.
  fix: Update the driver, or use a build for an older CUDA (`matchforge pull` chooses by driver). In a container, pass `--gpus all`.
  source: github.com/onnxruntime/mobius/issues/316
- kind: driver-too-old
  weight: 90
  match:
    - 'PTX was compiled with an unsupported toolchain|Unsupported_?Ptx_?Version|CUDA (failure|error)\W+222\b'
    - "Unsupported \\.version [\\d.]+; current version is"
  cause: The binary has no compiled code for this GPU, and the driver is too old to compile its PTX. Minor-version compatibility does not cover PTX.
  fix: Update the driver to the toolkit's own or newer, or rebuild with this GPU in --arch.
  source: docs.nvidia.com/deploy/cuda-compatibility/minor-version-compatibility.html

- kind: no-kernel-image
  weight: 90
  match:
    - 'no kernel image is available|NoKernelImageForDevice|NO_BINARY_FOR_GPU|no binary for gpu|CUDA (failure|error)\W+209\b'
    - 'is not compatible with the current PyTorch installation'
    - 'Ignoring visible gpu device.*minimum required Cuda capability|PyTorch no longer supports this GPU'
  cause: The binary holds neither compiled code nor usable PTX for this GPU. PTX for an 'a' architecture, such as 90a, serves no later GPU.
  fix: Rebuild with this GPU's compute capability in --arch, or take a build that has it. `matchforge audit --file FILE` lists what a binary holds.
  source: github.com/microsoft/onnxruntime/pull/26230
- kind: no-kernel-image
  weight: 70
  match:
    - 'invalid device function|InvalidDeviceFunction|device kernel image is invalid|CUDNN_STATUS_ARCH_MISMATCH|CUBLAS_STATUS_ARCH_MISMATCH'
  cause: The kernel could not be launched, most likely because the binary was built for other GPUs.
  fix: Rebuild with this GPU's compute capability in --arch. `matchforge audit --file FILE` lists what a binary holds.
  source: the CUDA runtime's messages

- kind: tensorrt-gpu-mismatch
  weight: 90
  match:
    - 'engine plan file is (generated on an incompatible device|not compatible with this version)|expecting compute [\d.]+ got compute'
    - 'Version tag does not match|Magic tag does not match|magicTagRead == |Platform specific tag mismatch'
  cause: This TensorRT engine was built on another GPU architecture, or by another TensorRT version.
  fix: Delete the cached engine and build it on this machine. Keep one for each GPU architecture and TensorRT version.
  source: github.com/microsoft/onnxruntime/issues/15250
- kind: tensorrt-gpu-mismatch
  weight: 90
  match: ['Unsupported SM\b|SM \S+ is not supported by this TensorRT']
  cause: This TensorRT release has no kernels for this GPU. 10.0 dropped Pascal and 10.5 Volta, and Blackwell needs 10.8.
  fix: '`matchforge check --tensorrt X --arch Y` names the nearest release that has them. The CUDA provider works without TensorRT.'
  source: github.com/NVIDIA/TensorRT/issues/3826
- kind: tensorrt-gpu-mismatch
  weight: 55
  match: ['Engine deserialization failed|could not deserialize engine']
  cause: A cached TensorRT engine did not load; it is damaged, or from another GPU or TensorRT version.
  fix: Delete the cached engine and build it on this machine.
  source: github.com/microsoft/onnxruntime/issues/15250

- kind: cpu-only-package
  weight: 88
  match:
    - 'Torch not compiled with CUDA enabled|not (compiled|linked) with (support for )?(CUDA|GPU) (support|devices)'
    - 'is_built_with_cuda\W*\s*False|built with CUDA\W+False'
  cause: The installed package was built without CUDA.
  fix: Replace it with a CUDA build; for PyTorch, one whose version ends in +cuNNN.
  source: the messages of PyTorch and TensorFlow

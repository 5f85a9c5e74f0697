# Logs after public reports, model-written and model-labelled. Error codes and fixed wording are the tools' own.
# `kind` is the finding that must come first, or be among the first `within`; `none` is a healthy log.

c1189-vs2022-rejected-as-not-2022:
  source: https://github.com/pytorch/vision/pull/8492
  kind: msvc-too-new
  log: |
    ** Visual Studio 2022 Developer Command Prompt v17.10.1
    reduce.cu
    C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v12.1\include\crt/host_config.h(153): fatal error C1189: #error:  -- unsupported Microsoft Visual Studio version! Only the versions between 2017 and 2022 (inclusive) are supported! The nvcc flag '-allow-unsupported-compiler' can be used to override this version check; however, using an unsupported host compiler may cause compilation failure or incorrect run time execution. Use at your own risk.
    ninja: build stopped: subcommand failed.
warpctc-gcc-later-than-6:
  source: https://github.com/SeanNaren/warp-ctc/issues/173
  kind: gcc-too-new
  log: |
    [ 14%] Building NVCC (Device) object CMakeFiles/warpctc.dir/src/warpctc_generated_reduce.cu.o
    In file included from /usr/include/cuda_runtime.h:78,
                     from <command-line>:0:
    /usr/include/crt/host_config.h:121:2: error: #error -- unsupported GNU version! gcc versions later than 6 are not supported!
    make: *** [all] Error 2
nvcc-cannot-find-cl:
  source: https://github.com/elda27/pydrr/issues/6
  kind: cl-not-on-path
  log: |
    pycuda.driver.CompileError: nvcc compilation of C:\Temp\kernel.cu failed
    [command: nvcc --cubin -arch sm_75 -m64 kernel.cu]
    [stdout:
    nvcc fatal   : Cannot find compiler 'cl.exe' in PATH
    ]
no-cuda-toolset-integration-missing:
  source: https://github.com/wang-xinyu/tensorrtx/issues/768
  kind: no-cuda-toolset
  log: |
    -- Building for: Visual Studio 16 2019
    CMake Error at C:/tools/cmake/share/cmake-3.19/Modules/CMakeDetermineCompilerId.cmake:412 (message):
      No CUDA toolset found.
    Call Stack (most recent call first):
      CMakeLists.txt:8 (enable_language)
cudnn-home-not-given:
  source: https://github.com/microsoft/onnxruntime/issues/1777
  kind: sdk-path-wrong
  log: |
    2025-02-03 09:12:40,101 Build [DEBUG] - Defaulting to running update, build [and test for native builds].
    2025-02-03 09:12:40,102 Build [ERROR] - cuda_home and cudnn_home paths must be specified and valid.
    cuda_home='/opt/cuda' valid=True. cudnn_home='None' valid=False
c2220-c4819-codepage-936-zh:
  source: https://github.com/microsoft/onnxruntime/issues/2668
  kind: warnings-as-errors
  log: |
    cuda_pch.cc
    C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v10.0\include\cuda_fp16.h : error C2220: 警告被视为错误 - 没有生成“object”文件 [D:\b\onnxruntime_providers_cuda.vcxproj]
    C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v10.0\include\cuda_fp16.h : warning C4819: 该文件包含不能在当前代码页(936)中表示的字符。请将该文件保存为 Unicode 格式以防止数据丢失 [D:\b\onnxruntime_providers_cuda.vcxproj]
cicc-killed-signal-9:
  source: https://github.com/microsoft/onnxruntime/issues/18579
  kind: build-out-of-memory
  log: |
    [ 76%] Building CUDA object CMakeFiles/onnxruntime_providers_cuda.dir/src/onnxruntime/contrib_ops/cuda/bert/flash_attention/flash_fwd_hdim128_fp16_sm80.cu.o
    nvcc error   : 'cicc' died due to signal 9 (Kill signal)
    gmake[1]: *** Waiting for unfinished jobs....
    gmake: *** [Makefile:166: all] Error 2
eigen-archive-hash-changed:
  source: https://github.com/microsoft/onnxruntime/issues/26707
  kind: dependency-fetch
  log: |
    -- verifying file...
    -- SHA1 hash of
        /b/Release/_deps/eigen-subbuild/eigen-populate-prefix/src/eigen-e7248b26a1ed53fa030c5c459f7ea095dfd276ac.zip
      does not match expected value
        expected: 'be8be39fdbc6e60e94fa7870b280707069b5b81a'
          actual: '32b145f525a8308d7ab1c09388b2e288312d8eba'
    -- Hash mismatch, removing...
offline-submodule-clone:
  source: https://github.com/microsoft/onnxruntime/issues/14117
  kind: dependency-fetch
  log: |
    Cloning into '/src/onnxruntime/cmake/external/onnx'...
    fatal: unable to access 'https://github.com/onnx/onnx.git/': Could not resolve host: github.com
    Failed to clone 'cmake/external/onnx'. Retry scheduled
msb3491-tlog-path:
  source: https://github.com/openMVG/openMVG/issues/754
  kind: path-too-long
  log: |
    Microsoft.CppBuild.targets(312,5): error MSB3491: Could not write lines to file "demo_provider_shared_library_tests.dir\Release\demo_pro.1A2B3C4D.tlog\demo_provider_shared_library_tests.lastbuildstate". The specified path, file name, or both are too long. The fully qualified file name must be less than 260 characters, and the directory name must be less than 248 characters.
        0 Warning(s)
        1 Error(s)
warpctc-compute-30-on-cuda-11:
  source: https://github.com/SeanNaren/warp-ctc/issues/185
  kind: nvcc-arch-unsupported
  log: |
    -- cuda found TRUE
    -- Building shared library with GPU support
    [ 11%] Building NVCC (Device) object CMakeFiles/warpctc.dir/src/warpctc_generated_reduce.cu.o
    nvcc fatal   : Unsupported gpu architecture 'compute_30'
    make: *** [all] Error 2
engine-built-on-another-gpu:
  source: https://github.com/microsoft/onnxruntime/issues/15250
  kind: tensorrt-gpu-mismatch
  log: |
    loading cached engine from /srv/demo/trt-cache
    [E:onnxruntime:Default, tensorrt_execution_provider.h:63 log] [2025-02-03 10:02:11   ERROR] 6: The engine plan file is generated on an incompatible device, expecting compute 7.5 got compute 6.1, please rebuild.
    [E:onnxruntime:Default, tensorrt_execution_provider.h:63 log] [2025-02-03 10:02:11   ERROR] 4: [runtime.cpp::deserializeCudaEngine::66] Error Code 4: Internal Error (Engine deserialization failed.)
wheel-lacks-sm-120:
  source: https://github.com/microsoft/onnxruntime/pull/26230
  kind: no-kernel-image
  log: |
    onnxruntime 1.23.0, device NVIDIA GeForce RTX 5090
    Traceback (most recent call last):
    onnxruntime.capi.onnxruntime_pybind11_state.Fail: [ONNXRuntimeError] : 1 : FAIL : Non-zero status code returned while running Relu node. Name:'act_0' Status Message: CUDA error cudaErrorNoKernelImageForDevice:no kernel image is available for execution on the device
gpu-loss-zero-cpu-correct:
  source: https://github.com/baidu-research/warp-ctc/issues/56
  kind: warpctc-zero-loss
  log: |
    warp-ctc smoke test, same input on both devices
    cpu_ctc cost: 7.3120
    gpu_ctc cost: 0.0000
    exit status 0
binding-undefined-torch-symbol:
  source: https://github.com/SeanNaren/warp-ctc/issues/160
  kind: warpctc-binding
  log: |
    Traceback (most recent call last):
      File "/opt/env/lib/python3.6/site-packages/warpctc_pytorch/__init__.py", line 6, in <module>
    ImportError: /opt/env/lib/python3.6/site-packages/warpctc_pytorch/_warp_ctc.cpython-36m-x86_64-linux-gnu.so: undefined symbol: THPVariableClass
lnk1181-no-warpctc-import-library:
  source: https://github.com/SeanNaren/warp-ctc/issues/184
  kind: warpctc-binding
  log: |
    building 'warpctc_pytorch._warp_ctc' extension
    LINK : warning LNK4044: unrecognized option '/Wl,-rpath,C:\src\warp-ctc\build\Release'; ignored
    LINK : fatal error LNK1181: cannot open input file 'warpctc.lib'
    error: command 'link.exe' failed with exit status 1181
pip-cudnn-9-not-on-loader-path:
  source: https://github.com/microsoft/onnxruntime/issues/25609
  kind: missing-cudnn
  log: |
    [E:onnxruntime:Default, provider_bridge_ort.cc:2195 TryGetProviderInfo_CUDA] [ONNXRuntimeError] : 1 : FAIL : Failed to load library libonnxruntime_providers_cuda.so with error: libcudnn.so.9: cannot open shared object file: No such file or directory
    [W:onnxruntime:Default, onnxruntime_pybind_state.cc:1055 CreateExecutionProviderInstance] Failed to create CUDAExecutionProvider. Require cuDNN 9.* and CUDA 12.*.
    active providers: ['CPUExecutionProvider']
cuda-11-wheel-on-cuda-12:
  source: https://github.com/Gourieff/sd-webui-reactor/issues/503
  kind: missing-cuda-runtime
  log: |
    [E:onnxruntime:Default, provider_bridge_ort.cc:1480 TryGetProviderInfo_CUDA] [ONNXRuntimeError] : 1 : FAIL : Failed to load library libonnxruntime_providers_cuda.so with error: libcublasLt.so.11: cannot open shared object file: No such file or directory
    [W:onnxruntime:Default, onnxruntime_pybind_state.cc:747 CreateExecutionProviderInstance] Failed to create CUDAExecutionProvider.
    processed 200 images in 412.6 s
python-38-ignores-path:
  source: https://github.com/davisking/dlib/issues/2039
  kind: missing-cuda-runtime
  within: 3
  log: |
    Python 3.8.10 [MSC v.1928 64 bit (AMD64)] on win32
    Traceback (most recent call last):
      File "C:\app\smoke.py", line 1, in <module>
    ImportError: DLL load failed while importing _demo_cuda: The specified module could not be found.
zlibwapi-named:
  source: https://github.com/microsoft/onnxruntime/issues/17510
  kind: missing-zlibwapi
  log: |
    active providers: ['CUDAExecutionProvider', 'CPUExecutionProvider']
    running first batch
    Could not locate zlibwapi.dll. Please make sure it is in your library path!
nvinfer-10-missing-falls-to-cpu:
  source: https://github.com/chflame163/ComfyUI_CatVTON_Wrapper/issues/51
  kind: missing-tensorrt
  log: |
    [E:onnxruntime:Default, provider_bridge_ort.cc:2167 onnxruntime::TryGetProviderInfo_TensorRT] [ONNXRuntimeError] : 1 : FAIL : Error loading "C:\app\venv\Lib\site-packages\onnxruntime\capi\onnxruntime_providers_tensorrt.dll" which depends on "nvinfer_10.dll" which is missing. (Error 126: "The specified module could not be found.")
    *************** EP Error ***************
     when using ['TensorrtExecutionProvider', 'CUDAExecutionProvider', 'CPUExecutionProvider']
    Falling back to ['CPUExecutionProvider'] and retrying.
error-193-system32-copy-zh:
  source: https://github.com/open-mmlab/mmdeploy/issues/1949
  kind: dll-shadowed
  within: 3
  log: |
    Python 3.9.13 [MSC v.1929 64 bit (AMD64)] on win32
    Traceback (most recent call last):
      File "D:\app\smoke.py", line 2, in <module>
    ImportError: DLL load failed while importing demo_ort: %1 不是有效的 Win32 应用程序。
dll-init-failed-old-msvcp140-zh:
  source: https://github.com/lazydog28/mc_auto_boss/issues/205
  kind: cxx-runtime-too-old
  log: |
    Traceback (most recent call last):
      File "D:\conda\envs\demo\lib\site-packages\onnxruntime\capi\_pybind_state.py", line 32, in <module>
    ImportError: DLL load failed while importing onnxruntime_pybind11_state: 动态链接库(DLL)初始化例程失败。
cuda-failure-35:
  source: https://github.com/onnxruntime/mobius/issues/316
  kind: driver-too-old
  log: |
    *************** EP Error ***************
    EP Error onnxruntime::CudaCall CUDA failure 35: CUDA driver version is insufficient for CUDA runtime version ; GPU=-1 ; hostname=runner-01 ; file=/onnxruntime_src/onnxruntime/core/providers/cuda/cuda_execution_provider.cc ; line=336 ; expr=cudaSetDevice(info_.device_id);
    ****************************************
cpu-wheel-overwrote-gpu-wheel:
  source: https://github.com/pythongosssss/ComfyUI-WD14-Tagger/issues/23
  kind: cpu-only-package
  log: |
    Requirement already satisfied: onnxruntime-gpu in c:\app\venv\lib\site-packages (1.17.0)
    Successfully installed onnxruntime-1.17.0
    C:\app\venv\lib\site-packages\onnxruntime\capi\onnxruntime_inference_collection.py:69: UserWarning: Specified provider 'CUDAExecutionProvider' is not in available provider names.Available providers: 'AzureExecutionProvider, CPUExecutionProvider'
container-os-mismatch:
  source: https://github.com/microsoft/navcontainerhelper/issues/3417
  kind: image-build
  log: |
    Step 1/9 : FROM mcr.microsoft.com/windows/servercore:ltsc2019
    Step 2/9 : RUN C:\setup\toolchain.cmd
     ---> Running in 0a1b2c3d4e5f
    hcs::CreateComputeSystem 0a1b2c3d4e5f: The container operating system does not match the host operating system.
packer-exit-3010:
  source: https://github.com/GoSecure/malboxes/issues/66
  kind: image-build
  log: |
    ==> amazon-ebs: Provisioning with powershell script: scripts/toolchain.ps1
    ==> amazon-ebs: Terminating the source AWS instance...
    Build 'amazon-ebs' errored: Script exited with non-zero exit status: 3010
    ==> Builds finished but no artifacts were created.
s3-bucket-rejects-acl:
  source: https://github.com/aws-samples/aws-lex-web-ui/issues/663
  kind: publish-rejected
  log: |
    + aws s3 cp dist/ s3://example-wheels/simple/demo/ --recursive --acl public-read
    upload failed: dist/demo-1.0-cp311-cp311-win_amd64.whl to s3://example-wheels/simple/demo/demo-1.0-cp311-cp311-win_amd64.whl An error occurred (AccessControlListNotSupported) when calling the CreateMultipartUpload operation: The bucket does not allow ACLs
    Error: Process completed with exit code 1.
healthy-shape-nodes-on-cpu:
  source: https://github.com/qdrant/fastembed/issues/467
  kind: none
  log: |
    [W:onnxruntime:, session_state.cc:1168 VerifyEachNodeIsAssignedToAnEp] Some nodes were not assigned to the preferred execution providers which may or may not have an negative impact on performance. e.g. ORT explicitly assigns shape related ops to CPU to improve perf.
    [W:onnxruntime:, session_state.cc:1170 VerifyEachNodeIsAssignedToAnEp] Rerunning with verbose output on a non-minimal build will show node assignments.
    active providers: ['CUDAExecutionProvider', 'CPUExecutionProvider']
healthy-tensorrt-int64-cast:
  source: https://github.com/neuralchen/SimSwap/issues/173
  kind: none
  log: |
    [W:onnxruntime:Default, tensorrt_execution_provider.h:53 onnxruntime::TensorrtLogger::log] [2025-02-03 12:00:05 WARNING] onnx2trt_utils.cpp:364: Your ONNX model has been generated with INT64 weights, while TensorRT does not natively support INT64. Attempting to cast down to INT32.
    active providers: ['TensorrtExecutionProvider', 'CUDAExecutionProvider', 'CPUExecutionProvider']
    processed 200 images in 3.1 s
healthy-toolkit-newer-than-nvidia-smi:
  source: https://github.com/pytorch/pytorch/issues/77528
  kind: none
  log: |
    | NVIDIA-SMI 460.32.03    Driver Version: 460.32.03    CUDA Version: 11.2     |
    torch 1.11.0+cu113, cuda available: True
    UserWarning: The detected CUDA version (11.1) has a minor version mismatch with the version that was used to compile PyTorch (11.3). Most likely this shouldn't be a problem.
    4 passed in 2.87s

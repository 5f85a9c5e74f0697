# One log or more for each rule of a family, model-written and model-labelled. The form is that of advice.yaml.
sdk-api-changed:
  - ["/opt/cuda-13.0/bin/nvcc -c k.cu\nk.cu(9): error: class \"cudaDeviceProp\" has no member \"clockRate\"", k.cu uses clockRate, than 13.0, cudaDeviceGetAttribute]
  - ["k.cu(2): error: too few arguments in function call\n  cuCtxCreate_v4(&c, 0, 0);", fourth parameter]
  - ['k.cc(4): error C3861: “cudaThreadSynchronize”: 找不到标识符', cudaDeviceSynchronize]
  - ["k.cu(1): error: texture is not a template", CUDA 12 removed, CUDA 11.8]
  - ['k.cu(8): error: namespace "cub" has no member "Max"', uses Max, from CUB]
  - ["k.cc:1:10: fatal error: nvToolsExt.h: No such file or directory", nvtx3/]
  - ["k.cc:1:10: fatal error: thrust/complex.h: No such file or directory", include/cccl]
  - ["CMake Error at cuda.cmake:7 (message):\n  Failed to find nvToolsExt", CUDA::nvtx3]
  - ["m.h(61): error C4996: 'double4': use double4_16a or double4_32a", __NV_NO_VECTOR_DEPRECATION_DIAG]
  - ["ImportError: cannot import name 'cudart' from 'cuda' (unknown location)", cuda.bindings]
  - ['k.cu(3): error: identifier "cublasAcmeGemm" is undefined', cublasAcmeGemm, --cuda]
  - ["n.cc:7:3: error: ‘CUDNN_CONVOLUTION_FWD_PREFER_FASTEST’ was not declared in this scope", cuDNN 8 removed]
  - ["n.cc:7:3: error: ‘cudnnSetRNNDescriptor_v6’ was not declared in this scope", cuDNN 9 removed]
  - ["n.cc:1:10: fatal error: cudnn_ops_infer.h: No such file or directory", Include cudnn.h]
  - ["-- Found cuDNN: v? (include: /opt/dnn)\nCMake Error at cuda.cmake:9 (message):", cudnn_version.h]
  - ["n.cc:7:3: error: cannot convert ‘int’ to ‘cudnnAcme_t’", cudnnAcme_t, --cudnn]
  - ["e.cc:5:9: error: ‘class nvinfer1::ICudaEngine’ has no member named ‘getNbBindings’", TensorRT 10, getNbIOTensors]
  - ["AttributeError: 'tensorrt.tensorrt.IBuilderConfig' object has no attribute 'max_workspace_size'", set_memory_pool_limit]
  - ["e.cc:5:9: error: ‘kFP16’ is not a member of ‘nvinfer1::BuilderFlag’", TensorRT 11]
  - ["e.cc:5:9: error: ‘class nvinfer1::IRuntime’ has no member named ‘destroy’\n", "`delete`"]
  - ["l.h:3:8: error: looser exception specification on overriding virtual function\nNvInfer.h:9:1: note: here", noexcept]
  - ["e.cc:5:9: error: ‘Acme’ is not a member of ‘nvinfer1’", --tensorrt]
  - ["a.c:8:2: error: ‘PyArray_Descr’ has no member named ‘elsize’", a.c uses elsize, NumPy 2]
  - ["r.cc:8:2: error: ‘struct Ort::Session’ has no member named ‘GetInputName’", Ort::Session]
  - ["onnxruntime/core/a.cc:8:2: error: no matching function for call to 'onnx::OpSchema::Acme()'", onnx::OpSchema, pins]
glibc-too-new:
  - ["a.c:1:10: fatal error: sys/sysctl.h: No such file or directory", sys/sysctl.h]
  - ["a.c:3:13: error: variably modified ‘s’ at file scope\n    3 | static char s[SIGSTKSZ];", glibc 2.34]
gcc-too-new:
  - ['mathcalls.h(79): error: exception specification is incompatible with that of previous function "cospi"', 'From 2.41', cospi]
executable-stack:
  - ["ImportError: libacme.so.2: cannot enable executable stack as shared object requires: Invalid argument", --clear-execstack libacme.so.2]
static-tls:
  - ["ImportError: /lib/libgomp.so.1: cannot allocate memory in static TLS block", libgomp.so.1, LD_PRELOAD]
unresolved-symbol:
  - ['a.obj : error LNK2019: unresolved external symbol cublasCreate_v2 referenced in function "void __cdecl f(void)" (?f@@YAXXZ)', of cublasCreate_v2., Link cublas]
  - ['a.obj : error LNK2019: unresolved external symbol "int __cdecl g(void)" (?g@@YAHXZ) referenced in function f', int __cdecl g(void)]
  - ['a.obj : error LNK2019: 无法解析的外部符号 cudnnCreate，函数 "void __cdecl f(void)" (?f@@YAXXZ) 中引用了该符号', Link cudnn]
  - ['a.obj : error LNK2019: Verweis auf nicht aufgelöstes externes Symbol "cudaFree" in Funktion "f".', cudart]
  - ['a.obj : error LNK2019: symbole externe non résolu cufftPlan1d référencé dans la fonction f', Link cufft]
  - ['a.obj : error LNK2001: 外部シンボル __imp_THPVariableClass は未解決です', torch_python]
  - ["a.cc:(.text+0x5): undefined reference to `pyramid_down'", the library that defines it]
  - ["a.dll : fatal error LNK1120: 3 unresolved externals", a symbol]
  - ["ImportError: /env/acme.so: undefined symbol: acme_open", acme.so needs acme_open]
  - ["LINK : error LNK2001: unresolved external symbol PyInit_acme", PyInit_acme, PYBIND11_MODULE]
  - ['a.obj : error LNK2001: unresolved external symbol "long * __cdecl at::TensorBase::data_ptr<long>(void)const "', int64_t]
  - ["ptxas fatal   : Unresolved extern function '_Z1gv'", -rdc=true]
  - ["LINK : fatal error LNK1561: entry point must be defined", /DLL]
duplicate-symbol:
  - ["FAILED: CMakeFiles/cuda.dir/unity/cuda_2.cu.o\nsplit.cu(17): error: variable \"ort::kThreads\" has already been defined", ort::kThreads, MATCHFORGE_UNITY]
  - ["b.obj : error LNK2005: counter already defined in a.obj", define counter]
  - ["/usr/bin/ld: b.o:(.data+0x0): multiple definition of `counter'; a.o:(.data+0x0): first defined here", define counter]
cxx-abi:
  - ["z.lib(a.obj) : error LNK2038: mismatch detected for 'RuntimeLibrary': value 'MT_StaticRelease' doesn't match value 'MD_DynamicRelease' in b.obj", z.lib, MT_StaticRelease there and MD_DynamicRelease]
  - ["a.obj : error LNK2038: 检测到“_ITERATOR_DEBUG_LEVEL”的不匹配项: 值“0”不匹配值“2”(b.obj 中)", 0 there and 2, /MDd]
  - ["a.cc:(.text+0x3): undefined reference to `g(std::string const&)'", -D_GLIBCXX_USE_CXX11_ABI=1]
  - ["ImportError: a.so: undefined symbol: _ZN4acme4nameB5cxx11Ev", -D_GLIBCXX_USE_CXX11_ABI=0]
  - ["a.cc:(.text+0xa): undefined reference to `operator new(unsigned long)'", g++]
  - ["Your compiler (clang++) is not compatible with the compiler Pytorch was built with\nSegmentation fault", with clang++]
cxx-runtime-too-old:
  - ["OSError: [WinError 126] The specified module could not be found", Redistributable]
  - ["import onnxruntime\nWindows fatal exception: access violation", msvcp140.dll]
  - ["z.lib(a.obj) : error LNK2019: unresolved external symbol __std_find_trivial_1 referenced in function f", __std_find_trivial_1, toolset]
  - ["ld: libz.so: undefined reference to `stat@GLIBC_2.33'", GLIBC_2.33]
  - ["ImportError: /lib/libc.so.6: version `GLIBC_2.38' not found (required by /env/acme.so)", acme.so needs GLIBC_2.38, newer distribution]
wrong-cpu:
  - ['D:\vs\include\vcruntime.h(90): error: invalid redeclaration of type name "size_t"', 32-bit]
  - ["a.obj : fatal error LNK1112: module machine type 'x86' conflicts with target machine type 'x64'", x86 and x64]
  - ["ld: i386 architecture of input file `a.o' is incompatible with i386:x86-64 output\ncollect2: error: ld returned 1 exit status", two processors]
damaged-library:
  - ["acme.dll : fatal error LNK1107: invalid or corrupt file: cannot read at 0x2F8", Link its .lib]
  - ["ImportError: /env/libacme.so: file too short", libacme.so]
binary-too-large:
  - ["LINK : fatal error LNK1248: image size (80001000) exceeds maximum allowable size (80000000)", fewer architectures]
file-in-use:
  - ["LINK : fatal error LNK1168: cannot open acme.pyd for writing", acme.pyd]
  - ["PermissionError: [WinError 32] Sharing violation: 'W:\\\\b'", cl.exe outlives]
broken-toolchain:
  - ["cl : fatal error C1510: Cannot load language resource clui.dll.", '1033']
  - ["LINK : fatal error LNK1123: 转换到 COFF 期间失败: 文件无效或损坏", cvtres.exe]
cl-not-on-path:
  - ["nvcc error   : 'cudafe++' died with status 0xC0000005 (ACCESS_VIOLATION)", x64 prompt]
  - ["LINK : fatal error LNK1104: cannot open file 'kernel32.lib'", kernel32.lib, Windows SDK]
  - ["nvcc fatal   : Microsoft Visual Studio configuration file 'vcvars64.bat' could not be found for installation at 'D:/vs'", D:/vs, x64]
  - ["nvcc fatal   : Could not set up the environment for Microsoft Visual Studio using 'D:/vs/vcvars64.bat'", --use-local-env]
no-cuda-toolset:
  - ['a.vcxproj(3,5): error MSB4019: The imported project "D:\vs\CUDA 11.2.props" was not found.', change 11.2]
missing-link-library:
  - ["LINK : fatal error LNK1104: cannot open file 'python312_d.lib'", debug Python]
  - ["ld: warning: libg.so, needed by d/libf.so, not found\nld: d/libf.so: undefined reference to `g'", libf.so needs libg.so, -rpath-link]
  - ["d/libacme.so: undefined reference to `cudaFree@libcudart.so.11.0'", libacme.so was built against libcudart.so.11.0]
compiler-crash:
  - ["a.cc(9): fatal error C1001: Internal compiler error.", C1001]
cmake-too-new:
  - ["CMake Error at z/CMakeLists.txt:1 (cmake_minimum_required):\n  Compatibility with CMake < 3.5 has been removed from CMake.", z/CMakeLists.txt, MINIMUM=3.5]
  - ["CMake Error at a.cmake:2 (cmake_policy):\n  Policy CMP0026 may not be set to OLD behavior", CMP0026]
  - ["CMake Error at a.cmake:2 (cuda_add_library):\n  Unknown CMake command \"cuda_add_library\".", CMP0146]
cmake-too-old:
  - ["  CMake 3.28 or higher is required.  You are running version 3.25.1", cmake>=3.28, 3.25.1]
  - ["CMake Error: Could not create named generator Visual Studio 17 2022", Visual Studio 17 2022]
stale-build-directory:
  - ["CMake Error: Error: generator : Ninja\nDoes not match the generator used previously: Unix Makefiles", --fresh]
  - ["a.cc(1): fatal error C1853: 'a.pch' precompiled header file is from a different version of the compiler", C1853]
compiler-flag-needed:
  - ["p.h(20): fatal error C1189: #error: MSVC/cl.exe with traditional preprocessor is used.", -Xcompiler=/Zc:preprocessor]
  - ["p.h:4:2: error: #error C++20 or later compatible compiler is required", -std=c++20]
  - ["a.cc:2:6: error: ‘unique_ptr’ in namespace ‘std’ does not name a template type", unique_ptr, -std=c++14]
  - ["a.c : fatal error C1902: Program database manager mismatch; please check your installation", /Z7]
  - ["a.cc : fatal error C1128: number of sections exceeded object file format limit", /bigobj]
  - ["a.h:4:1: error: ‘uint32_t’ does not name a type", cstdint]
  - ["nvcc -D__CUDA_NO_HALF_OPERATORS__ k.cu\nk.cu(4): error: no operator \"+\" matches these operands\n  operand types are: __half + __half", -U__CUDA_NO_HALF_OPERATORS__]
  - ["    arch_list[-1] += '+PTX'\nIndexError: list index out of range", TORCH_CUDA_ARCH_LIST]
  - ["D:/env/torch/include/torch/csrc/dynamo/compiled_autograd.h(9): error C2872: 'std': ambiguous symbol", -DUSE_CUDA=1]
  - ["    flags = extra_postargs['nvcc']\nKeyError: 'nvcc'", '"nvcc": []']
compiler-flag-unknown:
  - ["nvcc fatal   : 'OFF': expected a number", '"OFF"', --threads]
  - ["nvcc fatal   : Unknown option '-fPIC'", know -fPIC, -Xcompiler]
  - ["nvcc fatal   : A single input file is required for a non-link phase when an outputfile is specified", -Xcompiler]
compiler-too-old:
  - ["a.s:40: Error: no such instruction: `vpdpbusd %ymm1,%ymm2,%ymm3'", assembler]
source-not-portable:
  - ["a.c(2): fatal error C1083: Cannot open include file: 'unistd.h': No such file or directory", unistd.h, POSIX]
disk-full:
  - ["OSError: [Errno 28] No space left on device", TMPDIR]
numpy-abi:
  - ["A module that was compiled using NumPy 1.x cannot be run in\nNumPy 2.2.1 as it may crash.", NumPy 2.2.1, numpy<2]
  - ["RuntimeError: module compiled against API version 0x10 but this version of numpy is 0xe", '0x10', '0xe']
  - ["RuntimeError: Numpy is not available", numpy<2]
  - ["AttributeError: module 'numpy' has no attribute 'float'.", np.float, numpy<1.24]
torch-mismatch:
  - ["The detected CUDA version (13.0) mismatches the version that was used to compile\nPyTorch (12.6).", CUDA_HOME at CUDA 12.6, for CUDA 13.0]
  - ["RuntimeError: operator torchvision::nms does not exist", torchvision does not belong]
  - ["ImportError: /env/op.so: undefined symbol: _ZN3c104acmeERKSs", op.so needs, _GLIBCXX_USE_CXX11_ABI=0]
  - ["ImportError: libc10_cuda.so: cannot open shared object file: No such file or directory", Import torch before, CUDA build]
  - ["op.cu:3:10: fatal error: THC/THC.h: No such file or directory", op.cu uses THC/THC.h, ATen]
  - ["op.c:3:10: error: unknown type name 'THFloatTensor'", THFloatTensor]
  - ["op.cc:3:10: error: ‘Acme’ is not a member of ‘at::cuda’", at::cuda, --torch]
python-mismatch:
  - ["gcc -I/usr/include/python3.12 a.c\na.c:9:12: fatal error: longintrepr.h: No such file or directory", than 3.12, Cython]
  - ["ImportError: /env/a.so: undefined symbol: _PyThreadState_UncheckedGet", a.so was built for another Python]
  - ["ERROR: a-1-cp39-cp39-win_amd64.whl is not a supported wheel on this platform.", a-1-cp39]
no-kernel-image:
  - ["NVIDIA Acme 9 with CUDA capability sm_120 is not compatible with the current PyTorch installation.", NVIDIA Acme 9, sm_120]
  - ["RuntimeError: cuDNN error: CUDNN_STATUS_EXECUTION_FAILED", '9.10']
  - ["RuntimeError: FlashAttention only supports Ampere GPUs or newer.", of FlashAttention]
  - ["what():  Error: compute_ctc_loss in a test, stat = execution failed", -gencode]
gpu-out-of-memory:
  - ["torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.50 GiB.", 1.50 GiB]
driver-broken:
  - ["Failed to initialize NVML: Driver/library version mismatch", Restart]
no-gpu:
  - ["RuntimeError: No CUDA GPUs are available", CUDA_VISIBLE_DEVICES]
library-not-initialized:
  - ["RuntimeError: CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`", cuBLAS could not start]
missing-library:
  - ["ImportError: libGL.so.1: cannot open shared object file: No such file or directory", libGL.so.1]
missing-cuda-runtime:
  - ["ImportError: DLL load failed while importing _C: The specified module could not be found.\n  import torch", add_dll_directory]
  - ["CUDA_PATH is set but CUDA wasn't able to be loaded.", CUDA provider]
  - ["FileNotFoundError: Could not find module 'D:\\cuda\\bin\\cublas64_13.dll' (or one of its dependencies).", bin\x64]
  - ["Require cuDNN 9.* and CUDA 12.*", CUDA 12, cuDNN 9]
  - ["ImportError: cannot import name 'NodeArg' from 'onnxruntime.capi._pybind_state'", doctor]
missing-cudnn:
  - ["RuntimeError: Cannot load cudnn shared library.", libcudnn.so]
  - ["Loaded runtime CuDNN library: 9.1.0 but source was compiled with: 9.3.0.", (9.1.0), (9.3.0)]
  - ["cudnn 8.9.2\nLoadLibrary failed with error 126 when trying to load onnxruntime_providers_cuda.dll", cuDNN 8.9.2, Install cuDNN 9]
missing-tensorrt:
  - ["ModuleNotFoundError: No module named 'tensorrt'", pip install tensorrt]
  - ["  b = trt.Builder(log)\nTypeError: pybind11::init(): factory function returned nullptr", could not start]
  - ["TensorRT mismatch. Compiled against version 5.1.5, but loaded 6.0.1.\nInternalError: no engine", Put TensorRT 5.1.5]
dll-shadowed:
  - ['C:\Windows\System32\warpctc.dll was loaded instead', Delete that copy]
  - ["  import torch\nImportError: DLL load failed while importing _C: The specified procedure could not be found.", another version]
  - ["ImportError: /env/libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12", libcusparse.so.12 needs]
sdk-path-wrong:
  - ["link.exe /LIBPATH:D:/kits/CUDA/v12.1/lib64 a.obj\nLINK : fatal error LNK1181: cannot open input file 'cuda.lib'", 'lib\x64']
  - ["src/cpp/cuda.hpp:14:10: fatal error: cuda.h: No such file or directory", CUDA_ROOT]
  - ["ld: library not found for -lcuda", lib64/stubs]
  - ["CMake Error: they are set to NOTFOUND.\nPlease set them:\nCUDA_cufft_LIBRARY (ADVANCED)", CUDA_cufft_LIBRARY]
path-too-long:
  - ['a.targets(5,5): error MSB3027: Could not copy "a.h" to "b.h". Exceeded retry count of 10.', '260']
publish-rejected:
  - ["HTTPError: 400 Bad Request\nFile too large. Limit for project 'acme' is 100 MB.", 100 MB]
no-cuda-context:
  - ["pycuda._driver.LogicError: explicit_context_dependent failed: invalid device context", autoinit]
source-shadows-package:
  - ["ModuleNotFoundError: No module named 'onnxruntime.capi'", another directory]
incomplete-package:
  - ["AttributeError: module 'onnxruntime' has no attribute 'InferenceSession'", lacks InferenceSession]
model-too-new:
  - ["Unsupported model IR version: 11, max supported IR version: 10", with IR version 10]
nvcc-arch-unsupported:
  - ["nvcc fatal   : Value 'sm_70' is not defined for option 'gpu-architecture'", older than 9]
  - ['k.cu(3): error: identifier "__shfl_down" is undefined', _sync]
  - ["nvcc fatal   : Unsupported gpu architecture 'sm_61'", sm_61, CUDA 13 dropped]
tensorrt-gpu-mismatch:
  - ["[E] Engine deserialization failed", Delete the cached engine]
warpctc-binding:
  - ["ImportError: DLL load failed while importing _warp_ctc: The specified module could not be found.", beside the extension]
msvc-too-new:
  - ['D:\vs\include\xutility(900): error: identifier "_Verify_range" is undefined', before 14.29]

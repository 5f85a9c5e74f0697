# What a toolchain for --cuda, --cudnn and --tensorrt is made from, for each OS.
#
# bases      the shipped toolchains, newest first. Another CUDA is derived from the first of its major version.
# cuda       the other releases that can be had. Linux takes them from conda-forge, which has no nvcc before 12;
#            Windows from NVIDIA's redistrib manifests, of which these are the last of each series.
# essential  the conda packages without which a CUDA version cannot be had. Others may be left out.
# compilers  changes to a base, tried in order if nvcc refuses its compiler
# cudnn      the changes for a cuDNN from NVIDIA's wheel
# tensorrt   NVIDIA's archives that need no login. The hashes are second-hand: from nixpkgs, nixos-cuda/cuda-legacy,
#            JuliaPackaging/Yggdrasil and other public build files.

linux:
  bases: [linux-cuda13, linux-cuda12, linux-cuda11.8]
  cuda: [12.0, 12.1, 12.2, 12.3, 12.4, 12.5, 12.6, 12.8, 12.9, 13.0, 13.1, 13.2, 13.3, 13.4, 13.5]
  essential: [cuda-nvcc-impl, cuda-cudart-dev, cuda-cudart-static]
  compilers:
    - {gcc: 12}
  cudnn:
    write:  # The wheel has no file by the name that a linker looks for.
      lib/libcudnn.so: "INPUT(libcudnn.so.MAJOR)\n"
  tensorrt:
    - {version: 10.0.1.6, cuda: 12, sha256: a5cd2863793d69187ce4c73b2fffc1f470ff28cfd91e3640017e53b8916453d5,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.0.1/tars/TensorRT-10.0.1.6.Linux.x86_64-gnu.cuda-12.4.tar.gz"}
    - {version: 10.4.0.26, cuda: 12, sha256: cb0273ecb3ba4db8993a408eedd354712301a6c7f20704c52cdf9f78aa97bbdb,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.4.0/tars/TensorRT-10.4.0.26.Linux.x86_64-gnu.cuda-12.6.tar.gz"}
    - {version: 10.5.0.18, cuda: 12, sha256: f404d379d639552a3e026cd5267213bd6df18a4eb899d6e47815bbdb34854958,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.5.0/tars/TensorRT-10.5.0.18.Linux.x86_64-gnu.cuda-12.6.tar.gz"}
    - {version: 10.6.0.26, cuda: 12, sha256: 33d3c2f3f4c84dc7991a4337a6fde9ed33f5c8e5c4f03ac2eb6b994a382b03a0,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.6.0/tars/TensorRT-10.6.0.26.Linux.x86_64-gnu.cuda-12.6.tar.gz"}
    - {version: 10.7.0.23, cuda: 11, sha256: 958e1c32b48e41d1c48bdc94363450e14f996ca9de0e205ccee65af319eea2c0, size: 4341092411,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.7.0/tars/TensorRT-10.7.0.23.Linux.x86_64-gnu.cuda-11.8.tar.gz"}
    - {version: 10.7.0.23, cuda: 12, sha256: d7f16520457caaf97ad8a7e94d802f89d77aedf9f361a255f2c216e2a3a40a11, size: 4446480887,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.7.0/tars/TensorRT-10.7.0.23.Linux.x86_64-gnu.cuda-12.6.tar.gz"}
    - {version: 10.8.0.43, cuda: 12, sha256: 577d6d8af538153414b9867c666b4f65852fc2eb1e7c0ea3a206e5fafbc7d49e, size: 6903310135,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.8.0/tars/TensorRT-10.8.0.43.Linux.x86_64-gnu.cuda-12.8.tar.gz"}
    - {version: 10.9.0.34, cuda: 12, sha256: 33be0e61e3bf177bbbcabb4892bf013f0c8ac71d2be73f2803848a382cb14272, size: 6917032417,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.9.0/tars/TensorRT-10.9.0.34.Linux.x86_64-gnu.cuda-12.8.tar.gz"}
    - {version: 10.13.0.35, cuda: 11, sha256: 4128dd4f40433b957c90f9d04d53311d1636ee046b66a241ab60492f4861de74, size: 4788315804,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.13.0/tars/TensorRT-10.13.0.35.Linux.x86_64-gnu.cuda-11.8.tar.gz"}
    - {version: 10.13.0.35, cuda: 12, sha256: 899ff39e237f1351fccac7f6891617f68cbab71c13a7d7c703184424bdbbf621, size: 6934362378,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.13.0/tars/TensorRT-10.13.0.35.Linux.x86_64-gnu.cuda-12.9.tar.gz"}
    - {version: 10.13.3.9, cuda: 13, sha256: 897261be948962c9eb5d3595625f91d85a9aa8b57601aed6efac3fd6d9ff6f53, size: 6184523780,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.13.3/tars/TensorRT-10.13.3.9.Linux.x86_64-gnu.cuda-13.0.tar.gz"}
    - {version: 10.14.1.48, cuda: 12, sha256: 0daa7d5929c78edfbe86b474064d0f82d2064c475cc6be747c5101f1ccc37105, size: 7905642926,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.14.1/tars/TensorRT-10.14.1.48.Linux.x86_64-gnu.cuda-12.9.tar.gz"}
    - {version: 10.14.1.48, cuda: 13, sha256: c74af67db57f1a0d7e66bb01ab93f1ecda5facac491ca76e680d832f1e035ce6, size: 7004299092,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.14.1/tars/TensorRT-10.14.1.48.Linux.x86_64-gnu.cuda-13.0.tar.gz"}
    - {version: 10.15.1.29, cuda: 12, sha256: e0a3f323e0220c1aed3d10aafc12e452a3301688875fe8a6b36f6f6052d446ef, size: 8468717726,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.15.1/tars/TensorRT-10.15.1.29.Linux.x86_64-gnu.cuda-12.9.tar.gz"}
    - {version: 10.15.1.29, cuda: 13, sha256: 2e2d6e800221e840e1fc7eba7a5e4b13390cf14856b4b21af429694e21602222, size: 7490473889,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.15.1/tars/TensorRT-10.15.1.29.Linux.x86_64-gnu.cuda-13.1.tar.gz"}
    - {version: 10.16.0.72, cuda: 12, sha256: 1482e22b572b5a3e9d8ae30093ea06436f502205e14cd382b6ff2fbc3c957bf0, size: 8546977920,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.16.0/tars/TensorRT-10.16.0.72.Linux.x86_64-gnu.cuda-12.9.tar.gz"}
    - {version: 10.16.0.72, cuda: 13, sha256: 956a28dcee7b408b1897108288e010c61c0b2d9bedb6cf00e3fbc8f9c6b07042, size: 7568039306,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.16.0/tars/TensorRT-10.16.0.72.Linux.x86_64-gnu.cuda-13.2.tar.gz"}
    - {version: 10.16.1.11, cuda: 12, sha256: 48e64fc9231fe3aeaa18be13385b486ea7c7131dd64f09b54e5fcb051386f014,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.16.1/tars/TensorRT-10.16.1.11.Linux.x86_64-gnu.cuda-12.9.tar.gz"}
    - {version: 10.16.1.11, cuda: 13, sha256: 08334948c57c3bcf2de171ef4bd53d15f48a61a942b048abea12e32f892284e8,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.16.1/tars/TensorRT-10.16.1.11.Linux.x86_64-gnu.cuda-13.2.tar.gz"}
    - {version: 11.4.0.106, cuda: 12, sha256: 6588d211dec2f254b1fc78cce581aadcf4ff29ecbbee770e16085ace93b57a60, size: 3527796143,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/11.4.0/tars/TensorRT-Enterprise-11.4.0.106-Linux-x86_64-cuda-12.9-Release-external.tar.zst"}
    - {version: 11.4.0.106, cuda: 13, sha256: c67c87674cbe7b2337d1c30cb16d48686ab79ecb11bf08cb764b71f4f2bb711b, size: 3725547403,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/11.4.0/tars/TensorRT-Enterprise-11.4.0.106-Linux-x86_64-cuda-13.4-Release-external.tar.zst"}

windows:
  bases:
    [windows-cuda13, windows-cuda12, windows-cuda11.8, windows-cuda11.6, windows-cuda11.3, windows-cuda10.0,
     windows-cuda9.0]
  cuda: [11.7.1, 12.0.1, 12.1.1, 12.2.2, 12.3.2, 12.4.1, 12.5.1, 12.6.3, 12.8.1, 12.9.1, 13.0.2, 13.1.1, 13.2.2, 13.3.1]
  compilers:
    - msvc: 14.38
      components:
        msvc:
          visual_studio:
            add:
              - Microsoft.VisualStudio.Component.VC.14.38.17.8.x86.x64
              - Microsoft.VisualStudio.Component.VC.14.38.17.8.ATL
  cudnn:
    import_libraries: [bin/cudnn*.dll]
  tensorrt:
    - {version: 10.0.1.6, cuda: 12, sha256: d667bd10b178e239b621a8929008ef3e27967d181bf07a39845a0f99edeec47a,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.0.1/zip/TensorRT-10.0.1.6.Windows10.win10.cuda-12.4.zip"}
    - {version: 10.4.0.26, cuda: 12, sha256: 3a7de83778b9e9f812fd8901e07e0d7d6fc54ce633fcff2e340f994df2c6356c,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.4.0/zip/TensorRT-10.4.0.26.Windows.win10.cuda-12.6.zip"}
    - {version: 10.5.0.18, cuda: 12, sha256: e6436f4164db4e44d727354dccf7d93755efb70d6fbfd6fa95bdfeb2e7331b24,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.5.0/zip/TensorRT-10.5.0.18.Windows.win10.cuda-12.6.zip"}
    - {version: 10.6.0.26, cuda: 12, sha256: 6c6d92c108a1b3368423e8f69f08d31269830f1e4c9da43b37ba34a176797254,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.6.0/zip/TensorRT-10.6.0.26.Windows.win10.cuda-12.6.zip"}
    - {version: 10.7.0.23, cuda: 11, sha256: fd6ec60f8fc48cdd050fbcc632473b42c28a217f0ec44e0177c4cc9a18c77af8,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.7.0/zip/TensorRT-10.7.0.23.Windows.win10.cuda-11.8.zip"}
    - {version: 10.7.0.23, cuda: 12, sha256: fbdef004578e7ccd5ee51fe7f846b57422364a743372fd8f9f1d7dbd33f62879,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.7.0/zip/TensorRT-10.7.0.23.Windows.win10.cuda-12.6.zip"}
    - {version: 10.9.0.34, cuda: 12, sha256: c2758eb60191f01a47b24f54700e5463f577ebe129cd18fe835d0aa9f1e1a16d, size: 1845842538,
       url: "https://developer.download.nvidia.com/compute/machine-learning/tensorrt/10.9.0/zip/TensorRT-10.9.0.34.Windows.win10.cuda-12.8.zip"}
    - {version: 10.13.3.9, cuda: 13, sha256: 10ada15b14498e0ec8556cb19433129fd362a8e3debf75db06ccacd8659d9662,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.13.3/zip/TensorRT-10.13.3.9.Windows.win10.cuda-13.0.zip"}
    - {version: 10.16.1.11, cuda: 12, sha256: 80bbe8e07a4fccde33ae7d210ffc0e6d1af96dae5ffaaeed60209f775fbf4275,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.16.1/zip/TensorRT-10.16.1.11.Windows.amd64.cuda-12.9.zip"}
    - {version: 10.16.1.11, cuda: 13, sha256: 7c853a0e8e9e65935add3d20f89ebfa1971f8e5ab5dce25d4532aecda52c232b,
       url: "https://developer.nvidia.com/downloads/compute/machine-learning/tensorrt/10.16.1/zip/TensorRT-10.16.1.11.Windows.amd64.cuda-13.2.zip"}

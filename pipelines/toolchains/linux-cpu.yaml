description: gcc and clang against glibc 2.28
os: linux
compiler: gcc
gcc: 13.4
glibc: 2.28
pythons: [3.12, 3.10, 3.11, 3.13]
extra_pythons: [3.9, 3.14]

components:
  tools:
    conda: [cmake=3.31, ninja, ccache, patch, make, bash, coreutils, grep, sed]
    path: [bin]
    env:
      CMAKE_GENERATOR: Ninja
      CMAKE_C_COMPILER_LAUNCHER: ccache
      CMAKE_CXX_COMPILER_LAUNCHER: ccache
      CMAKE_CUDA_COMPILER_LAUNCHER: ccache

  git:  # fetches `git` sources on a machine that has none
    optional: true
    conda: [git]
    path: [bin]

  python:
    conda: ["python={{ python }}"]
    path: [bin]

  gcc:
    conda: ["gxx_impl_linux-64={{ gcc }}", "sysroot_linux-64={{ glibc }}"]
    # conda's specs file only adds the compiler's own folder to every binary's RPATH.
    remove: &specs [lib/gcc/*/*/specs]
    path: [bin, x86_64-conda-linux-gnu/bin]
    env:
      CC: "{{ prefix }}/bin/x86_64-conda-linux-gnu-gcc"
      CXX: "{{ prefix }}/bin/x86_64-conda-linux-gnu-g++"
      # This libstdc++ is newer than manylinux allows a wheel to expect.
      LDFLAGS: -static-libstdc++ -static-libgcc

  clang:  # about twice as fast on heavy C++; it uses gcc's standard library
    optional: true
    conda: [clangxx=19.1.7, lld=19.1.7, "gxx_impl_linux-64={{ gcc }}", "sysroot_linux-64={{ glibc }}"]
    remove: *specs
    path: [bin]
    env:
      CC: "{{ prefix }}/bin/clang"
      CXX: "{{ prefix }}/bin/clang++"
      CLANG_NO_DEFAULT_CONFIG: 1
      LDFLAGS: >-
        -fuse-ld=lld --sysroot="{{ prefix }}/x86_64-conda-linux-gnu/sysroot" -static-libstdc++ -static-libgcc

description: What `--executor wine` needs on Linux, besides the Windows toolchain
os: linux
compiler: gcc
pythons: [3.12]

components:
  # Debian 13's Wine, with the C library that it was built for. Graphics, sound and TLS are left out.
  # All else is from conda-forge, which keeps old files: Debian deletes one when a point release replaces it.
  wine:
    conda: [libunwind, patchelf]
    files:
      - name: wine
        version: "10.0"
        debian: pool/main/w/wine/wine_10.0~repack-6_all.deb
        sha256: fac371d73c676c7d32b7cb619c4531856c268f0b28a2719816b5881e405cfd67
      - name: wine64
        debian: pool/main/w/wine/wine64_10.0~repack-6_amd64.deb
        sha256: 4cdf8319d873c13210815c1aac18859a56ea21b0b2d35a3388dab881464ed488
      - name: libwine
        debian: pool/main/w/wine/libwine_10.0~repack-6_amd64.deb
        sha256: 702c99d2fbaef2a4966667e0cdabd477ed1754c1b3b5d4476606eaf5fd6e1444
      - name: libz-mingw-w64
        debian: pool/main/libz/libz-mingw-w64/libz-mingw-w64_1.3.1+dfsg-2_all.deb
        sha256: c4e6d6bfabe8b6d12c797736a3d762d83513b49f488d1aaf61d4526387a2dd3e
      - name: libc6
        debian: pool/main/g/glibc/libc6_2.41-12+deb13u5_amd64.deb
        sha256: b59b0625cd1a791375d40dab23a4d5d3d0641e3d0a773501becdc3725b7f99cf

  ccache:
    conda: [ccache]

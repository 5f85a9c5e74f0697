extends: windows-cpu
components:
  msvc:
    files:
      - null
      - name: vs_buildtools
        version: 17.14.1
        url: https://files.invalid/vs_BuildTools.exe
        sha256: "1111111111111111111111111111111111111111111111111111111111111111"
        pin: bootstrapper
        unpack: false

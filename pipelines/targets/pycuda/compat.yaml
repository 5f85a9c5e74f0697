# The form of a rule is described in docs/compatibility.md.
products:
  target: {label: PyCUDA}

rules:
  cuda:
    keys: [target, device]
    why: it is built against CUDA
    source: CMakeLists.txt
    needs: {..: cuda}
  python:
    keys: [target, python]
    why: it needs Python 3.8 or newer
    source: setup.py of 2026.1
    needs: {..: 3.8..}

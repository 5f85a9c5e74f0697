# What `doctor` knows about this target's package. docs/troubleshooting.md explains the keys.
warpctc_pytorch:
  strays: [warpctc.dll, libwarpctc.dll]
  preloaded: [torch/lib]

extends: onnxruntime
sources:
  upstream:
    versions:
      1.32.0: {url: "https://files.invalid/v1.32.0.tar.gz"}

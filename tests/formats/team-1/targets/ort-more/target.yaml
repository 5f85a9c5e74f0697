extends: onnxruntime
sources:
  upstream:
    versions: {1.3.1: null, 1.6.0: null, 1.10.0: null, 1.21.0: null}
    files:
      - {name: more, url: "https://files.invalid/more.zip", sha256: "2222222222222222222222222222222222222222222222222222222222222222"}

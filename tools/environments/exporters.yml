# Exports the large test models that are not published as ONNX.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch-cpu=2.8.0
  - pip
  - pip:
      - onnx==1.22.0
      - onnx-ir==1.1.0
      - onnxruntime==1.31.1
      - onnxruntime-genai==0.11.4  # Later ones need a transformers that Optimum refuses.
      - optimum==2.1.0
      - optimum-onnx==0.1.0
      - transformers==4.57.6

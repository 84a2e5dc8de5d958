# Exports the large test models and the benchmark's models that are not published as ONNX.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch-cpu=2.8.0
  - torchvision=0.23.0=cpu*
  - pip
  - pip:
      - onnx==1.22.0
      - onnx-ir==1.1.0
      - onnxruntime==1.31.1
      - onnxruntime-genai==0.11.4  # Later ones need a transformers that Optimum refuses.
      - onnxscript==0.7.2
      - optimum==2.1.0
      - optimum-onnx==0.1.0
      - scikit-image==0.26.0
      - timm==1.0.32
      - transformers==4.57.6

# Run from the project's directory: conda env create -f environment.yml
name: mnistlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.9
  - ipycanvas>=0.14.3,<0.15
  - ipywidgets>=8.1
  - jupyterlab>=4.4
  - matplotlib-base>=3.9 # plain matplotlib would bring in Qt
  - nbformat>=5.10
  - numpy>=2.3
  - optuna>=4
  - pillow>=11
  - platformdirs>=4
  - pyarrow-core>=19 # plain pyarrow would bring in Parquet and the query engine
  - pygments>=2.18,<3
  - scipy>=1.14
  - threadpoolctl>=3.5
  - tornado>=6.4
  - tqdm>=4.66
  - nbval>=0.11
  - nodejs # its npm downloads the runtime of `mnistlib export site`
  - onnx>=1.17
  - onnxruntime>=1.20
  - pytest>=8
  - voila>=0.5
  - pip
  - pip:
      - playwright>=1.50 # for the browser tests
      - --editable .

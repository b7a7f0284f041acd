channels:
  - conda-forge
dependencies:
  - python >=3.11
  - av >=19
  - charset-normalizer >=3.3
  - h5py >=3.11
  - jinja2 >=3.1
  - matplotlib-base >=3.10
  - numpy >=2.0
  - openpyxl >=3.1
  - pandas >=3.0
  - pillow >=10
  - platformdirs >=4
  - safetensors >=0.5
  - scipy >=1.14
  - pip
  - pip:
      - ai-edge-litert >=2.0
      - opencv-contrib-python-headless >=5

# conda supplies Python; the packages come from the same lock that `make lab` installs.
name: flixlab
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.15
  - pip
  - pip:
      - -r requirements-lab.lock
      - -e .

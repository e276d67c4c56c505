# The paper hangs on the default study alone, so that `dvc repro` needs no download.
stages:
  paper:
    cmd: python -m flixlab stage paper
    deps:
      - reports/${default_study}/index.html
      - reports/records
      - reports/speed
    outs:
      - reports/index.html: {cache: false}
      - reports/README.md: {cache: false}
    metrics:
      - reports/metrics: {cache: false}
